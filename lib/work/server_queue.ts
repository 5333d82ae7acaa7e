import { type Clock, MINUTE_MS, pause } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { Notifier } from "../core/notifier.ts";

/** Whose work it is, the most urgent first. Work ahead of time and automatic receiving are in the background. */
export const PRIORITIES = ["payment", "receive", "background"] as const;
export type Priority = (typeof PRIORITIES)[number];

/** A request stops waiting for the server to have room after this long. */
const PATIENCE_MS = MINUTE_MS;

type Entry = { priority(): Priority };

/**
 * The order in which searches ask the work server. A public one serves only so many, so none is sent while a more urgent
 * one is open, and one that is told `Retry-After` keeps its place until then.
 */
export class ServerQueue {
  readonly #clock: Clock;
  readonly #changes: Notifier;
  readonly #entries = new Set<Entry>();

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#changes = new Notifier(clock);
  }

  /** Call this when a search's priority has changed. */
  reorder(): void {
    this.#changes.notify();
  }

  async run<T>(ask: () => Promise<T>, priority: () => Priority, signal: AbortSignal): Promise<T> {
    const entry = { priority };
    const giveUpAt = this.#clock.now() + PATIENCE_MS;
    this.#entries.add(entry);
    try {
      for (;;) {
        while (this.#isOutranked(entry) && !signal.aborted) await this.#changes.wait(PATIENCE_MS, signal);
        signal.throwIfAborted();
        try {
          return await ask();
        } catch (error) {
          const waitMs = error instanceof AttoError ? error.details?.retryAfterMs : undefined;
          if (typeof waitMs !== "number" || this.#clock.now() + waitMs > giveUpAt) throw error;
          await pause(this.#clock, waitMs, signal);
        }
      }
    } finally {
      this.#entries.delete(entry);
      this.reorder();
    }
  }

  #isOutranked(entry: Entry): boolean {
    const rank = ({ priority }: Entry) => PRIORITIES.indexOf(priority());
    return this.#entries.values().some((other) => rank(other) < rank(entry));
  }
}
