import {
  type Adapter,
  type Assignment,
  type Counters,
  KILOHASHES_PER_SECOND,
  type ThreadReport,
  TICKET,
} from "./assignment.ts";
import type { Puzzle } from "./puzzle.ts";

// Deno unloads the GPU's driver after the thread has closed, with no event to wait for. A timer holds off the exit.
const DRIVER_UNLOAD_MS = 200;

export type Processor = "cpu" | "gpu";

/** The main thread's handle on a Worker that hashes. */
export type SearchThread = {
  /** Takes the place of the thread's present puzzle, unless that is the same. Call it only once the thread is ready. */
  assign(puzzle: Puzzle, options?: { halfTime: boolean }): void;
  rest(): void;
  /** The speed on the latest puzzle, or 0 before any. */
  hashesPerSecond(): number;
  end(): void;
};

export type ThreadEvents = {
  ready(gpu?: Adapter): void;
  /** Unverified. */
  found(puzzle: Puzzle, nonce: bigint): void;
  /** The thread has ended: it could not start, there is no GPU, or the GPU was lost. */
  failed(): void;
};

export type StartThread = (processor: Processor, events: ThreadEvents) => SearchThread;

export const startThread: StartThread = (processor, events) => {
  const entry = processor === "cpu"
    ? new URL("./cpu_worker.ts", import.meta.url)
    : new URL("./gpu_worker.ts", import.meta.url);
  // Mesa looks for a Wayland display, and without a desktop prints errors unless it is given a whole path to try.
  const isHeadless = Deno.build.os === "linux" && !Deno.env.has("XDG_RUNTIME_DIR");
  if (processor === "gpu" && isHeadless) Deno.env.set("WAYLAND_DISPLAY", "/dev/null");
  const worker = new Worker(entry, { type: "module", deno: { permissions: "none" } });
  const counters: Counters = new Int32Array(new SharedArrayBuffer(8));
  let current: Assignment | undefined;
  let ended = false;

  function rest(): void {
    current = undefined;
    Atomics.add(counters, TICKET, 1);
  }

  // Not terminate(): a process that exits while a thread is still inside the GPU's driver can crash.
  function end(): void {
    if (ended) return;
    ended = true;
    rest();
    worker.postMessage("end");
  }

  function handle(report: ThreadReport): void {
    if (report.kind === "closing" && processor === "gpu") setTimeout(() => {}, DRIVER_UNLOAD_MS);
    if (ended || report.kind === "closing") return;
    if (report.kind === "ready") return events.ready(report.gpu);
    if (report.kind === "failed") {
      end();
      return events.failed();
    }
    if (report.ticket !== current?.ticket) return;
    const { puzzle } = current;
    rest();
    events.found(puzzle, report.nonce);
  }

  worker.onmessage = ({ data }) => handle(data);
  worker.onerror = (event) => {
    event.preventDefault();
    handle({ kind: "failed" });
    worker.terminate();
  };

  return {
    assign(puzzle, { halfTime } = { halfTime: false }) {
      if (current?.puzzle === puzzle && current.halfTime === halfTime) return;
      rest();
      current = { counters, ticket: Atomics.load(counters, TICKET), puzzle, halfTime };
      worker.postMessage(current);
    },
    rest,
    hashesPerSecond: () => Atomics.load(counters, KILOHASHES_PER_SECOND) * 1000,
    end,
  };
};
