import type { Clock } from "../core/clock.ts";
import type { Adapter } from "./assignment.ts";
import type { Puzzle } from "./puzzle.ts";
import type { Processor, SearchThread, StartThread } from "./search_thread.ts";

export const IDLE_MS = 30_000;

/** The guess for one core until a thread has been timed. */
export const ASSUMED_CORE_HASHES_PER_SECOND = 12e6;

export type PoolOptions = {
  cores: number;
  clock: Clock;
  startThread: StartThread;
  /** Returns whether the nonce really solves the puzzle. */
  offer(puzzle: Puzzle, nonce: bigint): boolean;
  /** A CPU thread failed or hashed wrongly, so the puzzle will not be solved. */
  giveUp(puzzle: Puzzle): void;
};

type Member = { thread: SearchThread; ready: boolean };

/** Puts the CPU's cores and the GPU to work on one puzzle at a time. */
export class ThreadPool {
  readonly #options: PoolOptions;
  #task?: { puzzle: Puzzle; background: boolean };
  #cpus: Member[] = [];
  #gpu?: Member;
  #gpuUnusable = false;
  #coreHashesPerSecond = ASSUMED_CORE_HASHES_PER_SECOND;
  #gpuHashesPerSecond = 0;
  #cancelIdleTimer?: () => void;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  solve(puzzle: Puzzle, { background }: { background: boolean }): void {
    this.#cancelIdleTimer?.();
    this.#cancelIdleTimer = undefined;
    this.#task = { puzzle, background };
    this.#deploy();
  }

  rest(): void {
    if (!this.#task) return;
    this.#task = undefined;
    for (const { thread } of this.#members()) thread.rest();
    this.#cancelIdleTimer = this.#options.clock.after(IDLE_MS, () => this.endThreads());
  }

  endThreads(): void {
    this.#cancelIdleTimer?.();
    this.#noteSpeeds();
    for (const { thread } of this.#members()) thread.end();
    this.#task = this.#gpu = undefined;
    this.#cpus = [];
  }

  /** With every core and the GPU at work. */
  hashesPerSecond(): number {
    this.#noteSpeeds();
    return this.#coreHashesPerSecond * this.#options.cores + this.#gpuHashesPerSecond;
  }

  #members(): Member[] {
    return this.#gpu ? [...this.#cpus, this.#gpu] : this.#cpus;
  }

  #noteSpeeds(): void {
    const speeds = this.#cpus.map(({ thread }) => thread.hashesPerSecond()).filter((speed) => speed > 0);
    if (speeds.length > 0) this.#coreHashesPerSecond = speeds.reduce((sum, speed) => sum + speed) / speeds.length;
    this.#gpuHashesPerSecond = this.#gpu?.thread.hashesPerSecond() || this.#gpuHashesPerSecond;
  }

  #deploy(): void {
    if (!this.#task) return;
    const { puzzle, background } = this.#task;
    const { cores } = this.#options;
    const backgroundCores = this.#gpu?.ready ? 0 : Math.max(1, Math.floor(cores / 2));
    const wantedCores = background ? backgroundCores : cores;
    while (this.#cpus.length < wantedCores) this.#cpus.push(this.#start("cpu"));
    if (!this.#gpuUnusable) this.#gpu ??= this.#start("gpu");
    if (this.#gpu?.ready) this.#gpu.thread.assign(puzzle);
    this.#cpus.forEach(({ thread, ready }, index) => {
      if (index >= wantedCores) thread.rest();
      else if (ready) thread.assign(puzzle, { halfTime: background && cores === 1 });
    });
  }

  #start(processor: Processor): Member {
    const thread = this.#options.startThread(processor, {
      ready: (gpu?: Adapter) => {
        // A software adapter only takes cores from the CPU kernel.
        if (gpu?.software) return this.#dismiss(member);
        member.ready = true;
        this.#deploy();
      },
      found: (puzzle, nonce) => {
        if (!this.#options.offer(puzzle, nonce)) this.#dismiss(member);
      },
      failed: () => this.#dismiss(member),
    });
    const member = { thread, ready: false };
    return member;
  }

  #dismiss(member: Member): void {
    member.thread.end();
    if (member === this.#gpu) {
      this.#gpu = undefined;
      this.#gpuUnusable = true;
      this.#gpuHashesPerSecond = 0;
      this.#deploy();
    } else {
      this.#cpus = this.#cpus.filter((cpu) => cpu !== member);
      if (this.#task) this.#options.giveUp(this.#task.puzzle);
    }
  }
}
