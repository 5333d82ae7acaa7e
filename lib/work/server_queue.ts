import { type Clock, delay, MINUTE_MS } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { Notifier } from "../core/notifier.ts";

/** Whose work it is, the most urgent first. Work ahead of time and automatic receiving are in the background. */
export const PRIORITIES = ["payment", "receive", "background"] as const;
export type Priority = (typeof PRIORITIES)[number];

/** A request stops waiting for the server to have room after this long. */
const PATIENCE_MS = MINUTE_MS;

/** How many requests may be open before one for a drafted block waits. It starts at what a small server has. */
const FIRST_WIDTH = 4;
const MAX_WIDTH = 8;
/** An answer this much slower than the usual one has queued at the server. */
const QUEUED_FACTOR = 1.25;

type Entry = { priority(): Priority; isDraft(): boolean; isOpen: boolean };

/**
 * The order in which searches ask the work server. A public one serves only so many, so none is sent while a more urgent
 * one is open, and one that is told `Retry-After` keeps its place until then. Requests for drafted blocks take only the
 * room that the server has shown it has, and outrank nobody.
 */
export class ServerQueue {
  readonly #clock: Clock;
  readonly #changes: Notifier;
  readonly #entries = new Set<Entry>();
  #width = FIRST_WIDTH;
  #usualMs?: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#changes = new Notifier(clock);
  }

  /** Call this when a search's priority has changed. */
  reorder(): void {
    this.#changes.notify();
  }

  async run<T>(
    ask: () => Promise<T>,
    priority: () => Priority,
    signal: AbortSignal,
    isDraft = () => false,
  ): Promise<T> {
    const entry = { priority, isDraft, isOpen: false };
    const giveUpAt = this.#clock.now() + PATIENCE_MS;
    this.#entries.add(entry);
    try {
      for (;;) {
        while (this.#mustWait(entry) && !signal.aborted) await this.#changes.wait(PATIENCE_MS, signal);
        signal.throwIfAborted();
        try {
          return await this.#ask(entry, ask);
        } catch (error) {
          const waitMs = error instanceof AttoError ? error.details?.retryAfterMs : undefined;
          if (typeof waitMs !== "number" || this.#clock.now() + waitMs > giveUpAt) throw error;
          await delay(this.#clock, waitMs, signal);
        }
      }
    } finally {
      this.#entries.delete(entry);
      this.reorder();
    }
  }

  async #ask<T>(entry: Entry, ask: () => Promise<T>): Promise<T> {
    const askedAt = this.#clock.elapsed();
    entry.isOpen = true;
    const wasFull = this.#open >= Math.floor(this.#width);
    try {
      const answer = await ask();
      const tookMs = this.#clock.elapsed() - askedAt;
      this.#usualMs ??= tookMs;
      if (wasFull && tookMs <= QUEUED_FACTOR * this.#usualMs) {
        this.#width = Math.min(MAX_WIDTH, this.#width + 0.5 / this.#width);
      } else if (wasFull && this.#width > FIRST_WIDTH) this.#width = Math.max(FIRST_WIDTH, this.#width - 1);
      this.#usualMs += (tookMs - this.#usualMs) / 16;
      return answer;
    } catch (error) {
      const isTooMany = error instanceof AttoError && error.details?.httpStatus === 429;
      if (isTooMany) this.#width = Math.max(1, this.#width / 2);
      throw error;
    } finally {
      entry.isOpen = false;
    }
  }

  get #open(): number {
    return [...this.#entries].filter(({ isOpen }) => isOpen).length;
  }

  #mustWait(entry: Entry): boolean {
    const rank = ({ priority }: Entry) => PRIORITIES.indexOf(priority());
    const entries = [...this.#entries];
    if (entries.some((other) => !other.isDraft() && rank(other) < rank(entry))) return true;
    const earlier = entries.slice(0, entries.indexOf(entry)).filter(({ isOpen }) => !isOpen);
    return entry.isDraft() && this.#open + earlier.length >= Math.floor(this.#width);
  }
}
