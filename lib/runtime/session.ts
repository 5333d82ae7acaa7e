import { AttoError, hasCode, toFailure } from "../core/errors.ts";
import { ownCommandLine, programCommand } from "../core/owner_command.ts";
import type { Permit } from "../core/principal.ts";
import type { HttpLink } from "../mcp/http.ts";
import type { ClientLink } from "../mcp/transport.ts";
import { PLAYGROUND_URL } from "../protocol/sites.ts";
import type { Outcome } from "../tools/types.ts";
import type { CallNote } from "../vault/audit/call_log.ts";
import { type CallContext, reading } from "../vault/context.ts";
import type { Settings } from "../vault/db/profile_row.ts";
import type { SandboxState } from "../vault/rpc/rows.ts";
import type { ReceiveEvent } from "../workflows/receiving/receiver.ts";
import type { Endpoints } from "../workflows/options.ts";
import type { LazyWork } from "./host.ts";
import { type CallByName, memberOf, type Remote, remote, Rpc } from "./rpc.ts";
import type { SandboxApi, SandboxConfig } from "./sandbox_api.ts";
import type { ServerApi } from "./sandbox_worker.ts";
import type { Supervisor } from "./supervisor.ts";

export type CallOptions = { signal?: AbortSignal; onProgress?(message: string): void; ownAdvice?: true };

/** One sandbox, connected to the vault. */
export type Session = AsyncDisposable & {
  /** Calls a tool. */
  call(name: string, input: unknown, options?: CallOptions): Promise<Outcome>;
  /** Until the result is disposed, the vault calls that match the permit run as the owner's. */
  permit(permit: Permit): Disposable;
  sandbox: Remote<Omit<SandboxApi, "answer"> & ServerApi>;
  /** The node that is really being used: on the playground, this process's ledger. */
  nodeUrl: string;
  /** Aborts, with CALL_INTERRUPTED as its reason, when the sandbox has ended. */
  ended: AbortSignal;
  /** Ends the sandbox at once. Resolves when the vault has finished what it had been asked. */
  terminate(): Promise<void>;
};

export type SessionDeps = {
  /** The session disposes of it. */
  supervisor: Supervisor;
  directory: string;
  /** If the profile cannot be opened, every vault call fails with the reason, and only doctor works. */
  agent: CallContext | AttoError;
  settings: Settings;
  endpoints: Endpoints;
};

export type SessionOptions = Omit<SandboxConfig, "settings" | "endpoints" | "program" | "awaitsFunds"> & {
  onReceiveEvent?(event: ReceiveEvent): void;
  /** A server's connection to its MCP client. */
  link?: ClientLink | HttpLink;
  /** The threads for proof of work, if several sessions share them. */
  work?: LazyWork;
  /** Told of each tool call that the sandbox has logged. */
  onToolCall?(note: CallNote): void;
  /** Must end the session, so that the vault call which found the endpoints changed is never answered. */
  onEndpointsChanged?(): void;
};

