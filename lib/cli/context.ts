import { AttoError, fromFailure } from "../core/errors.ts";
import { openProfile } from "../runtime/open_profile.ts";
import { type Session, type SessionOptions, startSession } from "../runtime/session.ts";
import type { Result, ToolName } from "../tools/types.ts";
import type { OpenVault } from "../vault/profile/open_vault.ts";
import { createOwner, type Owner, type Principal } from "../vault/context.ts";
import { type ProfileChoice, profileFlags } from "../storage/profile_paths.ts";
import { showProgress } from "./progress.ts";
import { aimAt, remark } from "./print.ts";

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
  /** Who tools are called as. It starts as an agent. */
  readonly principal: Principal = { actor: "agent", client: CLIENT };
  readonly #interruption = new AbortController();
  /** Aborts at Ctrl+C. A command that has not ended a second later is ended for it, as CANCELLED. */
  readonly signal = this.#interruption.signal;
  /** What to report if Ctrl+C has to end the command for it. */
  ifAbandoned?: unknown;
  readonly #open = new AsyncDisposableStack();
  #vault?: Promise<OpenVault>;
  #owner?: Owner;
  #session?: Promise<Session>;
  #isAsking = false;

  constructor({ choice, json, operands, options }: Arguments, private readonly createsProfile = false) {
    [this.choice, this.json, this.operands, this.options] = [choice, json, operands, options];
    aimAt(profileFlags(choice));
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
    this.#vault ??= openProfile(this.choice, { create, askKeyPassphrase, notify: remark }).then((vault) =>
      this.#open.use(vault)
    );
    return await this.#vault;
  }

  /** The owner's face. It needs a terminal. */
  async owner(): Promise<Owner> {
    this.requireTerminal();
    return this.#owner ??= createOwner(await this.vault(), CLIENT, () => this.#askSecret("Owner's passphrase"));
  }

  /** From here on tools run with the owner's rights, after the owner's passphrase if one is set. */
  async actAsOwner(): Promise<void> {
    await (await this.owner()).prove();
    Object.assign(this.principal, { actor: "owner" });
  }

  /** Starts the sandbox, after which this thread has no network and the endpoints are fixed. */
  session(options: Omit<SessionOptions, "front"> = {}): Promise<Session> {
    return this.#session ??= this.vault()
      .then((vault) => startSession({ vault, principal: this.principal }, { ...options, front: "cli" }))
      .then((session) => this.#open.use(session));
  }

  /** A tool's result. Its failure is thrown. */
  async call<Name extends ToolName>(name: Name, input: unknown = {}): Promise<Result<Name>> {
    const session = await this.session();
    using progress = showProgress(() => this.#isAsking);
    const outcome = await session.call(name, input, { signal: this.signal, onProgress: progress.update });
    if ("error" in outcome) throw fromFailure(outcome.error);
    return outcome.result as Result<Name>;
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
