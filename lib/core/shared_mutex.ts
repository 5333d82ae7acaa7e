// One queue for each account, across all the sandboxes of a service. Without it, every agent that wants to pay keeps
// asking the vault and asks for the same proof of work, so the cost grows with the square of their number. Like
// `KeyedMutex`, it only saves effort: what keeps payments safe is the vault's transaction.

import { type Clock, delay, systemClock } from "./clock.ts";
import { KeyedMutex, type MutexGuard } from "./keyed_mutex.ts";

/** A sandbox that stays at the front for longer may have hung, so the next one goes ahead beside it. */
export const MAX_HOLD_MS = 5000;

/** One sandbox's use of the queues, which the vault's process keeps. It has at most one place in each. */
export type SharedQueue = {
  /** Resolves at the front of the queue, or on leaving it. True if others were ahead. */
  joinQueue(index: number): Promise<boolean>;
  leaveQueue(index: number): Promise<void> | void;
};

const queues = new KeyedMutex();

export function sharedQueue(clock: Clock = systemClock): SharedQueue & { leaveAll(): void } {
  const places = new Map<number, AbortController>();
  const leaveQueue = (index: number) => places.get(index)?.abort();
  return {
    async joinQueue(index) {
      leaveQueue(index);
      const place = new AbortController();
      places.set(index, place);
      place.signal.addEventListener("abort", () => places.delete(index));
      const guard = await queues.enter(index, place.signal);
      if (guard) delay(clock, MAX_HOLD_MS, place.signal).then(() => (place.abort(), guard.leave()));
      return guard?.hasWaited ?? true;
    },
    leaveQueue,
    leaveAll: () => places.forEach((place) => place.abort()),
  };
}

/** In a sandbox: the first of its own calls for an account then queues behind the other sandboxes. */
export class SharedMutex extends KeyedMutex {
  constructor(private readonly shared: SharedQueue) {
    super();
  }

  override async enter(index: number, signal: AbortSignal): Promise<MutexGuard | null> {
    const own = await super.enter(index, signal);
    if (!own) return null;
    // These calls fail only when the sandbox is ending, and its places are then given up for it.
    const leaveQueue = () => void Promise.try(this.shared.leaveQueue, index).catch(() => {});
    signal.addEventListener("abort", leaveQueue);
    const hasWaited = await this.shared.joinQueue(index).catch(() => true);
    signal.removeEventListener("abort", leaveQueue);
    return { index, hasWaited: hasWaited || own.hasWaited, leave: () => (leaveQueue(), own.leave()) };
  }
}
