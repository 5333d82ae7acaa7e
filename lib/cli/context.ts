import { AttoError, fromFailure } from "../core/errors.ts";
import type { Permit } from "../core/principal.ts";
import { notifyAfterCommand, startNotifications } from "../runtime/notifications.ts";
import { openProfile } from "../runtime/open_profile.ts";
import type { CallOptions, Session, SessionOptions } from "../runtime/session.ts";
import type { Outcome, Result, ToolName } from "../tools/types.ts";
import { agentName, createOwner, currentProfile } from "../vault/owner_api.ts";
import type { CallContext, OpenVault, Owner, Principal } from "../vault/owner_api.ts";
import { type ProfileChoice, profileFlags } from "../storage/profile_paths.ts";
import { showProgress } from "./progress.ts";
import { remark, setHintProfile } from "./print.ts";

export type Arguments = {
  choice: ProfileChoice;
  json: boolean;
  operands: string[];
  options: Record<string, string | string[] | boolean | undefined>;
};

const CLIENT = "terminal";

/** One run of a command: its arguments, and the profile, which is opened only if the command asks for it. */
export class Context implements AsyncDisposable {
  readonly choice: ProfileChoice;
  readonly json: boolean;
  readonly operands: string[];
  readonly options: Arguments["options"];
  /** Someone can be asked. Off a terminal a command has an agent's rights. */
  readonly isTerminal = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
  /** Who the command is, unless it asks for `owner()`. Its sandbox is never anyone else. */
  readonly principal: Principal;
  /** The name given with `--agent`. */
  readonly agent?: string;
  readonly #interruption = new AbortController();
  /** Aborts at Ctrl+C. A command that has not ended a second later is ended for it, as CANCELLED. */
  readonly signal = this.#interruption.signal;
  /** What to report if Ctrl+C has to end the command for it. */
  ifAbandoned?: unknown;
  /** Set it before the sandbox starts, to read on a terminal only what an agent can. */
  readsAsAgent = false;
  readonly #open = new AsyncDisposableStack();
  #vault?: Promise<OpenVault>;
  #owner?: Owner;
  #session?: Promise<Session>;
  #readPermit?: Disposable;
  #isAsking = false;
  #notifications?: AsyncDisposable;
  #flushNotifications?: () => Promise<void>;

  constructor({ choice, json, operands, options }: Arguments, private readonly createsProfile = false) {
    [this.choice, this.json, this.operands, this.options] = [choice, json, operands, options];
    setHintProfile(profileFlags(choice));
    this.agent = options.agent === undefined ? undefined : agentName(`${options.agent}`);
    this.principal = Object.freeze({ actor: "agent", client: CLIENT, ...(this.agent && { agent: this.agent }) });
  }

  /** The value of an option that takes one. */
  text(name: string): string | undefined {
    return this.options[name] as string | undefined;
  }

  requireTerminal(): void {
    if (this.isTerminal) return;
    throw new AttoError("TERMINAL_REQUIRED", "Only the owner can do this, by running the command in a terminal.");
  }

  async vault(): Promise<OpenVault> {
    const create = this.createsProfile && this.isTerminal;
    const askKeyPassphrase = this.isTerminal ? () => this.#askSecret("Passphrase of the key file") : undefined;
    this.#vault ??= openProfile(this.choice, { create, askKeyPassphrase, notify: remark }).then(async (vault) => {
      this.#open.use(vault);
      if (!this.isTerminal) this.#flushNotifications = await notifyAfterCommand({ vault, principal: this.principal });
      return vault;
    });
    return await this.#vault;
  }

  /** Who reads the records: on a terminal the owner, who sees every agent's, unless `--agent` names one. */
  async reader(): Promise<CallContext> {
    return this.#readsAll ? await this.owner() : { vault: await this.vault(), principal: this.principal };
  }

  get #readsAll(): boolean {
    return this.isTerminal && this.agent === undefined && !this.readsAsAgent;
  }

  /** What the owner's functions take. It needs a terminal. */
  async owner(): Promise<Owner> {
    this.requireTerminal();
    return this.#owner ??= createOwner(await this.vault(), CLIENT, () => this.#askSecret("Owner's passphrase"));
  }

  /** The owner, after the owner's passphrase if one is set. */
  async provenOwner(): Promise<Owner> {
    const owner = await this.owner();
    await owner.prove();
    return owner;
  }

  /** Starts the sandbox, after which this thread has no network and the endpoints are fixed. */
  session(options: Omit<SessionOptions, "front"> = {}): Promise<Session> {
    return this.#session ??= this.#startSession({ ...options, front: "cli" });
  }

  /** Lets the sandbox do one thing for the owner, until the result is disposed. */
  async permit(permit: Permit): Promise<Disposable> {
    await this.provenOwner();
    const session = await this.session();
    this.#readPermit?.[Symbol.dispose]();
    const out = new DisposableStack();
    out.defer(() => this.#permitReading(session));
    out.use(session.permit(permit));
    return out;
  }

  #permitReading(session: Session): void {
    if (this.#readsAll) this.#readPermit = session.permit({ intent: "read" });
  }

  /** A tool's result, with an agent's rights and any permit that is out. Its failure is thrown. */
  async call<Name extends ToolName>(
    name: Name,
    input: unknown = {},
    options: Pick<CallOptions, "ownAdvice"> = {},
  ): Promise<Result<Name>> {
    const session = await this.session();
    using progress = showProgress(() => this.#isAsking);
    return resultOf(await session.call(name, input, { ...options, signal: this.signal, onProgress: progress.update }));
  }

  /** Like `call` but with the owner's rights, for a tool that needs no node. It starts no sandbox. */
  async callAsOwner<Name extends ToolName>(name: Name, input: unknown = {}): Promise<Result<Name>> {
    const { callInVault } = await import("../runtime/owner_tools.ts");
    const owner = await this.provenOwner();
    const principal = { ...this.principal, actor: "owner" as const };
    return resultOf(await callInVault({ ...owner, principal }, name, input, this.signal));
  }

  async #startSession(options: SessionOptions): Promise<Session> {
    const supervisor = this.#open.use((await import("../runtime/supervisor.ts")).startSupervisor());
    const [{ startSession }, { openEndpoints }] = await Promise.all([
      import("../runtime/session.ts"),
      import("../runtime/endpoints.ts"),
    ]);
    const vault = await this.vault();
    const [{ directory }, profile] = [vault, await currentProfile(vault)];
    const { endpoints } = this.#open.adopt(await openEndpoints(directory, profile), ({ close }) => close());
    this.#notifications = this.#open.use(startNotifications(vault));
    const agent = { vault, principal: this.principal };
    const deps = { supervisor, directory, agent, settings: profile.settings, endpoints };
    const session = this.#open.use(await startSession(deps, options));
    this.#permitReading(session);
    return session;
  }

  /** Tells the owner of what an agent's command has left for them, since no server may be running to do that. */
  async notifyOwner(): Promise<void> {
    await this.#notifications?.[Symbol.asyncDispose]();
    if (!this.signal.aborted) await this.#flushNotifications?.();
  }

  interrupt(): void {
    this.#interruption.abort();
  }

  async #askSecret(message: string): Promise<string> {
    this.#isAsking = true;
    return await (await import("./prompts.ts")).askSecret(message).finally(() => this.#isAsking = false);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#open.disposeAsync();
  }
}

function resultOf<Value>(outcome: Outcome): Value {
  if ("error" in outcome) throw fromFailure(outcome.error);
  return outcome.result as Value;
}
