import type { Node } from "../../network/node.ts";
import { type Clock, deadline, MINUTE_MS, pause } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Account, Receivable } from "../../protocol/records.ts";

/** Items that keep coming are listened to for this long. */
const LONGEST_LISTING_MS = 20_000;
const LONGEST_SURVEY_MS = 5 * MINUTE_MS;

export type PendingScan = {
  publicKeys: Hex[];
  /** The silence that counts as "nothing more is pending". A slow node gets more. */
  quietMs: number;
  onAccounts(opened: Map<Hex, Account>): void;
  onPending(item: Receivable): void;
  /** Keeps the connections open for new payments until it resolves. */
  linger?(signal: AbortSignal): Promise<void>;
};

/**
 * Asks which accounts are opened and what is pending for them, on one stream for each batch. A stream says "nothing"
 * by silence, which is believed only of a node that has just answered the other question.
 */
export async function scanPending(
  { node, clock }: { node: Node; clock: Clock },
  { publicKeys, quietMs, onAccounts, onPending, linger }: PendingScan,
  signal: AbortSignal,
): Promise<"quiet" | "flooded"> {
  using limit = deadline(clock, LONGEST_SURVEY_MS, signal);
  const startedAt = clock.now();
  let heard = false;
  const listen = async () => {
    for await (const item of node.receivables(publicKeys, 1n, limit.signal)) {
      heard = true;
      onPending(item);
    }
  };
  const judge = async () => {
    onAccounts(await node.accounts(publicKeys, limit.signal));
    const answeredAt = clock.now();
    do {
      heard = false;
      await pause(clock, Math.max(quietMs, answeredAt - startedAt), limit.signal);
    } while (heard && clock.now() - answeredAt < LONGEST_LISTING_MS);
    const ending = heard ? "flooded" : "quiet";
    await linger?.(limit.signal);
    limit.abort();
    return ending;
  };
  return (await Promise.all([judge(), listen()]))[0];
}
