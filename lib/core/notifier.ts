import { type Clock, deadline, untilAborted } from "./clock.ts";

/** Wakes whoever waits for something to happen in this process. */
export class Notifier {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  #version = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Read this before checking for a change, and pass it to `wait`, so that a `notify` in between is not missed. */
  get version(): number {
    return this.#version;
  }

  notify(): void {
    this.#version++;
    for (const wake of [...this.#waiting]) wake();
  }

  /** Resolves at the next `notify`, after the delay, or when the signal aborts. */
  async wait(delayMs: number, signal: AbortSignal, version = this.#version): Promise<void> {
    if (version !== this.#version || signal.aborted) return;
    using limit = deadline(this.#clock, delayMs, signal);
    this.#waiting.add(limit.abort);
    await untilAborted(limit.signal);
    this.#waiting.delete(limit.abort);
  }
}
