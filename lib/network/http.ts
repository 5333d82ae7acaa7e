import { type Clock, deadline, HOUR_MS } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { parseExactJson } from "../protocol/exact_json.ts";
import type { Faults } from "./http_faults.ts";

/** The global `fetch`, or a stand-in. It must reject once the request's signal aborts. */
export type Fetch = ((request: Request) => Promise<Response>) & { forgetConnections?(): void };
/** A server. Its URL may have a base path or a trailing slash. */
export type Endpoint = { url: string; clock: Clock; fetch: Fetch };

/** A GET, or a POST where there is a body, which is JSON text. */
export type Call = { path: string; body?: string };
export type Limits = { timeoutMs: number; maxBytes: number };
export type Reply = { text: string; contentType: string | null };

export const JSON_TYPE = "application/json";
export const NDJSON_TYPE = "application/x-ndjson";
export const KIB = 1024;
export const MIB = 1024 * KIB;

/** A server that names a later time is asked again after this long, so that one bad header cannot stop the wallet. */
export const MAX_RETRY_AFTER_MS = HOUR_MS;
/** The header counts in whole seconds, so 0 means less than one. */
const MIN_RETRY_AFTER_MS = 250;

/** How long a 429 or a 503 asks its client to stay away. */
export function retryAfterMs({ status, headers }: Response, clock: Clock): number | undefined {
  const text = status === 429 || status === 503 ? headers.get("retry-after") : null;
  if (!text) return undefined;
  const serverNow = Date.parse(headers.get("date") ?? "") || clock.now();
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? Math.ceil(Number(text) * 1000) : Date.parse(text) - serverNow;
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, MIN_RETRY_AFTER_MS), MAX_RETRY_AFTER_MS);
}

export function trimBase(url: string): string {
  return url.replace(/\/+$/, "");
}

/** Resolves with a 200 alone. A redirect is not followed, so it fails like any other status. */
export async function open(
  { url, clock, fetch }: Endpoint,
  { path, body }: Call,
  accept: string,
  faults: Pick<Faults, "status">,
  signal: AbortSignal,
): Promise<Response> {
  signal.throwIfAborted();
  const content: RequestInit = body === undefined
    ? { headers: { accept } }
    : { method: "POST", body, headers: { accept, "content-type": JSON_TYPE } };
  const response = await fetch(new Request(trimBase(url) + path, { ...content, redirect: "manual", signal }));
  if (response.status === 200) return response;
  response.body?.cancel().catch(() => {});
  const waitMs = retryAfterMs(response, clock);
  throw faults.status({ httpStatus: response.status, ...(waitMs !== undefined && { retryAfterMs: waitMs }) });
}

/** The body as it arrives. An abort throws, so that half a reply is never taken for a whole one. */
export async function* chunksOf({ body }: Body, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  if (!body) return;
  const reader = body.getReader();
  const hangUp = () => void reader.cancel().catch(() => {});
  signal.addEventListener("abort", hangUp);
  try {
    while (!signal.aborted) {
      const { done, value } = await reader.read();
      if (done) break;
      yield value;
    }
    signal.throwIfAborted();
  } finally {
    signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}

/** The whole body, or null as soon as it proves too large. */
export async function readText(message: Body, maxBytes: number, signal: AbortSignal): Promise<string | null> {
  const decoder = new TextDecoder();
  let text = "";
  let sizeBytes = 0;
  for await (const chunk of chunksOf(message, signal)) {
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) return null;
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** One request and its whole reply, within the limits and without retries. */
export async function exchange(
  endpoint: Endpoint,
  call: Call,
  { timeoutMs, maxBytes }: Limits,
  faults: Faults,
  signal?: AbortSignal,
): Promise<Reply> {
  using limit = deadline(endpoint.clock, timeoutMs, signal);
  try {
    const response = await open(endpoint, call, JSON_TYPE, faults, limit.signal);
    const text = await readText(response, maxBytes, limit.signal);
    if (text === null) throw faults.invalid();
    return { text, contentType: response.headers.get("content-type") };
  } catch (error) {
    if (error instanceof AttoError) throw error;
    throw limit.signal.aborted ? faults.timeout() : faults.unreachable(error);
  }
}

export function parseReply(text: string, faults: Pick<Faults, "invalid">): unknown {
  try {
    return parseExactJson(text);
  } catch (cause) {
    throw faults.invalid(cause);
  }
}
