import { serveMcp } from "../mcp/serve.ts";
import { VERSION } from "../core/version.ts";
import type { SandboxApi, SandboxConfig } from "./sandbox_api.ts";

/** A client's opening exchange is over by then, and has not had to share the thread with the wallet's start. */
const WALLET_DELAY_MS = 60;

export type Serving = ReturnType<typeof startServing>;

/** Serves MCP from the sandbox. The wallet is loaded a moment later, or by the first call. */
export function startServing(loadSandboxApi: () => Promise<SandboxApi>, { toolSet, background = true }: SandboxConfig) {
  let loading: Promise<SandboxApi> | undefined;
  const sandbox = () => loading ??= loadSandboxApi().then((loaded) => (background && loaded.startBackground(), loaded));
  const service = serveMcp({ call: async (...call) => await (await sandbox()).answer(...call) }, {
    version: VERSION,
    toolSet,
  });
  const delay = setTimeout(sandbox, WALLET_DELAY_MS);
  return {
    /** Resolves when the client has gone. */
    ended: () => service.closed,
    async close(): Promise<void> {
      clearTimeout(delay);
      await service.close();
      (await loading)?.close();
    },
  };
}
