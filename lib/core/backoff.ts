import { type Clock, delay } from "./clock.ts";

const FIRST_MS = 1000;
const LONGEST_MS = 30_000;
/** A stream that lasted this long was accepted, so its end is a gateway's idle limit and not a refusal. */
export const ACCEPTED_AFTER_MS = 900;
const TICK_MS = 500;
const SLEPT_MS = 2500;

/** The wait before trying again: 1 s, doubling to 30 s unless another limit is given. */
export class Backoff {
  delayMs = FIRST_MS;

  constructor(private readonly longestMs = LONGEST_MS) {}

  reset(): void {
    this.delayMs = FIRST_MS;
  }

  async wait(clock: Clock, signal: AbortSignal): Promise<void> {
    const { delayMs } = this;
    this.delayMs = Math.min(delayMs * 2, this.longestMs);
    await delay(clock, delayMs, signal);
  }
}

/**
 * Resolves when the computer wakes from sleep, or when the signal aborts. Connections die in a sleep without a word,
 * and timers stand still, so the only sign of it is that the date has jumped.
 */
export async function untilWake(clock: Clock, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const before = clock.now();
    await delay(clock, TICK_MS, signal);
    if (Math.abs(clock.now() - before) > SLEPT_MS) return;
  }
}
