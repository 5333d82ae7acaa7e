import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
  type RequestId,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { pause, systemClock } from "../core/clock.ts";
import { EDGE_BYTES, type Line, splitLines } from "../core/lines.ts";

export const MAX_MESSAGE_BYTES = 1024 * 1024;
export const MAX_REQUESTS_IN_FLIGHT = 1024;
const SERVER_BUSY = -32000;
/** How long requests may take to finish once the input has ended. */
const GRACE_MS = 1000;

// An ID that only plain members separate from the message's first or last brace is the message's own.
const PLAIN_MEMBER = String.raw`\s*"\w+"\s*:\s*"[^"\\]*"\s*`;
const ID_MEMBER = String.raw`\s*"id"\s*:\s*(\d{1,15}|"[^"\\\p{Cc}]*")\s*`;
const LEADING_ID = new RegExp(String.raw`^\s*\{(?:${PLAIN_MEMBER},)*${ID_MEMBER},`, "u");
const TRAILING_ID = new RegExp(String.raw`,${ID_MEMBER}(?:,${PLAIN_MEMBER})*\}\s*$`, "u");

/**
 * JSON-RPC over lines. The SDK's own stdio transport hangs up on an oversized message, leaves a malformed one
 * unanswered, and drops the replies to requests that were still running when the input ended.
 */
export class LineTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;

  readonly #input: AsyncIterable<Uint8Array>;
  readonly #output: WritableStreamDefaultWriter<Uint8Array>;
  readonly #encoder = new TextEncoder();
  readonly #inFlight = new Set<unknown>();
  readonly #drained = new AbortController();
  readonly #closed = Promise.withResolvers<void>();
  #state: "open" | "draining" | "closed" = "open";

  constructor(input: AsyncIterable<Uint8Array>, output: WritableStream<Uint8Array>) {
    this.#input = input;
    this.#output = output.getWriter();
  }

  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  start(): Promise<void> {
    const close = () => this.close();
    this.#read().then(close, close);
    return Promise.resolve();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.#write(message);
    if (!("method" in message)) this.#settle(message.id);
  }

  /** Takes no new requests, and gives those in flight a moment to be answered. */
  async drain(): Promise<void> {
    if (this.#state === "open") this.#state = "draining";
    if (this.#inFlight.size > 0) await pause(systemClock, GRACE_MS, this.#drained.signal);
  }

  close(): Promise<void> {
    if (this.#state === "closed") return this.closed;
    this.#state = "closed";
    this.#drained.abort();
    this.onclose?.();
    this.#closed.resolve();
    return this.closed;
  }

  async #read(): Promise<void> {
    for await (const line of splitLines(this.#input, MAX_MESSAGE_BYTES)) {
      if (this.#state !== "open") break;
      // Waiting for a refusal to be written keeps a client that never reads from growing the output queue.
      await this.#accept(line);
    }
    await this.drain();
  }

  #accept(line: Line): Promise<void> | void {
    if (!("text" in line)) {
      const message = `The message is over the limit of ${MAX_MESSAGE_BYTES} bytes, and was skipped. Send less.`;
      return this.#refuse(INVALID_REQUEST, message, requestIdOf(line.head, line.tail));
    }
    if (!line.text.trim()) return;
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(JSON.parse(line.text));
    } catch (error) {
      if (error instanceof SyntaxError) return this.#refuse(PARSE_ERROR, "Each line must be one JSON message.");
      const id = requestIdOf(line.text.slice(0, EDGE_BYTES), line.text.slice(-EDGE_BYTES));
      return this.#refuse(INVALID_REQUEST, "This is not a JSON-RPC 2.0 message.", id);
    }
    if ("method" in message && "id" in message) {
      if (this.#inFlight.has(message.id)) return this.#refuse(INVALID_REQUEST, "A running request has this ID.");
      if (this.#inFlight.size >= MAX_REQUESTS_IN_FLIGHT) {
        const advice =
          `${MAX_REQUESTS_IN_FLIGHT} requests are running. Nothing was done: retry when some have finished.`;
        return this.#refuse(SERVER_BUSY, advice, message.id);
      }
      this.#inFlight.add(message.id);
    } else if ("method" in message && message.method === "notifications/cancelled") {
      this.#settle(message.params?.requestId);
    }
    this.onmessage?.(message);
  }

  #refuse(code: number, message: string, id?: RequestId): Promise<void> {
    return this.#write({ jsonrpc: "2.0", id, error: { code, message } });
  }

  async #write(message: JSONRPCMessage): Promise<void> {
    const bytes = this.#encoder.encode(serializeMessage(message));
    // A write fails only when the client has gone.
    await this.#output.write(bytes).catch(() => this.close());
  }

  #settle(id: unknown): void {
    this.#inFlight.delete(id);
    if (this.#state === "draining" && this.#inFlight.size === 0) this.#drained.abort();
  }
}

/** The ID of a request that could not be read whole, so that its sender need not wait for a timeout. */
function requestIdOf(head: string, tail: string): RequestId | undefined {
  const id = (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1];
  if (!id || !`${head}${tail}`.includes('"method"')) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
