import { AttoError } from "../../core/errors.ts";
import type { Account, Entry } from "../../tools/generated/shapes.ts";
import type { DerivedAccount } from "../../vault/owner_api.ts";

export type Period = { sinceMs?: number; beforeMs?: number };

/** One account's chain, followed from its head downwards. Each block must start where the one below it ended. */
export class Tally {
  inRaw = 0n;
  outRaw = 0n;
  /** The balance before the blocks counted so far. */
  openingRaw: bigint;
  closingRaw: bigint;
  #nextHeight: bigint;

  constructor(readonly account: DerivedAccount, readonly head: Account, private readonly period: Period) {
    this.openingRaw = this.closingRaw = BigInt(head.balance);
    this.#nextHeight = BigInt(head.height);
  }

  /** The change in balance. It is 0 for a block that moves nothing, or comes after the period or the head. */
  count(entry: Entry): bigint {
    const [height, before, after] = [BigInt(entry.height), BigInt(entry.previousBalance), BigInt(entry.balance)];
    if (height > BigInt(this.head.height)) return 0n;
    const fitsType = { SEND: after < before, CHANGE: after === before, OPEN: after > before, RECEIVE: after > before };
    const isForked = entry.height === this.head.height && entry.hash !== this.head.lastTransactionHash;
    if (height !== this.#nextHeight || after !== this.openingRaw || !fitsType[entry.blockType] || isForked) {
      throw this.#mismatch();
    }
    [this.#nextHeight, this.openingRaw] = [height - 1n, before];
    if (height === 1n && before !== 0n) throw this.#mismatch();
    if (entry.timestamp >= (this.period.beforeMs ?? Infinity)) {
      this.closingRaw = before;
      return 0n;
    }
    if (after > before) this.inRaw += after - before;
    else this.outRaw += before - after;
    return after - before;
  }

  /** `reachedStart` says that reading stopped at a block from before the period. */
  requireComplete(reachedStart: boolean): void {
    const isBegun = this.#nextHeight < BigInt(this.head.height);
    if (this.#nextHeight > 0n && !(reachedStart && isBegun)) throw this.#mismatch();
  }

  #mismatch(): AttoError {
    return new AttoError(
      "STATEMENT_MISMATCH",
      `The node's history of ${this.account.address} does not add up to its balance, at height ${this.#nextHeight}. ` +
        "Nothing was written. Try again, or run doctor.",
    );
  }
}
