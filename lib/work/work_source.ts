import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import type { WorkOrder } from "../protocol/work.ts";
import { isEasy, toPuzzle } from "./puzzle.ts";
import { PRIORITIES, type Priority, ServerQueue } from "./server_queue.ts";
import { WorkRace, type WorkSuppliers } from "./work_race.ts";

export const MAX_RUNNING_PREPARATIONS = 4;
const MAX_QUEUED_PREPARATIONS = 100;
const MAX_REMEMBERED_ACCOUNTS = 256;

export type WorkSourceOptions = WorkSuppliers & {
  save(publicKey: Hex, order: WorkOrder, work: Hex): Promise<void>;
};

export type WorkSource = {
  /** Verified and saved work. If the signal aborts first it throws WORK_TIMEOUT, and the search goes on in the background. */
  obtain(publicKey: Hex, order: WorkOrder, signal: AbortSignal, priority?: Priority): Promise<Hex>;
  /** Looks for work in the background and saves it. It never fails. */
  prepare(publicKey: Hex, order: WorkOrder): void;
  /**
   * Looks for the work of a block that follows unsigned ones, until the signal aborts. It is saved only once `obtain` or
   * `prepare` asks for it, because an account has room for one.
   */
  draft(publicKey: Hex, order: WorkOrder, priority: Priority, signal: AbortSignal): void;
  /** False where `draft` does nothing, because searching for several at once would gain nothing. */
  isWorthDrafting(order: WorkOrder): boolean;
  close(): void;
};

type Search = {
  key: string;
  publicKey: Hex;
  race: WorkRace;
  saved: Promise<Hex>;
  /** The priority of each caller that is waiting. */
  waiters: Priority[];
  outdated: boolean;
  /** Present until the account has reached this search's target. */
  draft?: { priority: Priority; reached(): void };
};

/**
 * Where a wallet gets proof of work: one search for each account, target and threshold, shared by all who ask.
 *
 * @example
 * const work = await source.obtain(publicKey, { network, timestamp, target: headHash }, signal);
 */
export function createWorkSource(options: WorkSourceOptions): WorkSource {
  const searches = new Searches(options);
  return {
    obtain: (publicKey, order, signal, priority = "payment") => searches.obtain(publicKey, order, signal, priority),
    prepare: (publicKey, order) => searches.prepare(publicKey, order),
    draft: (publicKey, order, priority, signal) => searches.draft(publicKey, order, priority, signal),
    isWorthDrafting: (order) => searches.isWorthDrafting(order),
    close: () => searches.close(),
  };
}

class Searches {
  readonly #options: WorkSourceOptions;
  readonly #serverQueue: ServerQueue;
  readonly #byKey = new Map<string, Search>();
  readonly #queued = new Set<Search>();
  readonly #preparing = new Set<Search>();
  // Each account's last answer, for a caller who looked at the saved work just before it was saved.
  readonly #found = new Map<Hex, { key: string; work: Hex; saved: boolean }>();
  #searchCount = 0;
  #closed = false;

  constructor(options: WorkSourceOptions) {
    this.#options = options;
    this.#serverQueue = new ServerQueue(options.clock);
  }

