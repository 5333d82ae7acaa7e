import { systemClock } from "../core/clock.ts";

const POLL_INTERVAL_MS = 100;

/** Tells waiting streams that the ledger has grown. Blocks are numbered in the order of their commits. */
export type Changes = {
  /** The highest block number known here. Another process may be ahead. */
  latest(): number;
  /** The highest block number in the database. */
  refresh(): Promise<number>;
  announce(sequence: number): void;
  /** Resolves once there is a block above this number, or the signal aborts. */
  after(sequence: number, signal: AbortSignal): Promise<void>;
};

/** `readLatest` is given where other processes write too. It is polled only while something waits. */
export function trackChanges(latest: number, readLatest?: () => Promise<number>): Changes {
  const waiters = new Set<() => void>();
  let cancelPoll: (() => void) | undefined;

  const announce = (sequence: number) => {
    if (sequence <= latest) return;
    latest = sequence;
    for (const wake of [...waiters]) wake();
  };
  const refresh = async () => {
    if (readLatest) announce(await readLatest());
    return latest;
  };
  // Other processes live in real time, whatever the ledger's clock says.
  const schedulePoll = () => {
    if (!readLatest || waiters.size === 0) return;
    cancelPoll ??= systemClock.after(POLL_INTERVAL_MS, () => {
      cancelPoll = undefined;
      // A failed poll is made up for by the next.
      refresh().then(schedulePoll, schedulePoll);
    });
  };
  const after = (sequence: number, signal: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (latest > sequence || signal.aborted) return resolve();
      const wake = () => {
        waiters.delete(wake);
        signal.removeEventListener("abort", wake);
        if (waiters.size === 0) stopPolling();
        resolve();
      };
      waiters.add(wake);
      signal.addEventListener("abort", wake);
      schedulePoll();
    });
  const stopPolling = () => {
    cancelPoll?.();
    cancelPoll = undefined;
  };
  return { latest: () => latest, refresh, announce, after };
}
