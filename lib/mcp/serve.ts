import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { ToolSet } from "../tools/tool_sets.ts";
import type { Runtime } from "../tools/types.ts";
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
  const connection = serveStdio(serverFactory(runtime, version, toolSet), { transport });
  return {
    closed: transport.closed,
    async close() {
      await transport.drain();
      await connection.close();
    },
  };
}
