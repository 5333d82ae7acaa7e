// Carries one agent's HTTP requests to its sandbox, and the responses back. It parses no body.

import { Buffer } from "node:buffer";
import type { IncomingMessage, ServerResponse } from "node:http";
import { AttoError } from "../core/errors.ts";
import type { HttpRequest, ResponsePart } from "../mcp/http.ts";
import { MAX_MESSAGE_BYTES } from "../mcp/limits.ts";
import { KeptSandbox, type SandboxPlan } from "../runtime/kept_sandbox.ts";
import type { ServedProfile } from "../runtime/served_profile.ts";
import type { Session } from "../runtime/session.ts";
import { MAX_OPEN_REQUESTS, refuse } from "./refusals.ts";

/** A request that has taken this long is most likely waiting for the node, so the agent's next one may start. */
const TURN_MS = 10;
/** A client that has left this much of a stream unread loses the stream. */
export const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

/** The token is not among them. */
const REQUEST_HEADERS = /^(accept|content-type|last-event-id|mcp-.*)$/;
const RESPONSE_HEADERS = /^(allow|cache-control|content-type|mcp-session-id|x-accel-buffering)$/;

type Exchange = { response: ServerResponse; fallbacks?: string[]; isStream?: boolean };

export class AgentRelay {
  readonly #sandbox: KeptSandbox;
  readonly #exchanges = new Map<number, Exchange>();
  #count = 0;
  #lastTurn = Promise.resolve();

  /** `isCurrent` says whether the token that this relay was opened for is still valid. */
  constructor(profile: ServedProfile, plan: SandboxPlan, private readonly isCurrent: () => Promise<boolean>) {
    const link = { respond: (id: number, part: ResponsePart) => write(this.#exchanges.get(id), part) };
    this.#sandbox = new KeptSandbox(profile, { ...plan, options: () => ({ ...plan.options(), link }) });
  }

  get openRequests(): number {
    return this.#exchanges.size;
  }

  async handle(request: IncomingMessage, response: ServerResponse, admit: () => void): Promise<void> {
    if (this.#exchanges.size >= MAX_OPEN_REQUESTS) return await refuse(response, "tooManyRequests");
    admit();
    const [id, exchange] = [++this.#count, { response }];
    this.#exchanges.set(id, exchange);
    try {
      using _turn = await this.#takeTurn();
      const body = await readBody(request);
      if (!body) return await refuse(response, "tooLarge");
      const headers = pick(request.headers, REQUEST_HEADERS);
      await this.#pass(id, exchange, { method: request.method!, headers, body });
    } finally {
      this.#exchanges.delete(id);
    }
  }

  /** Ends every open request and stream, and the sandbox, at once. */
  async revoke(): Promise<void> {
    for (const exchange of this.#exchanges.values()) {
      if (exchange.fallbacks) giveFallbacks(exchange);
      else void refuse(exchange.response, "unauthorized");
    }
    await this.#sandbox.close((session) => session.terminate());
  }

  /** Gives running tools this long to answer. The rest are told that they were interrupted. */
  close(drainMs: number): Promise<void> {
    return this.#sandbox.close(async (session) => {
      await session.sandbox.drain(drainMs).catch(() => {});
      await session.terminate();
    });
  }

  /**
   * The vault has one thread for all agents. Each agent's requests start one after another, so that however many it
   * sends, another agent's payment competes with only one of them at a time.
   */
  async #takeTurn(): Promise<Disposable> {
    const [previous, turn] = [this.#lastTurn, Promise.withResolvers<void>()];
    this.#lastTurn = turn.promise;
    await previous;
    const timer = setTimeout(turn.resolve, TURN_MS);
    return { [Symbol.dispose]: () => (clearTimeout(timer), turn.resolve()) };
  }

  async #pass(id: number, exchange: Exchange, request: HttpRequest): Promise<void> {
    const { response } = exchange;
    let session: Session | undefined;
    response.once("close", () => response.writableEnded || session?.sandbox.hangUp(id).catch(() => {}));
    // A request that its sandbox never took on goes to the next one, but only once, in case it caused the crash.
    for (let attempt = 0; attempt < 2 && !exchange.fallbacks; attempt++) {
      session = await this.#sandbox.current();
      // The request may have been a long time arriving or waiting.
      if (!await this.isCurrent()) return await refuse(response, "unauthorized");
      if (isOver(response)) return;
      const last = await session.sandbox.exchange(id, request).catch(() => undefined);
      if (last) return write(exchange, last, true);
    }
    giveFallbacks(exchange);
  }
}

const isOver = (response: ServerResponse) => response.writableEnded || response.destroyed;

/** Null if it is over the limit. The rest is then discarded as it comes, so that the client gets to read the refusal. */
function readBody(request: IncomingMessage): Promise<Uint8Array<ArrayBuffer> | null> {
  return new Promise((resolve, reject) => {
    let [chunks, size] = [[] as Uint8Array[], 0];
    const giveUp = () => reject(new AttoError("SESSION_CLOSED", "The client has gone."));
    if (request.destroyed) return giveUp();
    request.on("data", (chunk: Uint8Array) => {
      if ((size += chunk.length) <= MAX_MESSAGE_BYTES) return void chunks.push(chunk);
      chunks = [];
      resolve(null);
    });
    request.once("end", () => resolve(new Uint8Array(Buffer.concat(chunks))));
    request.once("error", giveUp);
  });
}

/** The part comes from a sandbox. Node refuses a status, header or text that is malformed. */
function write(exchange: Exchange | undefined, { fallbacks, head, text }: ResponsePart, isLast = false): void {
  if (!exchange || isOver(exchange.response)) return;
  const { response } = exchange;
  if (Array.isArray(fallbacks)) exchange.fallbacks = fallbacks;
  if (head) {
    response.writeHead(head.status, pick(head.headers, RESPONSE_HEADERS));
    exchange.isStream = !isLast;
    if (!isLast) response.flushHeaders();
  }
  if (response.writableLength > MAX_UNREAD_BYTES) response.destroy();
  else if (isLast) response.end(text);
  else if (text) response.write(text);
}

function giveFallbacks(exchange: Exchange): void {
  const { fallbacks = [], isStream, response } = exchange;
  if (isStream) return write(exchange, { text: fallbacks.map((json) => `data: ${json}\n\n`).join("") }, true);
  if (fallbacks.length === 0) return void refuse(response, "unavailable");
  const head = { status: 200, headers: { "content-type": "application/json" } };
  write(exchange, { head, text: fallbacks.length > 1 ? `[${fallbacks}]` : fallbacks[0] }, true);
}

function pick(headers: object, names: RegExp): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}
