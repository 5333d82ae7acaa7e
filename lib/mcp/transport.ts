import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
  type RequestId,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { delay, systemClock } from "../core/clock.ts";
import { EDGE_BYTES, type Line } from "../core/lines.ts";
import { MAX_MESSAGE_BYTES, MAX_REQUESTS_IN_FLIGHT, SERVER_BUSY } from "./limits.ts";
import { interrupted, renumbered, REPLAY_ID } from "./restart.ts";

/** What a line turned out to be. Requests are named by their ID in JSON. */
export type LineNote = {
  request?: string;
  /** The reply to that request if this sandbox ends without giving one. */
  fallback?: string;
  cancels?: string;
  isHandshake?: boolean;
  /** The resource that the line subscribes to, or unsubscribes from. */
  subscription?: string;
};

/** The client's stdin and stdout, which stay with the vault's process. */
export type ClientLink = {
  /** The next line, or null at the end. The same line is given again until a note about it is passed. */
  read(note?: LineNote): Promise<Line | null>;
  write(text: string, answers?: string): Promise<void>;
};

/** How the client opened its session with an earlier sandbox, and a number that no earlier one had. */
export type Resumed = { handshake: Line[]; generation: number };

const HANDSHAKE = ["initialize", "notifications/initialized"];
/** Each sandbox numbers its own requests apart, so that a late answer is never taken for a newer question's. */
const IDS_PER_GENERATION = 1e6;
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

  /** A `subscriptions/listen` is not acknowledged until this has resolved. */
  beforeListen?: () => Promise<void>;
  readonly #link: ClientLink;
  readonly #handshake: Line[];
  readonly #firstId: number;
  readonly #replayed = Promise.withResolvers<void>();
  readonly #inFlight = new Set<unknown>();
  readonly #drained = new AbortController();
  readonly #closed = Promise.withResolvers<void>();
  #state: "open" | "draining" | "closed" = "open";

  constructor(link: ClientLink, { handshake, generation }: Resumed = { handshake: [], generation: 0 }) {
    [this.#link, this.#handshake, this.#firstId] = [link, handshake, generation * IDS_PER_GENERATION];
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
    if ("method" in message) return await this.#write(renumbered(message, this.#firstId));
    if (message.id === REPLAY_ID) return this.#replayed.resolve();
    const written = this.#write(message, JSON.stringify(message.id));
    // The client may use the ID again as soon as it has read the reply.
    this.#inFlight.delete(message.id);
    await written;
    this.#settle();
  }

  /** Takes no new requests, and gives those in flight a moment to be answered. */
  async drain(): Promise<void> {
    if (this.#state === "open") this.#state = "draining";
    if (this.#inFlight.size > 0) await delay(systemClock, GRACE_MS, this.#drained.signal);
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
    await this.#replayHandshake();
    for (let line = await this.#link.read(); line && this.#state === "open";) {
      // Waiting for a refusal to be written keeps a client that never reads from growing the output queue.
      const message = await this.#parse(line);
      // The note goes out before anything is done, so a request is either started again or answered for, never both.
      const next = this.#link.read(message ? noteOf(message) : {});
      if (message && "method" in message && message.method === "subscriptions/listen") await this.beforeListen?.();
      if (message) this.onmessage?.("method" in message ? message : renumbered(message, -this.#firstId));
      line = await next;
    }
    await this.drain();
  }

  async #replayHandshake(): Promise<void> {
    for (const line of this.#handshake) {
      const message = parseJSONRPCMessage(JSON.parse((line as { text: string }).text));
      this.onmessage?.("id" in message ? { ...message, id: REPLAY_ID } : message);
      if ("id" in message) await this.#replayed.promise;
    }
  }

  /** Nothing if the line is blank or has been refused. */
  #parse(line: Line): JSONRPCMessage | Promise<void> | void {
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
        return this.#refuse(SERVER_BUSY.code, SERVER_BUSY.message, message.id);
      }
      this.#inFlight.add(message.id);
    } else if ("method" in message && message.method === "notifications/cancelled") {
      this.#inFlight.delete(message.params?.requestId);
    }
    return message;
  }

  #refuse(code: number, message: string, id?: RequestId): Promise<void> {
    return this.#write({ jsonrpc: "2.0", id, error: { code, message } });
  }

  async #write(message: JSONRPCMessage, answers?: string): Promise<void> {
    // A write fails only when the client has gone.
    await this.#link.write(serializeMessage(message), answers).catch(() => this.close());
  }

  #settle(): void {
    if (this.#state === "draining" && this.#inFlight.size === 0) this.#drained.abort();
  }
}

function noteOf(message: JSONRPCMessage): LineNote {
  if (!("method" in message)) return {};
  const isHandshake = HANDSHAKE.includes(message.method);
  if (message.method === "notifications/cancelled") return { cancels: JSON.stringify(message.params?.requestId) };
  if (!("id" in message)) return { isHandshake };
  const subscription = /^resources\/(un)?subscribe$/.test(message.method) ? `${message.params?.uri}` : undefined;
  const fallback = serializeMessage(interrupted(message));
  return { isHandshake, subscription, request: JSON.stringify(message.id), fallback };
}

/** The ID of a request that could not be read whole, so that its sender need not wait for a timeout. */
function requestIdOf(head: string, tail: string): RequestId | undefined {
  const id = (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1];
  if (!id || !`${head}${tail}`.includes('"method"')) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
