import { Backoff } from "../core/backoff.ts";
import { type Clock, delay, systemClock } from "../core/clock.ts";
import { AttoError, type Failure, toFailure, traitsOf } from "../core/errors.ts";
import type { Context } from "./context.ts";
import { remark } from "./print.ts";

/** With the waits between them, about a minute and a half. */
export const MAX_ATTEMPTS = 8;
/** A server that asks for a longer wait than this is not waited for. */
const MAX_WAIT_MS = 60_000;

type Cause = { code: string; httpStatus?: number };

/** A connection fault, a 5xx, or a 429 that says when to come back. Any other answer would come again. */
function isTransient({ code, details = {} }: Failure): boolean {
  const cause = (details.cause ?? { code, httpStatus: details.httpStatus }) as Cause;
  if (details.problem) return false;
  if (cause.httpStatus === undefined) return traitsOf(cause).retry === "soon";
  return cause.httpStatus >= 500 || (cause.httpStatus === 429 && details.retryAfterMs !== undefined);
}

export type Retrying = { clock: Clock; signal: AbortSignal; say(line: string): void };

/** Retries until Ctrl+C or until the sandbox has `ended`. */
export function retrying<T>(context: Context, attempt: () => Promise<T>, ended: AbortSignal): Promise<T> {
  return withRetries(attempt, { clock: systemClock, signal: AbortSignal.any([context.signal, ended]), say: remark });
}

/** Only for what is safe to repeat. */
export async function withRetries<T>(attempt: () => Promise<T>, { clock, signal, say }: Retrying): Promise<T> {
  const backoff = new Backoff();
  for (let count = 1;; count++) {
    try {
      return await attempt();
    } catch (error) {
      const failure = toFailure(error);
      const waitMs = Math.max(backoff.delayMs, Number(failure.details?.retryAfterMs ?? 0));
      if (count === MAX_ATTEMPTS || signal.aborted || !isTransient(failure) || waitMs > MAX_WAIT_MS) throw error;
      const { code } = (failure.details?.cause ?? failure) as Cause;
      say(`Attempt ${count} of ${MAX_ATTEMPTS} failed (${code}). Trying again in ${Math.ceil(waitMs / 1000)} s.`);
      if (waitMs > backoff.delayMs) await delay(clock, waitMs - backoff.delayMs, signal);
    }
    await backoff.wait(clock, signal);
    if (signal.aborted) throw new AttoError("CANCELLED", "Cancelled.");
  }
}
