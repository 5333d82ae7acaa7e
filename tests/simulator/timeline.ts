import { setImmediate } from "node:timers";
import type { Clock } from "../../lib/core/clock.ts";

type Timer = { dueMs: number; callback(): void };

/** Virtual time. It moves only when nothing else can, so the order of events depends on the seed alone. */
export class Timeline implements Clock {
  /** What timers count. It never jumps. */
  elapsedMs = 0;
  readonly #timers = new Set<Timer>();

  /** `originMs` is the true date when nothing had elapsed. Moving it is a night with the lid closed. */
  constructor(public originMs: number) {}

  now(): number {
    return this.originMs + this.elapsedMs;
  }

  elapsed(): number {
    return this.elapsedMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { dueMs: this.elapsedMs + Math.ceil(delayMs), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Fires timers in order until `isOver`. False if everything came to wait for nothing. */
  async run(isOver: () => boolean): Promise<boolean> {
    for (;;) {
      await new Promise((resolve) => setImmediate(resolve));
      if (isOver()) return true;
      let first: Timer | undefined;
      for (const timer of this.#timers) if (timer.dueMs < (first?.dueMs ?? Infinity)) first = timer;
      if (!first) return false;
      this.#timers.delete(first);
      this.elapsedMs = Math.max(this.elapsedMs, first.dueMs);
      first.callback();
    }
  }
}
