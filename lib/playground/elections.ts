import { MINUTE_MS, pause } from "../core/clock.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Transaction } from "../protocol/transaction.ts";
import type { Context } from "./context.ts";
import { judge, type Reason } from "./rules.ts";
import { append, factsAbout, type LedgerView } from "./store.ts";

export const REPEAT_FILTER_MS = MINUTE_MS;
export const MAX_OPEN_ELECTIONS = 10_000;
const MAX_FILTERED_HASHES = 100_000;
/** The node may only be behind, so these do not count as seen. */
const RETRYABLE: Reason[] = ["PREVIOUS_NOT_FOUND", "RECEIVABLE_NOT_FOUND"];

export type ElectionResult =
  | { kind: "confirmed"; json: string; sequence?: number }
  | { kind: "refused"; reason: Reason | "TRANSACTION_DROPPED" }
  | { kind: "unanswered" };

const UNANSWERED: ElectionResult = { kind: "unanswered" };

/** What becomes of transactions that passed the stateless checks. A caller that leaves withdraws nothing. */
export class Elections {
  readonly #context: Context;
  readonly #open = new Map<Hex, Promise<ElectionResult>>();
  /** When each hash was first seen, oldest first. A confirmed block's time is in its row, for all processes. */
  readonly #seenAt = new Map<Hex, number>();

  constructor(context: Context) {
    this.#context = context;
  }

  async submit(transaction: Transaction, hash: Hex, deduplicate: boolean): Promise<ElectionResult> {
    // A request that the repeat filter ignored has no outcome to share.
    for (let shared; (shared = this.#open.get(hash));) {
      const outcome = await shared;
      if (outcome !== UNANSWERED) return outcome;
    }
    if (this.#open.size >= MAX_OPEN_ELECTIONS) return { kind: "refused", reason: "TRANSACTION_DROPPED" };
    const election = this.#elect(transaction, hash, deduplicate).finally(() => this.#open.delete(hash));
    this.#open.set(hash, election);
    return election;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#open.values());
  }

  async #elect(transaction: Transaction, hash: Hex, deduplicate: boolean): Promise<ElectionResult> {
    const { behaviour: { confirmationMs }, changes, clock, closing, read, write } = this.#context;
    const { block } = transaction;
    const arrivedAt = clock.now();
    const screen = (facts: LedgerView) => this.#screen(transaction, hash, facts, deduplicate, arrivedAt);
    const dependencies = ["previous" in block ? block.previous : "", "sendHash" in block ? block.sendHash : ""];
    await Promise.allSettled(dependencies.map((dependency) => this.#open.get(dependency)));
    if (confirmationMs > 0) {
      const early = screen(await read((sql) => factsAbout(sql, block, hash)));
      if (early) return early;
      await pause(clock, confirmationMs, closing);
    }
    if (closing.aborted) return UNANSWERED;
    const outcome = await write(async (sql): Promise<ElectionResult> => {
      const facts = await factsAbout(sql, block, hash);
      const early = confirmationMs > 0 ? this.#afterVote(transaction, hash, facts, arrivedAt) : screen(facts);
      return early ?? { kind: "confirmed", ...await append(sql, transaction, hash, facts, arrivedAt) };
    });
    if (outcome.kind === "confirmed" && outcome.sequence) changes.announce(outcome.sequence);
    return outcome;
  }

  /** The outcome of a block that gets no vote, or null. */
  #screen(
    { block }: Transaction,
    hash: Hex,
    facts: LedgerView,
    deduplicate: boolean,
    arrivedAt: number,
  ): ElectionResult | null {
    const { stored } = facts;
    if (stored && deduplicate) return { kind: "confirmed", json: stored.json };
    const seenAt = Math.max(this.#seenAt.get(hash) ?? -Infinity, stored?.seenAt ?? -Infinity);
    if (arrivedAt - seenAt < REPEAT_FILTER_MS) return UNANSWERED;
    const verdict = judge(block, hash, facts);
    if (verdict === "VALID") return null;
    if (!RETRYABLE.includes(verdict as Reason)) this.#remember(hash, arrivedAt);
    if (verdict === "ALREADY_CONFIRMED") return { kind: "confirmed", json: stored!.json };
    return verdict === "UNANSWERED" ? UNANSWERED : { kind: "refused", reason: verdict };
  }

  /** Null if the block still stands. One that a rival has beaten is never told so. */
  #afterVote({ block }: Transaction, hash: Hex, facts: LedgerView, arrivedAt: number): ElectionResult | null {
    if (facts.stored) return { kind: "confirmed", json: facts.stored.json };
    if (judge(block, hash, facts) === "VALID") return null;
    this.#remember(hash, arrivedAt);
    return UNANSWERED;
  }

  #remember(hash: Hex, now: number): void {
    for (const [oldHash, seenAt] of this.#seenAt) {
      if (now - seenAt < REPEAT_FILTER_MS && this.#seenAt.size < MAX_FILTERED_HASHES) break;
      this.#seenAt.delete(oldHash);
    }
    this.#seenAt.set(hash, now);
  }
}
