import { delay, untilAborted } from "../core/clock.ts";
import { REPEAT_FILTER_MS } from "../network/node_faults.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Transaction } from "../protocol/transaction.ts";
import type { Context } from "./context.ts";
import { judge, type Reason } from "./rules.ts";
import { append, factsAbout, type LedgerView } from "./store.ts";

const ELECTION_EXPIRY_MS = 30_000;
const MAX_OPEN_ELECTIONS = 10_000;
const MAX_FILTERED_HASHES = 100_000;

export type ElectionResult =
  | { kind: "confirmed"; json: string }
  | { kind: "refused"; reason: Reason | "TRANSACTION_DROPPED" | "ELECTION_EXPIRED" };

/** Only these take a hash out of the repeat filter early, since the same block may succeed next time. */
const RECOVERABLE = ["PREVIOUS_NOT_FOUND", "RECEIVABLE_NOT_FOUND", "ELECTION_EXPIRED"];

/** The open requests for one hash, which all get the same answer. */
type Waiting = PromiseWithResolvers<ElectionResult | null> & { requests: number };

/**
 * What becomes of transactions that passed the stateless checks. A result of null stands for a node's silence: it never
 * answers about a repeated block, about one that lost to a rival, or about one whose predecessor was not confirmed.
 */
export class Elections {
  readonly #context: Context;
  readonly #waiting = new Map<Hex, Waiting>();
  readonly #votes = new Map<Hex, Promise<ElectionResult | null>>();
  /** The repeat filter: when each hash was first seen, oldest first. A confirmed block's row tells other processes. */
  readonly #seenAt = new Map<Hex, number>();

  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Answers as the node does, which may be never: the result is null when the signal aborts, and that withdraws nothing.
   * A caller without a signal does not wait through silence.
   */
  async submit(transaction: Transaction, hash: Hex, deduplicate: boolean, signal?: AbortSignal) {
    const { block } = transaction;
    // A block waits only for a vote that has begun. Chained blocks that arrive together are judged at once, and fail.
    const awaited = ["previous" in block ? block.previous : "", "sendHash" in block ? block.sendHash : ""]
      .flatMap((dependency) => this.#votes.get(dependency) ?? []);
    const waiting = this.#waiting.get(hash) ?? { ...Promise.withResolvers(), requests: 0 };
    this.#waiting.set(hash, waiting);
    const isFirst = ++waiting.requests === 1;
    try {
      const facts = await this.#context.read((sql) => factsAbout(sql, block, hash));
      if (deduplicate && facts.stored) return { kind: "confirmed", json: facts.stored.json } as const;
      const isTaken = (isFirst || !deduplicate) && this.#passesFilter(hash, facts);
      const decided = isTaken && this.#decide(transaction, hash, facts, awaited)
        .then((result) => this.#answer(hash, result), waiting.reject);
      const givenUp = signal ? untilAborted(signal) : Promise.resolve(decided);
      return await Promise.race([waiting.promise, givenUp.then(() => null)]);
    } finally {
      if (--waiting.requests === 0 && this.#waiting.get(hash) === waiting) this.#waiting.delete(hash);
    }
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#votes.values());
  }

  #passesFilter(hash: Hex, { stored }: LedgerView): boolean {
    const now = this.#context.clock.now();
    if (now - Math.max(this.#seenAt.get(hash) ?? -Infinity, stored?.seenAt ?? -Infinity) < REPEAT_FILTER_MS) {
      return false;
    }
    for (const [oldHash, seenAt] of this.#seenAt) {
      if (now - seenAt < REPEAT_FILTER_MS && this.#seenAt.size < MAX_FILTERED_HASHES) break;
      this.#seenAt.delete(oldHash);
    }
    this.#seenAt.set(hash, now);
    return true;
  }

  #answer(hash: Hex, result: ElectionResult | null): void {
    if (!result) return;
    if (result.kind === "refused" && RECOVERABLE.includes(result.reason)) this.#seenAt.delete(hash);
    this.#waiting.get(hash)?.resolve(result);
    this.#waiting.delete(hash);
  }

  async #decide(
    transaction: Transaction,
    hash: Hex,
    facts: LedgerView,
    awaited: Promise<ElectionResult | null>[],
  ): Promise<ElectionResult | null> {
    const { behaviour, clock, read } = this.#context;
    const seenAt = clock.now();
    if (awaited.length > 0) {
      if ((await Promise.all(awaited)).some((result) => result?.kind !== "confirmed")) return null;
      facts = await read((sql) => factsAbout(sql, transaction.block, hash));
    }
    if (behaviour.queueFull || this.#votes.size >= MAX_OPEN_ELECTIONS) {
      return { kind: "refused", reason: "TRANSACTION_DROPPED" };
    }
    const verdict = judge(transaction.block, hash, facts);
    if (verdict === "UNANSWERED") return null;
    if (verdict === "ALREADY_CONFIRMED") return { kind: "confirmed", json: facts.stored!.json };
    if (verdict !== "VALID") return { kind: "refused", reason: verdict };
    const vote = this.#vote(transaction, hash, seenAt).finally(() => this.#votes.delete(hash));
    this.#votes.set(hash, vote);
    return await vote;
  }

  async #vote(transaction: Transaction, hash: Hex, seenAt: number): Promise<ElectionResult | null> {
    const { behaviour: { noQuorum, confirmationMs }, changes, clock, closing, write } = this.#context;
    if (noQuorum || confirmationMs > 0) await delay(clock, noQuorum ? ELECTION_EXPIRY_MS : confirmationMs, closing);
    if (closing.aborted) return null;
    if (noQuorum) return { kind: "refused", reason: "ELECTION_EXPIRED" };
    const stored = await write(async (sql): Promise<{ json: string; sequence?: number } | null> => {
      // Meanwhile a rival may have won, or another process may have confirmed this very block.
      const facts = await factsAbout(sql, transaction.block, hash);
      const stands = judge(transaction.block, hash, facts) === "VALID";
      return stands ? await append(sql, transaction, hash, facts, seenAt) : facts.stored;
    });
    if (stored?.sequence) changes.announce(stored.sequence);
    return stored && { kind: "confirmed", json: stored.json };
  }
}
