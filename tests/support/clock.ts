import type { Clock } from "../../lib/core/clock.ts";

export const START = Date.UTC(2027, 0, 15);

/** Lets everything run that waits for neither time nor a socket. */
export const settle = () => new Promise((resolve) => setTimeout(resolve));

export async function isPending(promise: Promise<unknown>): Promise<boolean> {
  return await Promise.race([promise.then(() => false, () => false), settle().then(() => true)]);
}

/** A clock that moves only when told to. `advance` fires the timers that have come due, earliest first. */
export function fakeClock(now = START) {
  const timers = new Set<{ at: number; callback(): void }>();
  const clock: Clock = {
    now: () => now,
    elapsed: () => now,
    after(delayMs, callback) {
      const timer = { at: now + delayMs, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
  };
  const advance = async (ms: number) => {
    await settle();
    now += ms;
    for (const timer of [...timers].sort((a, b) => a.at - b.at)) {
      if (timer.at <= now && timers.delete(timer)) timer.callback();
    }
    await settle();
  };
  /** Jumps from each timer to the next until the promise settles. It suits only what waits for no socket. */
  const run = async <T>(promise: Promise<T>): Promise<T> => {
    while (await isPending(promise)) {
      if (timers.size > 0) await advance(Math.max(0, Math.min(...[...timers].map(({ at }) => at)) - now));
    }
    return await promise;
  };
  return { ...clock, advance, run, timers };
}
