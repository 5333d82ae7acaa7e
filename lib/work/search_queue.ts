import { setImmediate } from "node:timers";
import { isDeepStrictEqual } from "node:util";
import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import { isValidWork, type WorkOrder } from "../protocol/work.ts";
import { randomNonce } from "./assignment.ts";
import { scanOnCpu } from "./cpu_kernel.ts";
import { isEasy, nonceToWork, type Puzzle, toPuzzle } from "./puzzle.ts";
import { type PoolOptions, ThreadPool } from "./thread_pool.ts";

export const MAX_SEARCHES = 256;

// About a quarter of a millisecond, after which the main thread attends to its other callers.
const NONCES_PER_SLICE = 4096;

type Search = { order: WorkOrder; puzzle: Puzzle; background: boolean; outcome: PromiseWithResolvers<Hex | null> };

/**
 * Searches in the order they came, awaited ones first. Each nonce is as likely as the next, so a search that is
 * put aside loses nothing.
 */
export class SearchQueue {
  readonly #searches = new Map<string, Search>();
  readonly #pool: ThreadPool;
  #turnPending = false;

  constructor(machine: Omit<PoolOptions, "offer" | "giveUp">) {
    this.#pool = new ThreadPool({
      ...machine,
      offer: (puzzle, nonce) => this.#offer(puzzle, nonce),
      giveUp: (puzzle) => this.#giveUp(puzzle),
    });
  }

  add(id: string, order: WorkOrder, background: boolean): Promise<Hex | null> {
    if (this.#searches.has(id)) throw new AttoError("WORK_FAILED", "A search with this ID is already running.");
    if (this.#searches.size >= MAX_SEARCHES) {
      throw new AttoError("WORK_FAILED", `${MAX_SEARCHES} searches for proof of work are waiting. Try again later.`);
    }
    const outcome = Promise.withResolvers<Hex | null>();
    this.#searches.set(id, { order, puzzle: toPuzzle(order), background, outcome });
    this.#schedule();
    return outcome.promise;
  }

  setBackground(id: string, background: boolean): void {
    const search = this.#searches.get(id);
    if (search) search.background = background;
    this.#schedule();
  }

  cancel(id: string): void {
    this.#searches.get(id)?.outcome.resolve(null);
    this.#searches.delete(id);
    this.#schedule();
  }

  hashesPerSecond(): number {
    return this.#pool.hashesPerSecond();
  }

  close(): void {
    for (const { outcome } of this.#searches.values()) outcome.resolve(null);
    this.#searches.clear();
    this.#pool.endThreads();
  }

  #next({ easy }: { easy: boolean }): Search | undefined {
    const searches = [...this.#searches.values()].filter(({ puzzle }) => isEasy(puzzle) === easy);
    return searches.find(({ background }) => !background) ?? searches[0];
  }

  #schedule(): void {
    const hard = this.#next({ easy: false });
    if (hard) this.#pool.solve(hard.puzzle, hard);
    else this.#pool.rest();
    if (this.#turnPending || !this.#next({ easy: true })) return;
    this.#turnPending = true;
    setImmediate(() => this.#searchSlice());
  }

  #searchSlice(): void {
    this.#turnPending = false;
    const puzzle = this.#next({ easy: true })?.puzzle;
    if (!puzzle) return;
    try {
      const nonce = scanOnCpu(puzzle, randomNonce(), NONCES_PER_SLICE);
      if (nonce === null) this.#schedule();
      else if (!this.#offer(puzzle, nonce)) this.#giveUp(puzzle);
    } catch (cause) {
      this.#giveUp(puzzle, cause);
    }
  }

  #offer(puzzle: Puzzle, nonce: bigint): boolean {
    const work = nonceToWork(nonce);
    // Several sandboxes may have asked for the same work.
    for (const [id, search] of this.#searches) {
      if (!isDeepStrictEqual(search.puzzle, puzzle)) continue;
      if (!isValidWork(search.order, work)) return false;
      search.outcome.resolve(work);
      this.#searches.delete(id);
    }
    this.#schedule();
    return true;
  }

  #giveUp(puzzle: Puzzle, cause?: unknown): void {
    for (const [id, search] of this.#searches) {
      if (search.puzzle !== puzzle) continue;
      const advice = "Try again, or use a work server: `atto-mcp wallet configure --work remote`.";
      search.outcome.reject(new AttoError("WORK_FAILED", `This computer failed to find work. ${advice}`, { cause }));
      this.#searches.delete(id);
    }
    this.#schedule();
  }
}
