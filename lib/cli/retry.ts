import { Backoff } from "../core/backoff.ts";
import type { Clock } from "../core/clock.ts";
import { AttoError, type Failure, toFailure, traitsOf } from "../core/errors.ts";

/** With the waits between them, about a minute and a half. */
export const MAX_ATTEMPTS = 8;

type Cause = { code: string; httpStatus?: number };

/** A connection fault or a 5xx. A 4xx is an answer, and would come again. */
export function isPassing({ code, details }: Failure): boolean {
  const cause = (details?.cause ?? { code, httpStatus: details?.httpStatus }) as Cause;
  return cause.httpStatus === undefined ? traitsOf(cause).retry === "soon" : cause.httpStatus >= 500;
}

export type Retrying = { clock: Clock; signal: AbortSignal; say(line: string): void };

/** Only for what is safe to repeat. */
export async function withRetries<T>(attempt: () => Promise<T>, { clock, signal, say }: Retrying): Promise<T> {
  const backoff = new Backoff();
  for (let count = 1;; count++) {
    try {
      return await attempt();
    } catch (error) {
      const failure = toFailure(error);
      if (count === MAX_ATTEMPTS || signal.aborted || !isPassing(failure)) throw error;
      const { code } = (failure.details?.cause ?? failure) as Cause;
      say(`Attempt ${count} of ${MAX_ATTEMPTS} failed (${code}). Trying again in ${backoff.delayMs / 1000} s.`);
    }
    await backoff.wait(clock, signal);
    if (signal.aborted) throw new AttoError("CANCELLED", "Cancelled.");
  }
}
