import type { ServerResponse } from "node:http";
import { delay, systemClock } from "../core/clock.ts";
import { MAX_MESSAGE_BYTES } from "../mcp/limits.ts";

export const MAX_OPEN_REQUESTS = 128;
const SERVER_ERROR = -32000;
const RETRY_SECONDS = 1;

const RETRY = { "retry-after": `${RETRY_SECONDS}` };

type Refusal = { status: number; message: string; headers?: Record<string, string> };

/** Every answer that the service gives without asking a sandbox. */
const REFUSALS = {
  foreignHost: {
    status: 403,
    message: "The Host or Origin is not this service's. Its owner can add a name with --allow-host.",
  },
  notFound: { status: 404, message: "MCP is at /mcp. There are also /healthz and /metrics." },
  notGet: { status: 405, message: "Use GET.", headers: { allow: "GET, HEAD" } },
  notMcpMethod: { status: 405, message: "Use POST, GET or DELETE.", headers: { allow: "GET, POST, DELETE" } },
  unauthorized: {
    status: 401,
    message: "Send an agent's current token as `Authorization: Bearer TOKEN`. The owner issues tokens.",
    headers: { "www-authenticate": 'Bearer realm="atto-mcp"' },
  },
  tooManyLogins: { status: 429, message: "Too many requests have come without a valid token.", headers: RETRY },
  tooManyRequests: {
    status: 429,
    message: `This agent has ${MAX_OPEN_REQUESTS} requests open. Nothing was done: retry when some have finished.`,
    headers: RETRY,
  },
  tooLarge: { status: 413, message: `The message is over the limit of ${MAX_MESSAGE_BYTES} bytes. Send less.` },
  unavailable: {
    status: 503,
    message: "The service is stopping, or cannot use its profile. Nothing was done: retry later.",
    headers: RETRY,
  },
} satisfies Record<string, Refusal>;

export async function refuse(response: ServerResponse, reason: keyof typeof REFUSALS): Promise<void> {
  const { status, message, headers }: Refusal = REFUSALS[reason];
  // A client that repeats at once would otherwise keep the vault's thread busy with refusing it.
  if (status === 429) await delay(systemClock, 1000 * RETRY_SECONDS);
  reply(response, status, { jsonrpc: "2.0", id: null, error: { code: SERVER_ERROR, message } }, headers);
}

/** Ends the response, with this JSON unless it has begun already. */
export function reply(response: ServerResponse, status: number, body: object, headers?: Record<string, string>): void {
  if (response.writableEnded) return;
  if (response.headersSent) return void response.end();
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store", ...headers });
  response.end(JSON.stringify(body));
}
