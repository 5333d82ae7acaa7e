import { type Clock, pause } from "./clock.ts";

const FIRST_MS = 1000;
const LONGEST_MS = 30_000;

/** The wait before connecting again: 1 s, doubling to 30 s. */
export class Backoff {
  delayMs = FIRST_MS;

  reset(): void {
    this.delayMs = FIRST_MS;
  }

  async wait(clock: Clock, signal: AbortSignal): Promise<void> {
    const { delayMs } = this;
    this.delayMs = Math.min(delayMs * 2, LONGEST_MS);
    await pause(clock, delayMs, signal);
  }
}
