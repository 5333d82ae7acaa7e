import { isRefusal } from "../../network/node_faults.ts";
import { hasCode } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";

export const MAX_QUEUED = 1000;

/** Any other failure to receive would befall the account's other payments too. */
export function isAboutOnePayment(error: unknown): boolean {
  return isRefusal(error) || hasCode(error, "INVALID_NODE_RESPONSE", "CLOCK_SKEW", "RECEIVABLE_BELOW_MINIMUM");
}

/** Pending payments, largest first, so that dust can neither delay a real payment nor push it out. */
export class ReceiveQueue<Item extends Receivable = Receivable> {
  /** By ascending amount. */
  #items: Item[] = [];
  readonly #hashes = new Set<Hex>();
  /** Something was dropped, and will be listed again on the next connection. */
  overflowed = false;

  get size(): number {
    return this.#items.length;
  }

  /** False if it is known already, or too small to keep. */
  add(item: Item): boolean {
    if (this.#hashes.has(item.hash)) return false;
    if (this.#items.length >= MAX_QUEUED) {
      this.overflowed = true;
      if (item.amount <= this.#items[0]!.amount) return false;
      this.finish(this.#items.shift()!);
    }
    this.#hashes.add(item.hash);
    this.#items.splice(this.#items.findLastIndex(({ amount }) => amount < item.amount) + 1, 0, item);
    return true;
  }

  largest(wanted: (item: Item) => boolean): Item | undefined {
    return this.#items.findLast(wanted);
  }

  /** Removes the largest of those wanted. It stays known until it is finished. */
  take(wanted: (item: Item) => boolean): Item | undefined {
    const position = this.#items.findLastIndex(wanted);
    return position < 0 ? undefined : this.#items.splice(position, 1)[0];
  }

  finish({ hash }: Receivable): void {
    this.#hashes.delete(hash);
  }

  /** Forgets what is queued for one account. */
  drop(publicKey: Hex): void {
    for (const item of this.#items) if (item.receiverPublicKey === publicKey) this.finish(item);
    this.#items = this.#items.filter(({ hash }) => this.#hashes.has(hash));
  }
}
