import type { Clock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";

export const MAX_CALLS_IN_FLIGHT = 256;
export const CALL_BURST = 2000;
export const CALLS_PER_SECOND = 100;

/** A generous limit on all calls together, which only a runaway client meets. */
export class Throttle {
  #inFlight = 0;
  #allowance = CALL_BURST;
  #countedAt: number;

  constructor(private readonly clock: Clock) {
    this.#countedAt = clock.now();
  }

  /** Holds a place until the result is disposed. */
  enter(): Disposable {
    const now = this.clock.now();
    const earned = Math.max(0, now - this.#countedAt) * CALLS_PER_SECOND / 1000;
    [this.#allowance, this.#countedAt] = [Math.min(CALL_BURST, this.#allowance + earned), now];
    if (this.#inFlight >= MAX_CALLS_IN_FLIGHT) throw tooMany(`${MAX_CALLS_IN_FLIGHT} calls at once`);
    if (this.#allowance < 1) throw tooMany(`${CALLS_PER_SECOND} calls a second`);
    this.#allowance--;
    this.#inFlight++;
    return { [Symbol.dispose]: () => void this.#inFlight-- };
  }
}

function tooMany(limit: string): AttoError {
  const message = `The limit is ${limit}. This call did nothing: wait for retryAfterMs, then repeat it.`;
  return new AttoError("RATE_LIMITED", message, { details: { retryAfterMs: 1000 } });
}
