import { delay, systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import type { Network } from "../protocol/network.ts";
import { expectedHashes } from "../protocol/work.ts";
import type { Adapter } from "./assignment.ts";
import { type Puzzle, toPuzzle } from "./puzzle.ts";
import type { Processor, SearchThread, StartThread } from "./search_thread.ts";
import type { WorkBenchmark } from "./types.ts";

const MAX_THREADS = 256;
const MAX_DURATION_MS = 60_000;
const MAX_START_MS = 15_000;
// Long enough for V8 to optimise the kernel, and for GPU batches to reach their size.
const WARM_UP_MS = 300;

export type BenchmarkPlan = { threads: number; durationMs: number; network: Network };

/** Times the CPU and then the GPU, each for `durationMs`, on threads that end afterwards. */
export async function runBenchmark(
  { threads, durationMs, network }: BenchmarkPlan,
  startThread: StartThread,
  signal: AbortSignal,
): Promise<WorkBenchmark> {
  requireWithin("The number of threads", threads, MAX_THREADS);
  requireWithin("The duration in milliseconds", durationMs, MAX_DURATION_MS);
  const timestamp = systemClock.now();
  const unsolvable = { ...toPuzzle({ network, timestamp, target: "00".repeat(32) }), threshold: 0n };
  const trial = { startThread, puzzle: unsolvable, durationMs, signal };
  const speed = ({ hashesPerSecond }: { hashesPerSecond: number }) => (
    { hashesPerSecond, expectedSecondsPerBlock: expectedHashes(network, timestamp) / hashesPerSecond }
  );
  const onCpu = await timeThreads({ ...trial, processor: "cpu", count: threads });
  if (!onCpu) throw new AttoError("WORK_FAILED", "The work threads stopped before they were timed. Try fewer threads.");
  let adapter: Adapter | undefined;
  const onGpu = await timeThreads({ ...trial, processor: "gpu", count: 1, onAdapter: (found) => adapter = found });
  const cpu = { threads, ...speed(onCpu) };
  return onGpu?.gpu ? { cpu, gpu: { ...onGpu.gpu, ...speed(onGpu) } } : { cpu, noGpu: whyNoGpu(adapter) };
}

function whyNoGpu(adapter?: Adapter): string {
  if (adapter) return `The adapter ${adapter.adapter} failed to run the shader, or hashed wrongly. Update its driver.`;
  const needs = Deno.build.os === "linux"
    ? "the card's Vulkan driver and libvulkan1. NVIDIA's driver also needs libegl1 and the other GL loaders, and " +
      "a container needs the driver's graphics capability."
    : "a current Metal, Direct3D 12 or Vulkan driver.";
  return `WebGPU found no adapter. If this computer has a graphics card, it needs ${needs}`;
}

function requireWithin(name: string, value: number, max: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= max) return;
  throw new AttoError("INVALID_INPUT", `${name} must be a whole number from 1 to ${max}.`);
}

type Trial = {
  startThread: StartThread;
  processor: Processor;
  count: number;
  puzzle: Puzzle;
  durationMs: number;
  signal: AbortSignal;
  onAdapter?(adapter?: Adapter): void;
};

/** The threads' joint speed, or nothing if any of them fails. */
export async function timeThreads(
  { startThread, processor, count, puzzle, durationMs, signal, onAdapter }: Trial,
): Promise<{ hashesPerSecond: number; gpu?: Adapter } | undefined> {
  if (signal.aborted) return undefined;
  const failure = new AbortController();
  const stopped = AbortSignal.any([signal, failure.signal]);
  let gpu: Adapter | undefined;
  const threads = Array.from({ length: count }, () => {
    const thread: SearchThread = startThread(processor, {
      ready(adapter) {
        gpu = adapter;
        onAdapter?.(adapter);
        thread.assign(puzzle);
      },
      found: () => failure.abort(),
      failed: () => failure.abort(),
    });
    return thread;
  });
  try {
    if (!await untilHashing(threads, stopped)) return undefined;
    await delay(systemClock, WARM_UP_MS, stopped);
    // A new assignment restarts each thread's stopwatch.
    for (const thread of threads) thread.assign({ ...puzzle });
    await delay(systemClock, durationMs, stopped);
    if (stopped.aborted) return undefined;
    return { hashesPerSecond: threads.reduce((sum, thread) => sum + thread.hashesPerSecond(), 0), gpu };
  } finally {
    for (const thread of threads) thread.end();
  }
}

async function untilHashing(threads: SearchThread[], stopped: AbortSignal): Promise<boolean> {
  const giveUpAt = systemClock.now() + MAX_START_MS;
  while (!stopped.aborted && systemClock.now() < giveUpAt) {
    if (threads.every((thread) => thread.hashesPerSecond() > 0)) return true;
    await delay(systemClock, 20, stopped);
  }
  return false;
}
