import { AttoError } from "../core/errors.ts";
import { type Line, splitLines } from "../core/lines.ts";
import { MAX_MESSAGE_BYTES, MAX_REQUESTS_IN_FLIGHT } from "../mcp/limits.ts";
import type { ClientLink, LineNote, Resumed } from "../mcp/transport.ts";

/** A client's `initialize` and its `notifications/initialized`. */
const HANDSHAKE_LINES = 2;
/** More than there are resources. */
const MAX_SUBSCRIPTIONS = 16;

/**
 * Carries lines between the MCP client and whichever sandbox is serving it. It parses none of them: the sandbox says
 * what must be remembered so that the client's session can outlive it.
 */
export class StdioRelay implements ClientLink {
  readonly #lines = splitLines(stdinChunks(), MAX_MESSAGE_BYTES);
  readonly #output = Deno.stdout.writable.getWriter();
  readonly #encoder = new TextEncoder();
  /** For each unanswered request, the reply to give if its sandbox ends first. */
  readonly #fallbacks = new Map<string, string>();
  readonly #handshake: Line[] = [];
  /** For each resource, the last line that subscribed to it or unsubscribed. */
  readonly #subscriptions = new Map<string, Line>();
  /** The line that no sandbox has yet taken on. */
  #next?: Promise<Line | null>;
  #current: Line | null = null;
  #sandboxes = 0;

  async read(note?: LineNote): Promise<Line | null> {
    if (note && this.#current) {
      const { request, fallback, cancels, isHandshake, subscription } = note;
      if (
        typeof request === "string" && typeof fallback === "string" && this.#fallbacks.size < MAX_REQUESTS_IN_FLIGHT
      ) {
        this.#fallbacks.set(request, fallback);
      }
      if (typeof cancels === "string") this.#fallbacks.delete(cancels);
      if (isHandshake && this.#handshake.length < HANDSHAKE_LINES) this.#handshake.push(this.#current);
      if (typeof subscription === "string") {
        this.#subscriptions.delete(subscription);
        if (this.#subscriptions.size < MAX_SUBSCRIPTIONS) this.#subscriptions.set(subscription, this.#current);
      }
      [this.#next, this.#current] = [undefined, null];
    }
    return await (this.#next ??= this.#lines.next().then(({ value }) => this.#current = value ?? null, () => null));
  }

  async write(text: string, answers?: string): Promise<void> {
    if (typeof text !== "string") throw new AttoError("INVALID_INPUT", "A message is text.");
    if (typeof answers === "string") this.#fallbacks.delete(answers);
    await this.#output.write(this.#encoder.encode(text)).catch((cause) => {
      throw new AttoError("SESSION_CLOSED", "The client has gone.", { cause });
    });
  }

  /** Answers the requests that the last sandbox left, and returns what the next one needs to take its place. */
  handOver(): Resumed {
    for (const [request, fallback] of this.#fallbacks) this.write(fallback, request).catch(() => {});
    return { handshake: [...this.#handshake, ...this.#subscriptions.values()], generation: this.#sandboxes++ };
  }
}

/** One buffer serves every read, so that skipping a huge message leaves no garbage behind. */
async function* stdinChunks(): AsyncGenerator<Uint8Array> {
  const buffer = new Uint8Array(64 * 1024);
  for (let count; (count = await Deno.stdin.read(buffer)) !== null;) yield buffer.subarray(0, count);
}
