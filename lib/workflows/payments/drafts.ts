// One signer's part in the drafts: it tells the plan what its calls expect to sign, and looks for the work of its own.

import type { Clock } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Position } from "../../protocol/next_block.ts";
import type { Outline } from "../../protocol/outline.ts";
import type { Priority } from "../../work/server_queue.ts";
import type { WorkSource } from "../../work/work_source.ts";
import { type Draft, DraftPlan, type Forecast, type Listener, MAX_DRAFTS } from "./draft_plan.ts";

/** Drafts outlive their call by this long, since the call for the next block is often about to begin. */
const LINGER_MS = 500;

/** What one call expects: its own blocks, and those that its caller will ask for afterwards. */
type Expected = { own: Outline[]; later: Outline[]; priority: Priority };

export class Drafts {
  /** In the order in which the calls queued. */
  readonly #calls = new Map<object, Expected>();
  /** By work target. */
  readonly #searches = new Map<Hex, AbortController>();
  #drafts: Draft[] = [];
  #cancelTimer = () => {};

  constructor(
    private readonly work: WorkSource,
    private readonly clock: Clock,
    private readonly nodeNow: () => number | undefined,
    private readonly plan: Pick<DraftPlan, "update"> = new DraftPlan(),
  ) {}

  /** For the vault: the date to give a block, by the work target that it follows. */
  get dates(): Record<Hex, number> | undefined {
    if (this.#drafts.length === 0) return undefined;
    return Object.fromEntries(this.#drafts.map(({ order }) => [order.target, order.timestamp]));
  }

  /** Whether the work for this target is left to another signer. */
  isElsewhere(target: Hex): boolean {
    return this.#drafts.some(({ order, priority }) => order.target === target && !priority);
  }

  /** `signed` is the account of the block that this call has just been given, after that block. */
  update(call: object, expected: Expected, signed?: { index: number; at: Position; target: Hex }): void {
    this.#calls.set(call, expected);
    const positions = [...expected.own.slice(0, MAX_DRAFTS), ...signed ? [signed] : []]
      .flatMap(({ index, at }) => at ? [{ index, at }] : []);
    this.#tell(positions, signed?.target);
  }

  /** The call has ended, or has lost its place in the queue. */
  leave(call: object): void {
    if (!this.#calls.delete(call)) return;
    this.#cancelTimer();
    if (this.#drafts.length > 0) this.#cancelTimer = this.clock.after(LINGER_MS, () => this.#tell());
    else this.#tell();
  }

  #tell(positions: Forecast["positions"] = [], signed?: Hex): void {
    this.#cancelTimer();
    if (this.#calls.size === 0) {
      this.plan.update(this.#follow, null);
      return this.#follow([]);
    }
    const calls = [...this.#calls.values()];
    const runs = [
      ...calls.map(({ own, priority }) => ({ outlines: own.slice(0, MAX_DRAFTS), priority })),
      ...calls.flatMap(({ later, priority }) => later.map((outline) => ({ outlines: [outline], priority }))),
    ].filter(({ outlines }) => outlines.length > 0).slice(0, 2 * MAX_DRAFTS);
    this.plan.update(this.#follow, { runs, positions, signed, now: this.nodeNow() });
  }

  readonly #follow: Listener = (drafts) => {
    this.#drafts = drafts;
    const own = new Map(drafts.filter(({ priority }) => priority).map((draft) => [draft.order.target, draft]));
    for (const [target, search] of this.#searches) {
      if (own.has(target)) continue;
      search.abort();
      this.#searches.delete(target);
    }
    for (const [target, { publicKey, order, priority }] of own) {
      if (this.#searches.has(target)) continue;
      this.#searches.set(target, new AbortController());
      this.work.draft(publicKey, order, priority!, this.#searches.get(target)!.signal);
    }
  };
}
