/** The lock on one account. `leave` passes it to the next caller. */
export type MutexGuard = { index: number; hasWaited: boolean; leave(): void };

/**
 * Calls that need the same account take turns, first come first served. This only saves them from all asking the
 * vault at once: what keeps payments safe, in this process and across others, is the vault's transaction.
 */
export class KeyedMutex {
  readonly #queues = new Map<number, Set<() => void>>();

  isTaken(index: number): boolean {
    return this.#queues.has(index);
  }

  /** Null if the signal aborts first. */
  enter(index: number, signal: AbortSignal): Promise<MutexGuard | null> {
    const queue = this.#queues.get(index);
    const guard = { index, hasWaited: queue !== undefined, leave: () => this.#passOn(index) };
    if (signal.aborted) return Promise.resolve(null);
    if (!queue) {
      this.#queues.set(index, new Set());
      return Promise.resolve(guard);
    }
    return new Promise((resolve) => {
      const admit = () => {
        signal.removeEventListener("abort", giveUp);
        resolve(guard);
      };
      const giveUp = () => {
        queue.delete(admit);
        resolve(null);
      };
      queue.add(admit);
      signal.addEventListener("abort", giveUp, { once: true });
    });
  }

  #passOn(index: number): void {
    const queue = this.#queues.get(index)!;
    const [next] = queue;
    if (!next) return void this.#queues.delete(index);
    queue.delete(next);
    next();
  }
}
