// The sandbox's entry. It has network permission for the profile's hosts, and no other permission.

import { VERSION } from "../core/version.ts";
import type { HttpLink } from "../mcp/http.ts";
import type { ClientLink } from "../mcp/transport.ts";
import { type CallByName, memberOf, remote, Rpc } from "./rpc.ts";
import type { SandboxApi, SandboxConfig } from "./sandbox_api.ts";
import type { ChannelMessage } from "./sandbox_pool.ts";
import "./worker_scope.ts";

/** A client's opening exchange is over by then, and has not had to share the thread with loading the tools. */
const TOOLS_DELAY_MS = 60;

/** All that the sandboxes of MCP servers offer the vault's process. Any other offers `SandboxApi`. */
export type ServerApi = Awaited<ReturnType<typeof startStdio>> & Awaited<ReturnType<typeof startHttp>>;

type Functions = Record<string, (...args: never[]) => unknown>;

/** A Worker of the service's pool has a channel for each sandbox in it. Any other has one, with no number. */
const channels = new Map<number | undefined, { rpc: Rpc; api: Promise<Functions> }>();

addEventListener("message", (event) => {
  const { data } = event as MessageEvent;
  const { channel, message }: Partial<ChannelMessage> = "channel" in data ? data : { message: data };
  const known = channels.get(channel);
  if (message === undefined) {
    if (!known) return post(data);
    channels.delete(channel);
    void known.api.then((api) => api.close!());
  } else if (known) known.rpc.receive(message);
  // A channel's first message is its configuration.
  else channels.set(channel, open(channel, message as SandboxConfig));
});

function post(message: unknown): void {
  (self as unknown as Worker).postMessage(message);
}

function open(channel: number | undefined, config: SandboxConfig) {
  const rpc: Rpc = new Rpc(
    (message) => post(channel === undefined ? message : { channel, message }),
    async (name, args) => memberOf(await api, name)(...args as never[]),
  );
  const starts = { agent: startHttp, background: loadTools, mcp: startStdio, cli: loadTools };
  const start = starts[config.service ?? config.front];
  const api: Promise<Functions> = start(config, rpc.call);
  return { rpc, api };
}

async function loadTools(config: SandboxConfig, call: CallByName): Promise<SandboxApi> {
  const tools = (await import("./sandbox_api.ts")).createSandboxApi(config, call);
  if (config.front === "mcp" && config.background !== false) tools.startBackground();
  return tools;
}

function linkOver<Link>(call: CallByName): Link {
  return remote<Link>((name, args) => call(`client.${name}`, args));
}

async function startStdio(config: SandboxConfig, call: CallByName) {
  const { serveMcp } = await import("../mcp/serve.ts");
  const { toolSet, resumed } = config;
  let loading: Promise<SandboxApi> | undefined;
  const tools = () => loading ??= loadTools(config, call);
  const service = serveMcp(
    { call: async (...details) => await (await tools()).answer(...details) },
    linkOver<ClientLink>(call),
    { version: VERSION, toolSet, resumed },
  );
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

async function startHttp(config: SandboxConfig, call: CallByName) {
  const [{ serveHttp }, tools] = await Promise.all([import("../mcp/http.ts"), loadTools(config, call)]);
  const service = serveHttp({ call: tools.answer }, linkOver<HttpLink>(call), VERSION, config.toolSet);
  return { ...service, close: async () => void await Promise.all([service.close(), tools.close()]) };
}
