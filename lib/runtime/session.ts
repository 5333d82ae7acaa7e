import { programCommand } from "../core/owner_command.ts";
import { trustSystemCertificates } from "../network/environment.ts";
import type { Outcome } from "../tools/types.ts";
import type { AgentApi } from "../vault/agent_api.ts";
import type { Profile } from "../vault/db/profile_row.ts";
import { type CallContext, reading } from "../vault/context.ts";
import type { ReceiveEvent } from "../workflows/receiving/receiver.ts";
import type { Remote } from "./rpc.ts";
import { createHost } from "./host.ts";
import type { Notice, SandboxConfig } from "./sandbox_api.ts";
import { openEndpoints } from "./endpoints.ts";
import { startSandbox, type Steering } from "./sandbox.ts";

export type CallOptions = { signal?: AbortSignal; onProgress?(message: string): void };

/** Both rooms, running. A process starts one, since the main thread gives up the network for it. */
export type Session = AsyncDisposable & {
  /** Calls a tool with the session's rights. */
  call(name: string, input: unknown, options?: CallOptions): Promise<Outcome>;
  sandbox: Remote<Steering>;
  /** The node that is really being used: on the playground, this process's ledger. */
  nodeUrl: string;
  close(): Promise<void>;
};

export type SessionOptions = {
  front: SandboxConfig["front"];
  profileFlags?: string;
  toolSet?: SandboxConfig["toolSet"];
  background?: boolean;
  onReceiveEvent?(event: ReceiveEvent): void;
};

/** What a session stands on. `api` rejects if the profile cannot be opened, and then only doctor works. */
export type SessionDeps = {
  directory: string;
  profile: Pick<Profile, "wallet" | "settings">;
  client: string;
  api: Promise<AgentApi>;
  awaitsFunds?: boolean;
};

export async function startSession(ctx: CallContext, options: SessionOptions): Promise<Session> {
  return await startOn(await sessionDepsOf(ctx), options);
}

export async function sessionDepsOf(ctx: CallContext): Promise<SessionDeps> {
  const { profile, awaitsFunds } = await reading(ctx, async ({ profile, sql }) => ({
    profile,
    awaitsFunds: profile.wallet?.store === "play" && !await sql.get("SELECT 1 FROM accounts WHERE head IS NOT NULL"),
  }));
  // Loaded while the sandbox starts.
  const api = import("../vault/agent_api.ts").then(({ createAgentApi, callAgentFunction, newSandboxState }) => {
    const call = { ...ctx, sandbox: newSandboxState(profile.settings) };
    const callAs = (name: string, args: unknown[], client?: string) => callAgentFunction(call, name, args, client);
    return { ...createAgentApi(ctx, profile.settings), callAs };
  });
  return { directory: ctx.vault.directory, profile, client: ctx.principal.client, api, awaitsFunds };
}

export async function startOn(deps: SessionDeps, { onReceiveEvent, ...options }: SessionOptions): Promise<Session> {
  const { directory, profile, client, api, awaitsFunds = false } = deps;
  api.catch(() => {});
  const network = await openEndpoints(directory, profile);
  const services = createHost(directory);
  const listeners = new Map<number, CallOptions["onProgress"]>();
  const notice = (news: Notice) =>
    "receiving" in news ? onReceiveEvent?.(news.receiving) : listeners.get(news.call)?.(news.progress);
  trustSystemCertificates(Object.values(network.endpoints));
  const config = {
    program: programCommand(),
    settings: profile.settings,
    endpoints: network.endpoints,
    awaitsFunds,
    ...options,
  };
  const { sandbox, terminate } = startSandbox(config, { vault: api, host: { ...services.host, notice } });
  let calls = 0;
  let closed: Promise<void> | undefined;
  const close = () =>
    closed ??= sandbox.close().finally(async () => {
      terminate();
      await Promise.all([services.close(), network.close()]);
    });
  return {
    async call(name, input, { signal, onProgress } = {}) {
      const id = ++calls;
      const cancel = () => void sandbox.cancelCall(id);
      listeners.set(id, onProgress);
      signal?.addEventListener("abort", cancel);
      try {
        return await sandbox.call(id, client, name, input);
      } finally {
        listeners.delete(id);
        signal?.removeEventListener("abort", cancel);
      }
    },
    sandbox,
    nodeUrl: network.endpoints.nodeUrl,
    close,
    [Symbol.asyncDispose]: close,
  };
}