/** Starts a sandbox. From here on this thread, which holds the keys, has no network. */
export async function startSession(deps: SessionDeps, options: SessionOptions): Promise<Session> {
  const { supervisor, directory, agent, settings, endpoints } = deps;
  const { onReceiveEvent, link, work, onToolCall, onEndpointsChanged, ...config } = options;
  Deno.permissions.revokeSync({ name: "net" });
  const awaitsFunds = !(agent instanceof AttoError) && await isNewPlayground(agent);
  const state: SandboxState = { started: settings, blocks: new Set(), payments: new Set() };
  const vaultCalls = new Set<Promise<unknown>>();
  const progressListeners = new Map<number, CallOptions["onProgress"]>();
  const ending = new AbortController();

  // These are loaded at their first use, which is after a client's opening exchange.
  let agentApi: Promise<typeof import("../vault/agent_api.ts")> | undefined;
  let hosting: Promise<ReturnType<typeof import("./host.ts").createHost>> | undefined;
  let sites: Promise<ReturnType<typeof import("./sites.ts").createSites>> | undefined;
  const callVault: CallByName = async (name, args, client) => {
    if (agent instanceof AttoError) throw agent;
    const { callAgentFunction } = await (agentApi ??= import("../vault/agent_api.ts"));
    return await callAgentFunction({ ...agent, sandbox: state }, name, args, client);
  };
  const targets: Record<string, CallByName> = {
    async vault(name, args, client) {
      const running = callVault(name, args, client);
      vaultCalls.add(running);
      try {
        const result = await running;
        if (name === "logCall") onToolCall?.(args[0] as CallNote);
        return result;
      } catch (error) {
        if (hasCode(error, "RESTART_REQUIRED")) onEndpointsChanged?.();
        throw error;
      } finally {
        vaultCalls.delete(running);
      }
    },
    async host(name, args) {
      hosting ??= import("./host.ts").then(({ createHost }) =>
        createHost(directory, {
          progress: (call, message) => progressListeners.get(call)?.(message),
          receiving: (event) => onReceiveEvent?.(event),
        }, work)
      );
      return await Reflect.get((await hosting).host, name)(...args);
    },
    async site(_name, args) {
      sites ??= import("./sites.ts").then(({ createSites }) =>
        createSites(
          (site) => callVault("admitSite", [site]),
          settings.nodeUrl === PLAYGROUND_URL ? endpoints.nodeUrl : undefined,
        )
      );
      return await (await sites).fetch(args);
    },
    client: async (name, args) => await memberOf<(...args: never[]) => unknown>(link ?? {}, name)(...args as never[]),
  };
  const rpc = new Rpc((message) => send(message), (path, args, client) => {
    const [target = "", name = ""] = path.split(".");
    return memberOf(targets, target)(name, args, client);
  });
  const send = supervisor.startSandbox(Object.values(endpoints), {
    onMessage: (message) => rpc.receive(message),
    onEnd() {
      ending.abort(new AttoError("CALL_INTERRUPTED", "The process that talks to the node stopped unexpectedly."));
      rpc.close(ending.signal.reason);
    },
  });
  const program = programCommand();
  const commandLine = program === "atto-mcp" ? undefined : ownCommandLine();
  send({ ...config, settings, endpoints, awaitsFunds, program, commandLine } satisfies SandboxConfig);

  const sandbox = remote<Session["sandbox"]>(rpc.call);
  const terminate = async () => {
    supervisor[Symbol.dispose]();
    await Promise.allSettled([...vaultCalls, ...[hosting, sites].map((part) => part?.then(({ close }) => close()))]);
  };
  let calls = 0;
  return {
    async call(name, input, { signal, onProgress, ownAdvice } = {}) {
      const id = ++calls;
      const cancel = () => void sandbox.cancelCall(id).catch(() => {});
      progressListeners.set(id, onProgress);
      signal?.addEventListener("abort", cancel);
      try {
        return await sandbox.call(id, name, input, ownAdvice);
      } catch (error) {
        return { error: toFailure(error) };
      } finally {
        progressListeners.delete(id);
        signal?.removeEventListener("abort", cancel);
      }
    },
    permit(permit) {
      if (state.permit) throw new Error("A sandbox has one permit at a time");
      state.permit = Object.freeze({ ...permit });
      return { [Symbol.dispose]: () => state.permit = undefined };
    },
    sandbox,
    nodeUrl: endpoints.nodeUrl,
    ended: ending.signal,
    terminate,
    [Symbol.asyncDispose]: () => sandbox.close().catch(() => {}).then(terminate),
  };
}

function isNewPlayground(ctx: CallContext): Promise<boolean> {
  return reading(
    ctx,
    async ({ profile, sql }) =>
      profile.wallet?.store === "play" && !await sql.get("SELECT 1 FROM accounts WHERE head IS NOT NULL"),
  );
}
