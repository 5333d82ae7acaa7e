// The sandbox's entry. It has network permission for the profile's hosts, and no other permission.

import type { Host } from "../workflows/workflows.ts";
import { connectRpc, serveRpc } from "./rpc.ts";
import type { CallVault, Notice, SandboxConfig } from "./sandbox_api.ts";

export type Opening = { config: SandboxConfig; ports: Record<"vault" | "host" | "sandbox", MessagePort> };

// These reach the disk without asking for permission.
for (const name of ["caches", "CacheStorage", "Cache", "localStorage"]) {
  for (let scope = globalThis; scope; scope = Object.getPrototypeOf(scope)) Reflect.deleteProperty(scope, name);
}

addEventListener("message", (event) => {
  const { config, ports } = (event as MessageEvent<Opening>).data;
  const host = connectRpc<Host & { notice(notice: Notice): Promise<void> }>(ports.host);
  const notice = (news: Notice) => void host.notice(news).catch(() => {});
  const loadSandboxApi = async () =>
    (await import("./sandbox_api.ts")).createSandboxApi(config, {
      callVault: connectRpc<{ callAs: CallVault }>(ports.vault).callAs,
      host,
      notice,
    });
  const serve = async () => (await import("./serving.ts")).startServing(loadSandboxApi, config);
  serveRpc(config.front === "mcp" ? serve() : loadSandboxApi(), ports.sandbox);
}, { once: true });
