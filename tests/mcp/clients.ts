// @ts-nocheck: tests carry no annotations, and typed scripts import this.
import { Client as ModernClient, StreamableHTTPClientTransport as ModernHttp } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as LegacyHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { fileURLToPath } from "node:url";

export const ERAS = ["2025", "2026-07-28"];

export const FAKE_SERVER = {
  command: Deno.execPath(),
  args: ["run", "-A", "--no-check", fileURLToPath(new URL("./fake_server.ts", import.meta.url))],
  env: Deno.env.toObject(),
};

/**
 * Starts `server` ({command, args, env}), or reaches it ({url, token}), and connects the official client of that era.
 * With `onForm` the client declares elicitation. The tools are listed first, so that the client checks each result
 * against its output schema.
 */
export async function connect(era, server, { name = "test-client", onForm } = {}) {
  const info = { name, version: "1.0.0" };
  const capabilities = onForm ? { elicitation: {} } : {};
  const legacy = era === "2025";
  const client = legacy
    ? new LegacyClient(info, { capabilities })
    : new ModernClient(info, { capabilities, versionNegotiation: { mode: { pin: era } } });
  if (onForm) {
    client.setRequestHandler(legacy ? ElicitRequestSchema : "elicitation/create", (ask) => onForm(ask.params));
  }
  const requestInit = { headers: { authorization: `Bearer ${server.token}` } };
  await client.connect(
    server.url
      ? new (legacy ? LegacyHttp : ModernHttp)(new URL(server.url), { requestInit })
      : new (legacy ? LegacyTransport : ModernTransport)(server),
  );
  const { tools } = await client.listTools();
  return {
    client,
    tools,
    call(tool, input = {}, options = {}) {
      const params = { name: tool, arguments: input };
      return legacy ? client.callTool(params, undefined, options) : client.callTool(params, options);
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
