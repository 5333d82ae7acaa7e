import { type Clock, MINUTE_MS } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";

const LIFE_MS = MINUTE_MS;

/** The pending payments that were last listed, so that receiving one of them need not ask the node for it again. */
export class LastListing {
  #items: Receivable[] = [];
  #listedAt = 0;

  constructor(private readonly clock: Clock) {}

  keep(items: Receivable[]): void {
    this.#items = [...items];
    this.#listedAt = this.clock.now();
  }

  /** Each is given once: if its claim fails, only the node can say whether it is still pending. */
  take(receiver: Hex, hash: Hex): Receivable | undefined {
    if (Math.abs(this.clock.now() - this.#listedAt) > LIFE_MS) return undefined;
    const position = this.#items.findIndex((item) => item.hash === hash && item.receiverPublicKey === receiver);
    return position < 0 ? undefined : this.#items.splice(position, 1)[0];
  }
}
