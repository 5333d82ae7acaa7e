/** Time, as a dependency, so that tests and the simulator can own it. */
export type Clock = {
  now(): number;
  /** Milliseconds since some fixed start. Setting the clock does not move it, but it may stand still during sleep. */
  elapsed(): number;
  /** Calls back once after the delay. The returned function cancels that. */
  after(delayMs: number, callback: () => void): () => void;
};

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

/** Both of a clock's readings at one moment. */
export type Moment = { now: number; elapsed: number };

/** The two readings drift apart by far less than this in the minutes for which a moment is kept. */
const JUMP_MS = 2000;

export function momentOf(clock: Clock): Moment {
  return { now: clock.now(), elapsed: clock.elapsed() };
}

/** Whether the clock has been set, or the machine has slept, since that moment. */
export function hasJumped(clock: Clock, since: Moment): boolean {
  return Math.abs((clock.now() - since.now) - (clock.elapsed() - since.elapsed)) > JUMP_MS;
}

/** Resolves after the delay, or as soon as the signal aborts. It never rejects: check the signal afterwards. */
export function delay(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = () => {
      cancel();
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = clock.after(delayMs, finish);
    signal?.addEventListener("abort", finish);
  });
}

export function untilAborted(signal: AbortSignal): Promise<unknown> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener("abort", resolve));
}

/** Made once: the default reason captures a stack trace, and every call ends several deadlines. */
const OVER = new DOMException("The time is up", "AbortError");

export type Deadline = Disposable & { signal: AbortSignal; abort(): void };

/**
 * A signal that aborts after the delay, with its parent, or when it goes out of scope.
 *
 * @example
 * using limit = deadline(clock, 10_000, signal);
 * await fetch(url, { signal: limit.signal });
 */
export function deadline(clock: Clock, delayMs: number, parent?: AbortSignal): Deadline {
  const controller = new AbortController();
  const abort = () => {
    cancel();
    parent?.removeEventListener("abort", abort);
    controller.abort(OVER);
  };
  const cancel = clock.after(delayMs, abort);
  if (parent?.aborted) abort();
  else parent?.addEventListener("abort", abort);
  return { signal: controller.signal, abort, [Symbol.dispose]: abort };
}
