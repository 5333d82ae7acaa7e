// Each block's proof of work is over the hash of the block before it, so work is normally found one block at a time.
// But a hash covers neither signature nor work. Given their dates, the hashes of the next few blocks are known before
// any is signed, and their work can be found together. The vault still rules on, builds and signs one block at a time.
// All that it takes from a draft is the date, so a wrong draft only wastes its work.

import type { Hex } from "../../protocol/hex.ts";
import { type Claim, headOf, type Position, workTarget } from "../../protocol/next_block.ts";
import { DRAFT_LIFE_MS, draftBlock, MAX_DRAFTED, type Outline } from "../../protocol/outline.ts";
import type { WorkOrder } from "../../protocol/work.ts";
import type { Priority } from "../../work/server_queue.ts";

/** How many blocks of all accounts are drafted at most. */
export const MAX_DRAFTS = 2 * MAX_DRAFTED;

/** The blocks that one call signs in a row. */
export type Run = { outlines: Outline[]; priority: Priority };
/** What a signer expects to sign, in order. `signed` is the work target of the block that it has just been given. */
export type Forecast = { runs: Run[]; positions: { index: number; at: Position }[]; signed?: Hex; now?: number };
/** `priority` is given to the one signer that is to look for the block's work. */
export type Draft = { publicKey: Hex; order: WorkOrder; priority?: Priority };
/** A signer, which is told every draft whenever they are made anew. */
export type Listener = (drafts: Draft[]) => void;

/** The drafts of all the signers that take turns on the same accounts. */
export class DraftPlan {
  /** In the order of their turns. */
  readonly #signers = new Map<Listener, Forecast>();
  /** Each account after its newest block that is signed. */
  readonly #positions = new Map<number, Position>();
  /** By the work target that the drafted block follows. */
  readonly #drafted = new Map<Hex, Draft & { searcher: Listener }>();
  /** How many blocks of one account are drafted. It halves whenever drafts turn out wrong. */
  #depth = MAX_DRAFTED;
  #now: number | undefined;

  /** Null when the signer has no more calls. */
  update(signer: Listener, forecast: Forecast | null): void {
    const { positions = [], signed, now = this.#now } = forecast ?? {};
    // A signer joins the back of the queue for each block.
    if (!forecast || signed || !this.#signers.get(signer)?.runs.length) this.#signers.delete(signer);
    if (forecast) this.#signers.set(signer, forecast);
    for (const { index, at } of positions) {
      // Another signer's news can overtake this one's.
      if (signed || heightOf(at) >= heightOf(this.#positions.get(index))) this.#positions.set(index, at);
    }
    this.#forgetUnnamed();
    if (signed && this.#drafted.delete(signed)) this.#depth = Math.min(MAX_DRAFTED, this.#depth + 1);
    this.#now = now;
    this.#redraft();
    for (const listener of this.#signers.keys()) {
      listener([...this.#drafted.values()].map(({ searcher, priority, ...draft }) => (
        { ...draft, priority: searcher === listener ? priority : undefined }
      )));
    }
  }

  /** A busy service is never without a signer, so an account is kept only while a forecast names it. */
  #forgetUnnamed(): void {
    const named = [...this.#signers.values()]
      .flatMap(({ runs, positions }) => [...positions, ...runs.flatMap(({ outlines }) => outlines)]);
    const indexes = new Set(named.map(({ index }) => index));
    for (const index of this.#positions.keys()) if (!indexes.has(index)) this.#positions.delete(index);
  }

  /** Each signer's first run, then each one's second, and so on. */
  #queue() {
    return [...this.#signers].flatMap(([searcher, { runs }]) => runs.map((run, round) => ({ ...run, searcher, round })))
      .sort((a, b) => a.round - b.round)
      .flatMap(({ outlines, priority, searcher }) => outlines.map((outline) => ({ outline, priority, searcher })));
  }

  #redraft(): void {
    // Whatever an account signs next needs the work for where it stands.
    const wanted = new Set([...this.#positions.values()].map(workTarget).filter((target) => this.#drafted.has(target)));
    const [queue, now] = [this.#queue(), this.#now];
    const [positions, counts] = [new Map(this.#positions), new Map<number, number>()];
    let previous: Claim | null = null;
    // A lone block gains nothing from a draft.
    for (const { outline, priority, searcher } of queue.length > 1 || this.#drafted.size > 0 ? queue : []) {
      const { index } = outline;
      const [at, count] = [positions.get(index), counts.get(index) ?? 0];
      const sent: Claim | null = previous;
      previous = null;
      if (!at || now === undefined || count >= this.#depth || wanted.size >= MAX_DRAFTS) continue;
      const target = workTarget(at);
      const known = this.#drafted.get(target)?.order.timestamp;
      const timestamp = known !== undefined && Math.abs(now - known) < DRAFT_LIFE_MS ? known : now;
      const block = draftBlock(outline, at, sent, timestamp);
      if (!block) {
        positions.delete(index);
        continue;
      }
      const isReady = outline.hasWork && outline.at?.head?.hash === target;
      const order = { network: at.network, timestamp, target };
      this.#drafted.set(target, { publicKey: at.publicKey, order, priority: isReady ? undefined : priority, searcher });
      wanted.add(target);
      const head = headOf(block);
      positions.set(index, { ...at, head });
      counts.set(index, count + 1);
      if (block.type === "SEND") previous = { hash: head.hash, amount: block.amount, timestamp: block.timestamp };
    }
    const wrong = [...this.#drafted.keys()].filter((target) => !wanted.has(target));
    if (wrong.length > 1) this.#depth = Math.max(2, this.#depth >> 1);
    for (const target of wrong) this.#drafted.delete(target);
  }
}

const heightOf = (at?: Position) => at?.head?.height ?? 0n;
