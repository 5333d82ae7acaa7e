// Carries one agent's HTTP requests to its sandbox, and the responses back. It parses no body.

import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpRequest, ResponsePart } from "../mcp/http.ts";
import { MAX_MESSAGE_BYTES } from "../mcp/limits.ts";
import { KeptSandbox, type SandboxPlan } from "../runtime/kept_sandbox.ts";
import type { ServedProfile } from "../runtime/served_profile.ts";
import type { Session } from "../runtime/session.ts";
import { MAX_OPEN_REQUESTS, refuse } from "./refusals.ts";
import { readBody } from "./request_body.ts";

/** A request that has taken this long is most likely waiting for the node, so the agent's next one may start. */
const HEAD_START_MS = 10;
/** For all of one agent's connections together. It has room for the longest reply to a batch. */
export const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** The token is not among them. */
const REQUEST_HEADERS = /^(accept|content-type|last-event-id|mcp-.*)$/;
const RESPONSE_HEADERS = /^(allow|cache-control|content-type|mcp-session-id|x-accel-buffering)$/;

type Exchange = { response: ServerResponse; fallbacks?: string[]; isStream?: boolean };

export class AgentRelay {
  readonly #sandbox: KeptSandbox;
  readonly #exchanges = new Map<number, Exchange>();
  #count = 0;
  #lastStart = Promise.resolve();

  /** `isCurrent` says whether the token that this relay was opened for is still valid. */
  constructor(profile: ServedProfile, plan: SandboxPlan, private readonly isCurrent: () => Promise<boolean>) {
    const link = { respond: (id: number, part: ResponsePart) => this.#write(id, part) };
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
    const closed = new Promise<void>((resolve) => response.destroyed ? resolve() : response.once("close", resolve));
    try {
      using _start = await this.#waitToStart();
      const body = await readBody(request, MAX_MESSAGE_BYTES);
      if (!body) return await refuse(response, "tooLarge");
      const headers = pick(request.headers, REQUEST_HEADERS);
      await this.#pass(id, exchange, { method: request.method!, headers, body });
    } finally {
      // A reply keeps its place until it has left, or a client that never reads could hold any number of them.
      void closed.then(() => this.#exchanges.delete(id));
    }
  }

  /** Ends every open request and stream, and the sandbox, at once. */
  async revoke(): Promise<void> {
    // Those that the sandbox has taken on get their fallbacks when it ends.
    for (const { fallbacks, response } of this.#exchanges.values()) {
      if (!fallbacks) void refuse(response, "unauthorized");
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
  async #waitToStart(): Promise<Disposable> {
    const [previous, started] = [this.#lastStart, Promise.withResolvers<void>()];
    this.#lastStart = started.promise;
    await previous;
    const timer = setTimeout(started.resolve, HEAD_START_MS);
    return { [Symbol.dispose]: () => (clearTimeout(timer), started.resolve()) };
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
      if (last) return this.#write(id, last, true);
    }
    giveFallbacks(exchange);
  }

  /** When too much is unread, the connection that has left the most is closed. */
  #write(id: number, part: ResponsePart, isLast = false): void {
    write(this.#exchanges.get(id), part, isLast);
    const open = [...this.#exchanges.values()].map(({ response }) => response).filter(({ destroyed }) => !destroyed);
    if (open.reduce((total, { writableLength }) => total + writableLength, 0) <= MAX_UNREAD_BYTES) return;
    open.sort((a, b) => b.writableLength - a.writableLength)[0]!.destroy();
  }
}

const isOver = (response: ServerResponse) => response.writableEnded || response.destroyed;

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
  if (isLast) response.end(text);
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
