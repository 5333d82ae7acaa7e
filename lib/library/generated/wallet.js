// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/wallet.ts by scripts/build_library.ts. Do not edit.
// lib/library/wallet.ts
import { Client, ProtocolError } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import process from "node:process";
import { launchCommand } from "../../../bin/launch.js";
var AttoError = class extends Error {
  name = "AttoError";
  code;
  details;
  constructor(code, message, options = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.details = options.details;
  }
};
var MAX_REPLY_BYTES = 256 * 1024 * 1024;
var SERVER_BUSY = -32e3;
var fromFailure = ({ code, message, details }) => new AttoError(code, message, { details });
async function openWallet(options = {}) {
  const client = new Client({ name: options.client ?? "library", version: "1" });
  const close = () => client.close();
  await connectToChild(client, serverFlags(options));
  try {
    await callTool(client, "wallet_status", {});
    const tools = (await client.request({ method: "tools/list" })).tools.map((tool) => ({
      name: tool.name,
      description: tool.description ?? "",
      inputSchema: tool.inputSchema,
      annotations: tool.annotations ?? {},
      call: (input, options2) => callTool(client, tool.name, input, options2)
    }));
    return {
      async call(name, input, options2) {
        const tool = tools.find((each) => each.name === name);
        if (!tool) throw new AttoError("UNKNOWN_OPERATION", "There is no such tool. `wallet.tools` lists them.");
        const whole = tool.inputSchema.properties?.cursor ? { brief: false, ...input } : input;
        return await tool.call(whole, options2);
      },
      tools,
      instructions: client.getInstructions() ?? "",
      close,
      [Symbol.asyncDispose]: close
    };
  } catch (error) {
    await close();
    throw error;
  }
}
function serverFlags(options) {
  const { client: _client, dataDir, profile, playground, budget, background, tools, ...unknown } = options;
  const [stray] = Object.keys(unknown);
  if (stray) throw new AttoError("INVALID_INPUT", `openWallet has no option ${JSON.stringify(stray)}.`);
  const valued = Object.entries({ dataDir, profile, budget, tools }).filter(([, value]) => value !== void 0);
  const [mistyped] = valued.find(([, value]) => typeof value !== "string" || !value.trim()) ?? [];
  if (mistyped) throw new AttoError("INVALID_INPUT", `The ${mistyped} option must be a string that is not empty.`);
  return [
    ...valued.map(([name, value]) => `--${name === "dataDir" ? "data-dir" : name}=${value}`),
    ...playground ? ["--playground"] : [],
    ...background ? [] : ["--no-background"]
  ];
}
async function connectToChild(client, flags) {
  let log = "";
  let isConnected = false;
  try {
    const { command, args, env } = launchCommand();
    const launch = { command, args: [...args, "--json", ...flags], env };
    const transport = new StdioClientTransport({ ...launch, stderr: "pipe", maxBufferSize: MAX_REPLY_BYTES });
    transport.stderr.on("data", (chunk) => isConnected ? process.stderr.write(chunk) : log += chunk);
    await client.connect(transport);
  } catch (cause) {
    await client.close();
    const refusal = log.split("\n").find((line) => line.startsWith('{"error":'));
    if (refusal) throw fromFailure(JSON.parse(refusal).error);
    const message = `The wallet's server did not start. ${log.trim() || cause.message}`;
    throw new AttoError("SERVER_UNAVAILABLE", message, { cause });
  }
  isConnected = true;
  if (log) process.stderr.write(log);
}
async function callTool(client, name, input, { signal } = {}) {
  const params = { name, arguments: asJson(input ?? {}) };
  const reply = await client.request({ method: "tools/call", params }, { signal }).catch((cause) => {
    signal?.throwIfAborted();
    if (cause instanceof ProtocolError) {
      throw new AttoError(cause.code === SERVER_BUSY ? "RATE_LIMITED" : "INVALID_INPUT", cause.message, { cause });
    }
    const message = "The wallet is closed, or its server stopped answering. The call may have taken effect. Open the wallet again and repeat it; keep the same requestId if it has one.";
    throw new AttoError("SERVER_UNAVAILABLE", message, { cause });
  });
  const outcome = reply.structuredContent;
  if ("error" in outcome) throw fromFailure(outcome.error);
  return outcome.result;
}
function asJson(input) {
  try {
    return JSON.parse(JSON.stringify(input, (key, value) => {
      const isLost = typeof value === "bigint" || typeof value === "number" && !Number.isFinite(value);
      if (isLost) throw new TypeError(`${key} is ${typeof value === "bigint" ? "a bigint" : value}`);
      return value;
    }));
  } catch (cause) {
    const message = `The input is not JSON: ${cause.message}. Amounts are strings. Nothing was done.`;
    throw new AttoError("INVALID_INPUT", message, { cause });
  }
}
export {
  AttoError,
  openWallet
};
