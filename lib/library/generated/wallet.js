// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/wallet.ts by scripts/build_library.ts. Do not edit.
// lib/library/wallet.ts
import { Client, ProtocolError, StreamableHTTPClientTransport as StreamableHTTPClientTransport2 } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import process from "node:process";
import { launchCommand } from "../../../bin/launch.js";

// lib/network/service_client.ts
import { SdkHttpError, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
var LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
var TOKEN = /^[\w.~+/-]{1,512}=*$/;
var RETRY = "keep the same requestId if it has one.";
function serviceUrl(text, allowsHttp, howToAllow) {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : null;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    return invalid("The service's URL starts with https:// or http://, as `atto-mcp serve` prints it.");
  }
  if (url.username || url.password || url.search || url.hash) {
    return invalid("The service's URL has no login, query or fragment. The token is given apart from it.");
  }
  if (url.protocol === "http:" && !allowsHttp && !LOOPBACK.test(url.hostname)) {
    return invalid(`Anyone on the way could read the token over http://. Use https://, or ${howToAllow}.`);
  }
  url.pathname = url.pathname.replace(/\/+$/, "") || "/mcp";
  return url;
}
function parseToken(text, source) {
  const token = text.trim().replace(/^Bearer\s+/i, "");
  return TOKEN.test(token) ? token : invalid(`${source} must hold only the token that \`atto-mcp agents\` showed.`);
}
function serviceTransport(url, token) {
  return new StreamableHTTPClientTransport(url, { authProvider: { token: () => Promise.resolve(token()) } });
}
function serviceFailure(error) {
  const httpStatus = error instanceof UnauthorizedError ? 401 : error instanceof SdkHttpError ? error.status : void 0;
  const details = httpStatus === void 0 ? {} : { details: { httpStatus } };
  if (httpStatus === void 0 || httpStatus >= 500) {
    const message = `The wallet's service cannot be reached, or stopped answering. The call may have taken effect. Repeat it when the service is back; ${RETRY}`;
    return { code: "SERVER_UNAVAILABLE", message, ...details };
  }
  const [code, advice] = REFUSALS[httpStatus] ?? ["SERVER_UNAVAILABLE", "Check its URL, which usually ends in /mcp."];
  return { code, message: `The wallet's service refused the request (HTTP ${httpStatus}). ${advice}`, ...details };
}
var REFUSALS = {
  401: ["AGENT_NOT_FOUND", "It does not know this token. The owner issues one with `atto-mcp agents token NAME`."],
  403: ["SERVER_UNAVAILABLE", "It may not expect this host name. The owner checks the options of `atto-mcp serve`."],
  413: ["INVALID_INPUT", "The request is too large. Send less."],
  429: ["RATE_LIMITED", `It is getting too many requests. Wait a moment and repeat the call; ${RETRY}`]
};
function invalid(message) {
  return { code: "INVALID_INPUT", message };
}

// lib/library/wallet.ts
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
  const isRemote = "url" in options;
  const negotiation = isRemote ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new Client({ name: options.client ?? "library", version: "1" }, negotiation);
  const close = () => client.close();
  await (isRemote ? connectToService(client, options) : connectToChild(client, serverFlags(options)));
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
        const { cursor, limit, brief } = tool.inputSchema.properties ?? {};
        const whole = cursor && (limit || brief) ? { brief: false, ...input } : input;
        return await tool.call(whole, options2);
      },
      tools,
      x402: {
        sign: async (input) => await callTool(client, "x402_sign", input),
        finish: async (input) => await callTool(client, "x402_finish", input)
      },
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
  const { client: _client, dataDir, profile, playground, agent, budget, background, tools, ...unknown } = options;
  refuseOptions(unknown, "");
  const valued = Object.entries({ dataDir, profile, agent, budget, tools }).filter(([, value]) => value !== void 0);
  const [mistyped] = valued.find(([, value]) => typeof value !== "string" || !value.trim()) ?? [];
  if (mistyped) throw new AttoError("INVALID_INPUT", `The ${mistyped} option must be a string that is not empty.`);
  return [
    ...valued.map(([name, value]) => `--${name === "dataDir" ? "data-dir" : name}=${value}`),
    ...playground ? ["--playground"] : [],
    ...background ? [] : ["--no-background"]
  ];
}
function refuseOptions(unknown, when) {
  const [stray] = Object.keys(unknown);
  if (stray) throw new AttoError("INVALID_INPUT", `openWallet has no option ${JSON.stringify(stray)}${when}.`);
}
async function connectToService(client, options) {
  const { client: _client, url: givenUrl, token: givenToken, allowHttp, ...unknown } = options;
  refuseOptions(unknown, " with a url");
  const url = serviceUrl(`${givenUrl}`, allowHttp === true, "allowHttp: true if the network between is private");
  if (!(url instanceof URL)) throw fromFailure(url);
  const token = parseToken(typeof givenToken === "string" ? givenToken : "", "The token option");
  if (typeof token !== "string") throw fromFailure(token);
  await client.connect(serviceTransport(url, () => token)).catch(async (cause) => {
    await client.close();
    throw fromService(cause);
  });
}
function fromService(cause) {
  const { code, message, details } = serviceFailure(cause);
  return new AttoError(code, message, { details, cause });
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
    if (client.transport instanceof StreamableHTTPClientTransport2) throw fromService(cause);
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
