import { type Clock, systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { expectedHashes, type WorkOrder } from "../protocol/work.ts";
import { runBenchmark } from "./benchmark.ts";
import { isEasy, toPuzzle } from "./puzzle.ts";
import { SearchQueue } from "./search_queue.ts";
import { type StartThread, startThread } from "./search_thread.ts";
import { ASSUMED_CORE_HASHES_PER_SECOND } from "./thread_pool.ts";
import type { LocalWork, WorkBenchmark } from "./types.ts";

// Each thread costs several MiB.
const MAX_CORES = 32;
const BENCHMARK_MS = 1000;

export type Machine = { cores: number; clock: Clock; startThread: StartThread };

/**
 * Proof of work on this machine. It starts Workers, so it belongs in the main thread, and nothing starts before the
 * first search. Close it, or idle threads hold the process open for a while. Tests pass a machine of their own.
 */
export function createLocalWork(overrides: Partial<Machine> = {}): LocalWork {
  const cores = Math.min(navigator.hardwareConcurrency, MAX_CORES);
  const machine: Machine = { cores, clock: systemClock, startThread, ...overrides };
  const queue = new SearchQueue(machine);
  const closing = new AbortController();
  let benchmark: { plan: string; result: Promise<WorkBenchmark> } | undefined;

  return {
    find: async (id, order, { background }) => closing.signal.aborted ? null : await queue.add(id, order, background),
    setBackground: (id, background) => queue.setBackground(id, background),
    cancel: (id) => queue.cancel(id),
    expectedMs: (order) => Promise.try(expectedMs, order, queue),
    async benchmark({ threads = machine.cores, durationMs = BENCHMARK_MS, network }) {
      const plan = JSON.stringify([threads, durationMs, network]);
      benchmark ??= {
        plan,
        result: runBenchmark({ threads, durationMs, network }, machine.startThread, closing.signal)
          .finally(() => benchmark = undefined),
      };
      if (benchmark.plan !== plan) throw new AttoError("WORK_FAILED", "Another benchmark is running. Try again soon.");
      return await benchmark.result;
    },
    close() {
      closing.abort();
      queue.close();
    },
  };
}

function expectedMs(order: WorkOrder, queue: SearchQueue): number {
  const hashesPerSecond = isEasy(toPuzzle(order)) ? ASSUMED_CORE_HASHES_PER_SECOND : queue.hashesPerSecond();
  return 1000 * expectedHashes(order.network, order.timestamp) / hashesPerSecond;
}
