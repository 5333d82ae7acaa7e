/**
 * A wallet for your own Node or Deno program, with an agent's rights. It is an MCP client of a server that it starts as
 * a child process, or of a running service, so the keys never enter your process.
 *
 * @example
 * await using wallet = await openWallet({ playground: true });
 * const { total } = await wallet.call("balances_get", {});
 *
 * @module
 */

import { Client, ProtocolError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import process from "node:process";
import { launchCommand } from "../../bin/launch.js";
import { parseToken, serviceFailure, serviceTransport, serviceUrl } from "../network/service_client.ts";
import type { Inputs, Results } from "../tools/generated/shapes.ts";

export type ToolName = keyof Inputs;
export type Input<Name extends ToolName> = Inputs[Name];
export type Result<Name extends ToolName> = Results[Name];

export type WalletOptions = {
  /** Give at most one of `dataDir`, `profile` and `playground`. With none, the default profile opens. */
  dataDir?: string;
  profile?: string;
  playground?: boolean;
  /** Names your program in the audit. */
  client?: string;
  /** The agent whose grant and records it has. With none, it is the agent `default`. */
  agent?: string;
  /** Holds every payment to this budget. */
  budget?: string;
  /** Also does what a server does by itself: receive, and keep work ready. */
  background?: boolean;
  /** "core" offers only the everyday tools, which suits a model better than all of them. */
  tools?: "core" | "all";
};

/** A running `atto-mcp serve`. The token says which agent you are, and the service decides all else. */
export type ServiceOptions = {
  url: string | URL;
  token: string;
  /** Allows `http://` beyond loopback, because the network between is private. */
  allowHttp?: boolean;
  /** Names your program in the audit. */
  client?: string;
};

export type CallOptions = {
  /** Ends the wait, and rejects with the signal's reason. A payment that was already signed may still confirm. */
  signal?: AbortSignal;
};

/** A tool, in the form that agent frameworks take. */
export type WalletTool = {
  name: ToolName;
  description: string;
  /** JSON Schema. */
  inputSchema: {
    type: "object";
    properties?: Record<string, unknown>;
    required?: string[];
    [keyword: string]: unknown;
  };
  annotations: { readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean };
  /** Takes a model's arguments as they came. A long result comes in pages, as it does for an MCP client. */
  call(input?: unknown, options?: CallOptions): Promise<unknown>;
};

export type EmbeddedWallet = AsyncDisposable & {
  /** Resolves with the tool's result, or throws an `AttoError` with its code. Inputs with defaults may be left out. */
  call<Name extends ToolName>(name: Name, input?: Partial<Input<Name>>, options?: CallOptions): Promise<Result<Name>>;
  tools: WalletTool[];
  /** What `ExactAttoClient` pays with. */
  x402: {
    sign(input: Input<"x402_sign">): Promise<Result<"x402_sign">>;
    finish(input: Input<"x402_finish">): Promise<Result<"x402_finish">>;
  };
  /** How to use the tools safely, for a model's system prompt. */
  instructions: string;
  /** Stops the server, or leaves the service. An open wallet keeps your program running. */
  close(): Promise<void>;
};

/** A tool's failure, with the `code`, `message` and `details` that the server gave. */
export class AttoError extends Error {
  override readonly name = "AttoError";
  readonly code: string;
  readonly details?: Record<string, unknown>;

  constructor(code: string, message: string, options: { details?: Record<string, unknown>; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.details = options.details;
  }
}

type Failure = Pick<AttoError, "code" | "message" | "details">;

/** The SDK's default of 10 MiB would end the connection at a long listing that the caller asked for. */
const MAX_REPLY_BYTES = 256 * 1024 * 1024;
/** The JSON-RPC code with which the server refuses a request when too many are running. */
const SERVER_BUSY = -32000;

const fromFailure = ({ code, message, details }: Failure) => new AttoError(code, message, { details });

export async function openWallet(options: WalletOptions | ServiceOptions = {}): Promise<EmbeddedWallet> {
  // A URL that is undefined by mistake must not open the default wallet instead.
  const isRemote = "url" in options;
  // The 2026 revision has no session, so a service that restarts is not noticed.
  const negotiation = isRemote ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new Client({ name: options.client ?? "library", version: "1" }, negotiation);
  const close = () => client.close();
  await (isRemote ? connectToService(client, options) : connectToChild(client, serverFlags(options)));
  try {
    // A server starts even if its profile cannot be opened, and gives the reason at the first call.
    await callTool(client, "wallet_status", {});
    const tools = (await client.request({ method: "tools/list" })).tools.map((tool): WalletTool => ({
      name: tool.name as ToolName,
      description: tool.description ?? "",
      inputSchema: tool.inputSchema,
      annotations: tool.annotations ?? {},
      call: (input, options) => callTool(client, tool.name, input, options),
    }));
    return {
      async call<Name extends ToolName>(name: Name, input?: object, options?: CallOptions) {
        const tool = tools.find((each) => each.name === name);
        if (!tool) throw new AttoError("UNKNOWN_OPERATION", "There is no such tool. `wallet.tools` lists them.");
        // A program gets whole results. They are shortened only to fit a model's context.
        // The cursor of `events_wait` is a place in the log, and that tool takes no length.
        const { cursor, limit, brief } = tool.inputSchema.properties ?? {};
        const whole = cursor && (limit || brief) ? { brief: false, ...input } : input;
        return await tool.call(whole, options) as Result<Name>;
      },
      tools,
      x402: {
        sign: async (input) => await callTool(client, "x402_sign", input) as Result<"x402_sign">,
        finish: async (input) => await callTool(client, "x402_finish", input) as Result<"x402_finish">,
      },
      instructions: client.getInstructions() ?? "",
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function serverFlags(options: WalletOptions): string[] {
  const { client: _client, dataDir, profile, playground, agent, budget, background, tools, ...unknown } = options;
  refuseOptions(unknown, "");
  const valued = Object.entries({ dataDir, profile, agent, budget, tools }).filter(([, value]) => value !== undefined);
  const [mistyped] = valued.find(([, value]) => typeof value !== "string" || !value.trim()) ?? [];
  if (mistyped) throw new AttoError("INVALID_INPUT", `The ${mistyped} option must be a string that is not empty.`);
  return [
    ...valued.map(([name, value]) => `--${name === "dataDir" ? "data-dir" : name}=${value}`),
    ...playground ? ["--playground"] : [],
    ...background ? [] : ["--no-background"],
  ];
}

/** A misspelt option would otherwise open the default wallet, or one that no budget holds. */
function refuseOptions(unknown: object, when: string): void {
  const [stray] = Object.keys(unknown);
  if (stray) throw new AttoError("INVALID_INPUT", `openWallet has no option ${JSON.stringify(stray)}${when}.`);
}

async function connectToService(client: Client, options: ServiceOptions): Promise<void> {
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

function fromService(cause: unknown): AttoError {
  const { code, message, details } = serviceFailure(cause);
  return new AttoError(code, message, { details, cause });
}

/** With `--json`, a server that refuses its flags says why on stderr. Once it runs, its log goes to our stderr. */
async function connectToChild(client: Client, flags: string[]): Promise<void> {
  let log = "";
  let isConnected = false;
  try {
    const { command, args, env } = launchCommand();
    const launch = { command, args: [...args, "--json", ...flags], env };
    const transport = new StdioClientTransport({ ...launch, stderr: "pipe", maxBufferSize: MAX_REPLY_BYTES });
    transport.stderr!.on("data", (chunk) => isConnected ? process.stderr.write(chunk) : log += chunk);
    await client.connect(transport);
  } catch (cause) {
    await client.close();
    const refusal = log.split("\n").find((line) => line.startsWith('{"error":'));
    if (refusal) throw fromFailure(JSON.parse(refusal).error);
    const message = `The wallet's server did not start. ${log.trim() || (cause as Error).message}`;
    throw new AttoError("SERVER_UNAVAILABLE", message, { cause });
  }
  isConnected = true;
  if (log) process.stderr.write(log);
}

async function callTool(client: Client, name: string, input: unknown, { signal }: CallOptions = {}) {
  const params = { name, arguments: asJson(input ?? {}) };
  const reply = await client.request({ method: "tools/call", params }, { signal }).catch((cause) => {
    signal?.throwIfAborted();
    if (cause instanceof ProtocolError) {
      throw new AttoError(cause.code === SERVER_BUSY ? "RATE_LIMITED" : "INVALID_INPUT", cause.message, { cause });
    }
    if (client.transport instanceof StreamableHTTPClientTransport) throw fromService(cause);
    const message = "The wallet is closed, or its server stopped answering. The call may have taken effect. " +
      "Open the wallet again and repeat it; keep the same requestId if it has one.";
    throw new AttoError("SERVER_UNAVAILABLE", message, { cause });
  });
  const outcome = reply.structuredContent as { result: unknown } | { error: Failure };
  if ("error" in outcome) throw fromFailure(outcome.error);
  return outcome.result;
}

/** JSON would turn NaN into null, which the server reads as an omitted field. */
function asJson(input: unknown): Record<string, unknown> {
  try {
    return JSON.parse(JSON.stringify(input, (key, value) => {
      const isLost = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
      if (isLost) throw new TypeError(`${key} is ${typeof value === "bigint" ? "a bigint" : value}`);
      return value;
    }));
  } catch (cause) {
    const message = `The input is not JSON: ${(cause as Error).message}. Amounts are strings. Nothing was done.`;
    throw new AttoError("INVALID_INPUT", message, { cause });
  }
}
