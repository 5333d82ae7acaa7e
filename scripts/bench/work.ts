// Proof of work: our kernels beside other libraries, in one run. Run: deno run -A scripts/bench/work.ts
import { delay, systemClock } from "../../lib/core/clock.ts";
import { timeThreads } from "../../lib/work/benchmark.ts";
import { scanOnCpu } from "../../lib/work/cpu_kernel.ts";
import { createLocalWork } from "../../lib/work/local_work.ts";
import type { Puzzle } from "../../lib/work/puzzle.ts";
import { type Processor, type SearchThread, startThread } from "../../lib/work/search_thread.ts";
import { hashWasmBurst, officialBurst } from "./work_rivals.ts";

const PASSES = 7;
const UNSOLVABLE: Puzzle = { words: [1n, 2n, 3n, 4n], threshold: 0n };

export type WorkFigure = { name: string; value: number; unit: string; target?: string };

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const speed = (name: string, hashesPerSecond: number) => ({ name, value: hashesPerSecond / 1e6, unit: "M hashes/s" });
const ratio = (name: string, value: number, least: number) => ({ name, value, unit: "x", target: `at least ${least}` });

/** The contenders take turns, so that a busy moment costs them all alike. */
async function medianSpeeds(contenders: (() => number | Promise<number>)[]): Promise<number[]> {
  const speeds = contenders.map((): number[] => []);
  for (let pass = 0; pass < PASSES; pass++) {
    for (const [index, burst] of contenders.entries()) {
      const startedAt = performance.now();
      speeds[index]!.push(1000 * await burst() / (performance.now() - startedAt));
    }
  }
  return speeds.map(median);
}

async function oneCore(): Promise<WorkFigure[]> {
  const ourBurst = () => Number(scanOnCpu(UNSOLVABLE, 0n, 2_000_000) ?? 2_000_000);
  const [ours = 0, hashWasm = 0, official = 0] = await medianSpeeds([ourBurst, await hashWasmBurst(), officialBurst()]);
  return [
    speed("Our CPU kernel, one core", ours),
    speed("hash-wasm", hashWasm),
    speed("@attocash/commons-worker", official),
    ratio("Ours to hash-wasm", ours / hashWasm, 8),
    ratio("Ours to @attocash/commons-worker", ours / official, 100),
  ];
}

function onThreads(processor: Processor, count: number) {
  const { signal } = new AbortController();
  return timeThreads({ startThread, processor, count, puzzle: UNSOLVABLE, durationMs: 1500, signal });
}

async function twoCores(): Promise<WorkFigure[]> {
  const one = (await onThreads("cpu", 1))!.hashesPerSecond;
  const two = (await onThreads("cpu", 2))!.hashesPerSecond;
  return [speed("One thread", one), speed("Two threads", two), ratio("Two threads to one", two / one, 1.8)];
}

/** The longest a busy thread takes to drop its search and answer a trivial one, which bounds the time to stop. */
async function stopping(processor: Processor): Promise<WorkFigure> {
  let event = Promise.withResolvers<unknown>();
  const thread: SearchThread = startThread(processor, {
    ready: () => event.resolve(null),
    found: () => event.resolve(null),
    failed: () => event.reject(new Error(`The ${processor} thread failed.`)),
  });
  await event.promise;
  const delaysMs = [];
  for (let pass = 0; pass <= PASSES; pass++) {
    event = Promise.withResolvers();
    thread.assign(UNSOLVABLE);
    await delay(systemClock, 200);
    const startedAt = performance.now();
    thread.assign({ ...UNSOLVABLE, threshold: 2n ** 58n });
    await event.promise;
    // The first pass compiles the kernel.
    if (pass > 0) delaysMs.push(performance.now() - startedAt);
  }
  thread.end();
  const name = `Stopping and answering anew, ${processor.toUpperCase()}, slowest`;
  return { name, value: Math.max(...delaysMs), unit: "ms", ...processor === "cpu" && { target: "at most 50" } };
}

async function easyWork(): Promise<WorkFigure> {
  const local = createLocalWork();
  const order = { network: "LOCAL", timestamp: Date.now(), target: "AB".repeat(32) } as const;
  const startedAt = performance.now();
  for (let count = 0; count < 300; count++) await local.find("easy", order, { background: false });
  local.close();
  return { name: "LOCAL work, mean", value: (performance.now() - startedAt) / 300, unit: "ms" };
}

async function gpu(): Promise<WorkFigure[]> {
  const timed = await onThreads("gpu", 1);
  if (!timed) return [];
  return [speed(`Our GPU kernel on ${timed.gpu?.adapter}`, timed.hashesPerSecond), await stopping("gpu")];
}

/** Prints the figures and returns them. */
export async function benchWork(): Promise<WorkFigure[]> {
  const figures = [...await oneCore(), ...await twoCores(), await stopping("cpu"), await easyWork(), ...await gpu()];
  for (const { name, value, unit, target } of figures) {
    console.log(`${name.padEnd(56)} ${value.toFixed(2).padStart(8)} ${unit}${target ? ` (target: ${target})` : ""}`);
  }
  if (Object.keys(await import("@attocash/commons-worker-web")).length === 0) {
    console.log("@attocash/commons-worker-web cannot be timed: the installed package exports nothing.");
  }
  return figures;
}

if (import.meta.main) await benchWork();
