import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { ToolSet } from "../tools/tool_sets.ts";
import type { Runtime } from "../tools/types.ts";
import { createServer } from "./server.ts";
import { LineTransport } from "./transport.ts";

export type McpService = {
  /** Resolves once stdin has ended or the client has gone. The caller must then end the process. */
  closed: Promise<void>;
  close(): Promise<void>;
};

/**
 * Serves MCP on stdin and stdout, in whichever protocol era the client opens with. It needs no permission. At the end,
 * calls in flight get a second to answer and then their signals abort.
 */
export function serveMcp(runtime: Runtime, { version, toolSet }: { version: string; toolSet?: ToolSet }): McpService {
  const transport = new LineTransport(stdinChunks(), Deno.stdout.writable);
  const connection = serveStdio(({ era }) => createServer(runtime, version, era, toolSet), { transport });
  return {
    closed: transport.closed,
    async close() {
      await transport.drain();
      await connection.close();
    },
  };
}

/** One buffer serves every read, so that skipping a huge message leaves no garbage behind. */
async function* stdinChunks(): AsyncGenerator<Uint8Array> {
  const buffer = new Uint8Array(64 * 1024);
  for (let count; (count = await Deno.stdin.read(buffer)) !== null;) yield buffer.subarray(0, count);
}
