import type { Hex } from "../protocol/hex.ts";
import type { Network } from "../protocol/network.ts";
import type { WorkOrder } from "../protocol/work.ts";

export type WorkMode = "auto" | "remote" | "local";

export type WorkSpeed = { hashesPerSecond: number; expectedSecondsPerBlock: number };

export type WorkBenchmark = {
  cpu: WorkSpeed & { threads: number };
  gpu?: WorkSpeed & { adapter: string; software: boolean };
  /** Why there is no `gpu`. */
  noGpu?: string;
};

/** This machine's processors. It is called through a message port, so arguments and results are plain data. */
export type LocalWork = {
  /** Verified work, or null when the search was cancelled. */
  find(id: string, order: WorkOrder, options: { background: boolean }): Promise<Hex | null>;
  /** Says whether this search is now in the background, or somebody waits for it. */
  setBackground(id: string, background: boolean): void;
  cancel(id: string): void;
  /** The mean duration of one foreground search. */
  expectedMs(order: WorkOrder): Promise<number>;
  benchmark(options: { threads?: number; durationMs?: number; network: Network }): Promise<WorkBenchmark>;
  close(): void;
};

/** The part of LocalWork that the sandbox sees through its port. */
export type LocalSearches = Pick<LocalWork, "find" | "expectedMs"> & {
  setBackground(id: string, background: boolean): void | Promise<void>;
  cancel(id: string): void | Promise<void>;
};
