import type { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { ToolSet } from "../tools/tool_sets.ts";
import type { Runtime } from "../tools/types.ts";
import { forwardUpdates, ResourceUpdates } from "./resources.ts";
import { serverFactory } from "./server.ts";
import { type ClientLink, LineTransport, type Resumed } from "./transport.ts";

export type McpService = {
  /** Resolves once the input has ended or the client has gone. The caller must then end the process. */
  closed: Promise<void>;
  close(): Promise<void>;
};

export type McpOptions = { version: string; toolSet?: ToolSet; resumed?: Resumed };

/**
 * Serves MCP in whichever protocol era the client opens with. It needs no permission. At the end, calls in flight get
 * a second to answer and then their signals abort.
 */
export function serveMcp(runtime: Runtime, link: ClientLink, { version, toolSet, resumed }: McpOptions): McpService {
  const transport = new LineTransport(link, resumed);
  const updates = new ResourceUpdates(runtime);
  const factory = serverFactory(runtime, updates, version, toolSet);
  // The SDK passes an update on to each subscription that asked for it, but does not say when there is one.
  let server: Server | undefined;
  let isListening = false;
  transport.beforeListen = () => {
    if (!isListening) forwardUpdates(updates, () => server);
    isListening = true;
    return updates.ready;
  };
  const connection = serveStdio((context) => server = factory(context), { transport });
  transport.closed.then(() => updates.close());
  return {
    closed: transport.closed,
    async close() {
      await transport.drain();
      await connection.close();
    },
  };
}
