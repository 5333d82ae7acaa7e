import { type Clock, deadline, MINUTE_MS } from "../../core/clock.ts";
import { type Failure, toFailure, traceUnforeseen } from "../../core/errors.ts";
import type { Checkpoint } from "../../vault/db/notes.ts";
import { Backoff } from "../../core/backoff.ts";
import { Notifier } from "../../core/notifier.ts";
import { EventLog, MAX_EVENTS } from "./event_log.ts";
import type { Connection, Feed } from "./feeds.ts";
import type { Filter } from "./filter.ts";

/** A connection can die without a word, so a watch that loses nothing by it takes a new one now and then. */
const CONNECTION_LIFE_MS = 10 * MINUTE_MS;
/** How long a replay holds back for its reader before it drops events that were not read. */
export const READER_PATIENCE_MS = 2000;

export type WatchParts = {
  filter: Filter;
  feed: Feed;
  clock: Clock;
  connection(): Omit<Connection, "signal">;
  saveCheckpoint(heights: Checkpoint): Promise<void>;
};
export type Reading = { cursor: number; limit: number; waitMs?: number };

/** One subscription, which reconnects until it is complete or stopped. */
export class Watch {
  readonly id = crypto.randomUUID();
  readonly #log = new EventLog();
  readonly #ended = new AbortController();
  readonly #arrived: Notifier;
  readonly #taken: Notifier;
  readonly #createdAt: number;
  readonly #replayable: boolean;
  #status: "running" | "reconnecting" | "stopped" | "completed" = "running";
  #reconnects = 0;
  #lastError?: Failure;
  #acknowledged = 0;
  #reader: { cursor: number; movedAt: number };

  constructor(private readonly parts: WatchParts) {
    [this.#arrived, this.#taken] = [new Notifier(parts.clock), new Notifier(parts.clock)];
    this.#createdAt = parts.clock.now();
    this.#replayable = parts.filter.fromHeight !== undefined;
    this.#reader = { cursor: 0, movedAt: this.#createdAt };
    this.#run();
  }

  get isLive(): boolean {
    return !this.#ended.signal.aborted;
  }

  describe() {
    const error = this.#lastError;
    return {
      id: this.id,
      status: this.#status,
      createdAt: new Date(this.#createdAt).toISOString(),
      reconnects: this.#reconnects,
      replayable: this.#replayable,
      ...(error && { lastError: { code: error.code, message: error.message } }),
      filter: this.parts.filter,
    };
  }

  async read({ cursor, limit, waitMs = 0 }: Reading, signal: AbortSignal) {
    this.#log.requireReached(cursor);
    if (this.#replayable && cursor > this.#acknowledged) {
      await this.parts.saveCheckpoint(this.#log.heightsUpTo(cursor));
      this.#acknowledged = cursor;
    }
    if (waitMs > 0 && this.isLive && cursor === this.#log.latestCursor) await this.#arrived.wait(waitMs, signal);
    const page = this.#log.page(cursor, limit);
    if (page.nextCursor > this.#reader.cursor) {
      this.#reader = { cursor: page.nextCursor, movedAt: this.parts.clock.now() };
      this.#taken.notify();
    }
    return { ...this.describe(), ...page };
  }

  end(status: "stopped" | "completed", why?: Failure): void {
    if (!this.isLive) return;
    this.#status = status;
    this.#lastError = why ?? this.#lastError;
    this.#ended.abort();
    this.#arrived.notify();
  }

  async #run(): Promise<void> {
    const { clock } = this.parts;
    const { signal } = this.#ended;
    const backoff = new Backoff();
    while (this.isLive) {
      this.#status = "running";
      try {
        using renewal = this.#replayable ? deadline(clock, CONNECTION_LIFE_MS, signal) : null;
        await this.#collect(renewal?.signal ?? signal, backoff);
        if (!renewal?.signal.aborted) this.end("completed");
      } catch (error) {
        if (!this.isLive) return;
        this.#disconnected(error);
        await backoff.wait(clock, signal);
      }
    }
  }

  async #collect(signal: AbortSignal, backoff: Backoff): Promise<void> {
    const { feed, connection, clock } = this.parts;
    for await (const arrival of feed({ ...connection(), signal })) {
      if (!this.isLive) return;
      if (!this.#log.add(arrival)) continue;
      this.#lastError = undefined;
      backoff.reset();
      this.#arrived.notify();
      if (!this.#replayable || this.#log.latestCursor - this.#reader.cursor < MAX_EVENTS) continue;
      const patienceMs = Math.min(READER_PATIENCE_MS, this.#reader.movedAt + READER_PATIENCE_MS - clock.now());
      if (patienceMs > 0) await this.#taken.wait(patienceMs, signal);
    }
  }

  #disconnected(error: unknown): void {
    traceUnforeseen(error);
    [this.#status, this.#lastError] = ["reconnecting", toFailure(error)];
    this.#reconnects++;
    if (this.#replayable) return;
    this.#log.addGap();
    this.#arrived.notify();
  }
}