  async obtain(publicKey: Hex, order: WorkOrder, signal: AbortSignal, priority: Priority): Promise<Hex> {
    if (this.#closed) throw closedError();
    const key = this.#makeCurrent(publicKey, order);
    const found = this.#found.get(publicKey);
    if (found?.key === key && !this.#byKey.has(key)) return await this.#save(publicKey, order, key, found.work);
    const search = this.#byKey.get(key) ?? this.#create(publicKey, order, key);
    this.#queued.delete(search);
    search.waiters.push(priority);
    this.#serverQueue.reorder();
    search.race.run({ background: priority === "background" });
    try {
      return await unlessAborted(search.saved, signal) ?? timedOut(await search.race.expectedMs());
    } finally {
      search.waiters.splice(search.waiters.indexOf(priority), 1);
      search.race.setBackground(priorityOf(search) === "background");
      this.#serverQueue.reorder();
      this.#dropIfUnwanted(search);
    }
  }

  prepare(publicKey: Hex, order: WorkOrder): void {
    if (this.#closed) return;
    try {
      const key = this.#makeCurrent(publicKey, order);
      const found = this.#found.get(publicKey);
      if (this.#byKey.has(key) || (found?.key === key && found.saved)) return;
      if (this.#queued.size < MAX_QUEUED_PREPARATIONS) this.#queued.add(this.#create(publicKey, order, key));
      this.#startQueued();
    } catch {
      // Whoever needs this work will meet the same error in obtain.
    }
  }

  draft(publicKey: Hex, order: WorkOrder, priority: Priority, signal: AbortSignal): void {
    if (this.#closed) return;
    try {
      if (!this.isWorthDrafting(order)) return;
      const key = keyOf(publicKey, order);
      if (this.#byKey.has(key) || this.#found.get(publicKey)?.key === key) return;
      const { promise, resolve: reached } = Promise.withResolvers<void>();
      const search = this.#create(publicKey, order, key, promise);
      search.draft = { priority, reached };
      signal.addEventListener("abort", () => {
        search.outdated ||= !!search.draft;
        this.#dropIfUnwanted(search);
      });
      search.race.run({ background: true });
    } catch {
      // Whoever needs this work will meet the same error in obtain.
    }
  }

  isWorthDrafting(order: WorkOrder): boolean {
    // In `auto` mode this machine takes the easy work.
    const mode = this.#options.mode();
    return mode === "remote" || (mode === "auto" && !isEasy(toPuzzle(order)));
  }

  close(): void {
    this.#closed = true;
    this.#queued.clear();
    for (const { race } of this.#byKey.values()) race.stop(closedError());
  }

  /** Refuses a hopeless order, and outdates the account's other searches. */
  #makeCurrent(publicKey: Hex, order: WorkOrder): string {
    const key = keyOf(publicKey, order);
    for (const search of this.#byKey.values()) {
      if (search.publicKey !== publicKey || (search.draft && search.key !== key)) continue;
      search.draft?.reached();
      search.draft = undefined;
      search.outdated = search.key !== key;
      this.#dropIfUnwanted(search);
    }
    return key;
  }

  // An outdated search lives while somebody waits for it, so that a late prepare cannot fail a payment.
  #dropIfUnwanted(search: Search): void {
    if (!search.outdated || search.waiters.length > 0) return;
    search.race.stop(new AttoError("WORK_FAILED", "The account moved on before its proof of work was found."));
    this.#forget(search);
  }

  #create(publicKey: Hex, order: WorkOrder, key: string, reached?: Promise<void>): Search {
    const remote: WorkSuppliers["remote"] = (order, signal) =>
      this.#serverQueue.run(
        () => this.#options.remote(order, signal),
        () => priorityOf(search),
        signal,
        () => !!search.draft,
      );
    const race = new WorkRace({ ...this.#options, remote }, `${key}:${++this.#searchCount}`, order);
    const saved = Promise.all([race.work, reached])
      .then(([work]) => this.#save(publicKey, order, key, work))
      .finally(() => this.#forget(search));
    saved.catch(() => {});
    const search: Search = { key, publicKey, race, saved, waiters: [], outdated: false };
    this.#byKey.set(key, search);
    return search;
  }

  async #save(publicKey: Hex, order: WorkOrder, key: string, work: Hex): Promise<Hex> {
    const found = { key, work, saved: false };
    this.#found.delete(publicKey);
    this.#found.set(publicKey, found);
    if (this.#found.size > MAX_REMEMBERED_ACCOUNTS) this.#found.delete(this.#found.keys().next().value!);
    await this.#options.save(publicKey, order, work);
    found.saved = true;
    return work;
  }

  #forget(search: Search): void {
    if (this.#byKey.get(search.key) === search) this.#byKey.delete(search.key);
    this.#queued.delete(search);
    if (this.#preparing.delete(search)) this.#startQueued();
  }

  #startQueued(): void {
    for (const search of this.#queued) {
      if (this.#preparing.size >= MAX_RUNNING_PREPARATIONS) return;
      this.#queued.delete(search);
      this.#preparing.add(search);
      search.race.run({ background: true });
    }
  }
}

function keyOf(publicKey: Hex, order: WorkOrder): string {
  return `${publicKey}:${order.target}:${toPuzzle(order).threshold}`;
}

function priorityOf({ waiters, draft }: Search): Priority {
  return PRIORITIES.find((priority) => waiters.includes(priority)) ?? draft?.priority ?? "background";
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  if (signal.aborted) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    signal.addEventListener("abort", giveUp, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}

function timedOut(expectedMs: number): never {
  const seconds = Math.max(1, Math.round(expectedMs / 1000));
  const duration = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} minutes`;
  throw new AttoError(
    "WORK_TIMEOUT",
    `Proof of work is not ready yet, and is expected to take about ${duration} more. The search goes on: ` +
      "try again then.",
    { details: { expectedMs: Math.ceil(expectedMs) } },
  );
}

function closedError(): AttoError {
  return new AttoError("WORK_FAILED", "The wallet closed before proof of work was found. Try again.");
}
