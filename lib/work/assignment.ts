// What the main thread and a search thread say to each other. Threads import this, so it must stay light.
import type { Puzzle } from "./puzzle.ts";

/** Two counters in shared memory, since a thread that is hashing reads no messages. */
export type Counters = Int32Array<SharedArrayBuffer>;

/** The ticket of the assignment that is wanted now. Any other must stop. */
export const TICKET = 0;
/** The thread's speed on its latest assignment, in thousands of hashes a second. */
export const KILOHASHES_PER_SECOND = 1;

export type Assignment = { counters: Counters; ticket: number; puzzle: Puzzle; halfTime: boolean };

export type Adapter = { adapter: string; software: boolean };

export type ThreadReport =
  | { kind: "ready"; gpu?: Adapter }
  | { kind: "found"; ticket: number; nonce: bigint }
  | { kind: "failed" }
  | { kind: "closing" };

export function isWanted({ counters, ticket }: Assignment): boolean {
  return Atomics.load(counters, TICKET) === ticket;
}

/** Returns a function to call with the number of hashes in each finished batch. */
export function startSpeedometer(assignment: Assignment): (hashes: number) => void {
  const startedAt = performance.now();
  let total = 0;
  return (hashes) => {
    total += hashes;
    if (!isWanted(assignment)) return;
    Atomics.store(assignment.counters, KILOHASHES_PER_SECOND, total / (performance.now() - startedAt));
  };
}

/** A random start keeps threads, processes and resumed searches off each other's nonces. It leaves room to count. */
export function randomNonce(): bigint {
  return crypto.getRandomValues(new BigUint64Array(1))[0]! >> 1n;
}

type ThreadScope = {
  postMessage(report: ThreadReport): void;
  onmessage: (event: MessageEvent<Assignment | "end">) => void;
};

export function report(message: ThreadReport): void {
  (self as unknown as ThreadScope).postMessage(message);
}

/** Handles assignments one after another, and closes the thread when told to end. Call it before any await. */
export function serve(handle: (assignment: Assignment) => void | Promise<void>, starting?: Promise<unknown>): void {
  const fail = () => report({ kind: "failed" });
  const close = () => {
    report({ kind: "closing" });
    self.close();
  };
  let done = Promise.resolve(starting).catch(fail);
  (self as unknown as ThreadScope).onmessage = ({ data }) => {
    done = done.then(() => data === "end" ? close() : handle(data)).catch(fail);
  };
}
