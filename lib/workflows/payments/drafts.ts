// Each block's proof of work is over the hash of the block before it, so work is normally found one block at a time.
// But a hash covers neither signature nor work. Given their dates, the hashes of the next few blocks are known before
// any is signed, and their work can be found together. The vault still rules on, builds and signs one block at a time.
// All that it takes from a draft is the date, so a wrong draft only wastes its work.

import type { Clock } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import { type Claim, headOf, type Position, workTarget } from "../../protocol/next_block.ts";
import { DRAFT_LIFE_MS, draftBlock, MAX_DRAFTED, type Outline } from "../../protocol/outline.ts";
import type { Priority } from "../../work/server_queue.ts";
import type { WorkSource } from "../../work/work_source.ts";

/** Drafts outlive their call by this long, since the call for the next block is often about to begin. */
const LINGER_MS = 500;

/** What one call expects: its own blocks, and those that its caller will ask for afterwards. */
export type Forecast = { own: Outline[]; later: Outline[]; priority: Priority };

export class Drafts {
  /** In the order in which the calls queued. */
  readonly #forecasts = new Map<object, Forecast>();
  /** Each account after its newest block that is signed. */
  readonly #positions = new Map<number, Position>();
  /** By the work target that the drafted block follows. */
  readonly #drafted = new Map<Hex, { timestamp: number; search: AbortController }>();
  /** How many blocks of one account are drafted. It halves whenever drafts turn out wrong. */
  #depth = MAX_DRAFTED;
  #cancelTimer = () => {};

  constructor(
    private readonly work: WorkSource,
    private readonly clock: Clock,
    private readonly nodeNow: () => number | undefined,
  ) {}

  /** For the vault: the date to give a block, by the work target that it follows. */
  get dates(): Record<Hex, number> | undefined {
    if (this.#drafted.size === 0) return undefined;
    return Object.fromEntries([...this.#drafted].map(([target, { timestamp }]) => [target, timestamp]));
  }

  /** `signed` is the account of the block that this call has just been given, after that block. */
  update(call: object, forecast: Forecast, signed?: { index: number; at: Position; target: Hex }): void {
    for (const { index, at } of forecast.own) if (at) this.#positions.set(index, at);
    if (signed) {
      this.#positions.set(signed.index, signed.at);
      this.#drafted.get(signed.target)?.search.abort();
      if (this.#drafted.delete(signed.target)) this.#depth = Math.min(MAX_DRAFTED, this.#depth + 1);
    }
    this.#forecasts.set(call, forecast);
    this.#redraft();
  }

  /** The call has ended, or has lost its place in the queue. */
  leave(call: object): void {
    this.#forecasts.delete(call);
    if (this.#forecasts.size > 0) return;
    this.#positions.clear();
    this.#cancelTimer();
    if (this.#drafted.size > 0) this.#cancelTimer = this.clock.after(LINGER_MS, () => this.#redraft());
  }

  #redraft(): void {
    // Whatever an account signs next needs the work for where it stands.
    const wanted = new Set([...this.#positions.values()].map(workTarget).filter((target) => this.#drafted.has(target)));
    const now = this.nodeNow();
    const forecasts = [...this.#forecasts.values()];
    const queue = (["own", "later"] as const)
      .flatMap((part) => forecasts.flatMap((one) => one[part].map((outline) => ({ outline, priority: one.priority }))));
    const [positions, counts] = [new Map(this.#positions), new Map<number, number>()];
    let previous: Claim | null = null;
    // A lone block gains nothing from a draft.
    for (const { outline, priority } of queue.length > 1 || this.#drafted.size > 0 ? queue : []) {
      const { index } = outline;
      const [at, count] = [positions.get(index), counts.get(index) ?? 0];
      const sent: Claim | null = previous;
      previous = null;
      if (!at || now === undefined || count >= this.#depth || wanted.size >= 2 * MAX_DRAFTED) continue;
      const target = workTarget(at);
      const known = this.#drafted.get(target);
      const timestamp = known && now - known.timestamp < DRAFT_LIFE_MS ? known.timestamp : now;
      const block = draftBlock(outline, at, sent, timestamp);
      if (!block) {
        positions.delete(index);
        continue;
      }
      const search = known?.search ?? new AbortController();
      const isReady = outline.hasWork && outline.at?.head?.hash === target;
      if (!known && !isReady) {
        this.work.draft(at.publicKey, { network: at.network, timestamp, target }, priority, search.signal);
      }
      this.#drafted.set(target, { timestamp, search });
      wanted.add(target);
      const head = headOf(block);
      positions.set(index, { ...at, head });
      counts.set(index, count + 1);
      if (block.type === "SEND") previous = { hash: head.hash, amount: block.amount, timestamp: block.timestamp };
    }
    const wrong = [...this.#drafted].filter(([target]) => !wanted.has(target));
    if (wrong.length > 1) this.#depth = Math.max(2, this.#depth >> 1);
    for (const [target, { search }] of wrong) {
      search.abort();
      this.#drafted.delete(target);
    }
  }
}
