import { type Clock, deadline, delay, MINUTE_MS } from "../../core/clock.ts";
import { ACCEPTED_AFTER_MS } from "../../core/backoff.ts";
import { hasCode } from "../../core/errors.ts";
import type { Node } from "../../network/node.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Account, Receivable } from "../../protocol/records.ts";

/** Items that keep coming are listened to for this long. */
const LONGEST_LISTING_MS = 20_000;
const LONGEST_SCAN_MS = 5 * MINUTE_MS;
const MAX_BURST = 500;
/**
 * The statuses with which a gateway ends a stream on which the node has sent nothing. No status means that it hung up.
 */
const IDLE_STATUSES: unknown[] = [undefined, 408, 502, 504, 524];

export type PendingScan = {
  publicKeys: Hex[];
  /** The silence that counts as "nothing more is pending". A slow node gets more. */
  quietMs: number;
  /** If given, the node is also asked which of the accounts are opened. */
  onAccounts?(opened: Map<Hex, Account>): void;
  onPending(items: Receivable[]): unknown;
  /** Called after the silence, but not after a failure. The connections stay open until it resolves or they end. */
  linger?(signal: AbortSignal): Promise<unknown>;
};

/**
 * Asks what is pending for some accounts, on one stream for each batch. A stream says "nothing" by silence, which a
 * stalled node imitates, so a caller that depends on it also asks for the accounts.
 */
export async function scanPending(
  { node, clock }: { node: Node; clock: Clock },
  { publicKeys, quietMs, onAccounts, onPending, linger }: PendingScan,
  signal: AbortSignal,
): Promise<"quiet" | "flooded"> {
  using limit = deadline(clock, LONGEST_SCAN_MS, signal);
  using connected = deadline(clock, LONGEST_SCAN_MS, limit.signal);
  const startedAt = clock.elapsed();
  let [heard, hasFailed] = [false, false];
  const listen = async () => {
    await drain(clock, node.receivables(publicKeys, 1n, connected.signal), (items) => {
      heard = true;
      return onPending(items);
    }).catch((error) => {
      hasFailed = true;
      throw error;
    });
    connected.abort();
  };
  const judge = async () => {
    if (onAccounts) onAccounts(await node.accounts(publicKeys, limit.signal));
    const answeredAt = clock.elapsed();
    do {
      heard = false;
      await delay(clock, Math.max(quietMs, answeredAt - startedAt), connected.signal);
    } while (heard && !connected.signal.aborted && clock.elapsed() - answeredAt < LONGEST_LISTING_MS);
    const ending = heard ? "flooded" : "quiet";
    if (!hasFailed) await linger?.(connected.signal);
    connected.abort();
    return ending;
  };
  return (await Promise.all([judge(), listen()]))[0];
}

/**
 * Reads a stream to its end, and hands over together the items that arrive together, so that a flood costs few calls
 * to the vault. A gateway that drops the stream for being idle has merely ended it.
 */
export async function drain<T>(clock: Clock, stream: AsyncIterable<T>, take: (items: T[]) => unknown): Promise<void> {
  const startedAt = clock.elapsed();
  const iterator = stream[Symbol.asyncIterator]();
  let failure: unknown;
  const read = () =>
    iterator.next().then(({ done, value }) => done ? "end" : [value], (error) => (failure = error, "end" as const));
  for (let next = read(); await next !== "end";) {
    const items: T[] = [];
    const soon = delay(clock, 1);
    for (let arrived; items.length < MAX_BURST && Array.isArray(arrived = await Promise.race([next, soon]));) {
      items.push(...arrived);
      next = read();
    }
    await take(items);
  }
  const wasIdle = hasCode(failure, "NODE_STREAM_ERROR") && IDLE_STATUSES.includes(failure.details?.httpStatus) &&
    clock.elapsed() - startedAt >= ACCEPTED_AFTER_MS;
  if (failure && !wasIdle) throw failure;
}
