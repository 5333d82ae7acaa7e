// The sandbox's entry. It has network permission for the profile's hosts, and no other permission.

import { VERSION } from "../core/version.ts";
import type { ClientLink } from "../mcp/transport.ts";
import { memberOf, remote, Rpc } from "./rpc.ts";
import type { SandboxApi, SandboxConfig } from "./sandbox_api.ts";

/** A client's opening exchange is over by then, and has not had to share the thread with loading the tools. */
const TOOLS_DELAY_MS = 60;

/** All that a server's sandbox offers the vault's process. Any other offers `SandboxApi`. */
export type ServerApi = Awaited<ReturnType<typeof startServer>>;

type Functions = Record<string, (...args: never[]) => unknown>;

// These reach the disk without asking for permission.
for (const name of ["caches", "CacheStorage", "Cache", "localStorage"]) {
  for (let scope = globalThis; scope; scope = Object.getPrototypeOf(scope)) Reflect.deleteProperty(scope, name);
}
// The supervisor's stdout carries its messages.
console.log = console.info = console.debug = console.error;

let api: Promise<Functions> | undefined;
const rpc = new Rpc(
  (message) => (self as unknown as Worker).postMessage(message),
  async (name, args) => memberOf(await api!, name)(...args as never[]),
);

// The first message is the configuration.
addEventListener("message", (event) => {
  const { data } = event as MessageEvent;
  if (api) return rpc.receive(data);
  const config: SandboxConfig = data;
  api = config.front === "mcp" ? startServer(config) : loadTools(config);
});

async function loadTools(config: SandboxConfig): Promise<SandboxApi> {
  return (await import("./sandbox_api.ts")).createSandboxApi(config, rpc.call);
}

async function startServer(config: SandboxConfig) {
  const { serveMcp } = await import("../mcp/serve.ts");
  const { toolSet, background = true, resumed } = config;
  let loading: Promise<SandboxApi> | undefined;
  const tools = () => loading ??= loadTools(config).then((loaded) => (background && loaded.startBackground(), loaded));
  const link = remote<ClientLink>((name, args) => rpc.call(`client.${name}`, args));
  const service = serveMcp({ call: async (...call) => await (await tools()).answer(...call) }, link, {
    version: VERSION,
    toolSet,
    resumed,
  });
  const delay = setTimeout(tools, TOOLS_DELAY_MS);
  return {
    /** Resolves when the client has gone. */
    served: () => service.closed,
    async close(): Promise<void> {
      clearTimeout(delay);
      await service.close();
      await (await loading)?.close();
    },
  };
}
