import { deadline, delay } from "../../core/clock.ts";
import { sum } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Account } from "../../protocol/records.ts";
import type { Sighting } from "../../vault/invoices/pending.ts";
import type { Reader } from "../read_accounts.ts";
import { drain } from "./scan_pending.ts";

/** How long the stream is given after the balances have come: briefly, unless the answer would mislead without it. */
const GLANCE_MS = 40;
const CAREFUL_MS = 600;

export type PendingFunds = { raw: Map<Hex, bigint>; mayBeBehind: boolean };
export type PendingQuestion = {
  /** Our own addresses. */
  publicKeys: Hex[];
  /** The node's answer about the same addresses, if the caller is asking for it. */
  accounts?: Promise<Map<Hex, Account>>;
  record(sightings: Sighting[]): Promise<void>;
};

/** What has been sent to some addresses and not yet received. While a process listens, this needs no request. */
export async function readPendingFunds(
  { vault, node, clock }: Reader,
  { publicKeys, accounts, record }: PendingQuestion,
  signal: AbortSignal,
): Promise<PendingFunds> {
  let stored = await vault.pendingFunds();
  using limit = deadline(clock, 10_000, signal);
  const seen = new Map<Hex, Sighting>();
  const stream = (keys: Hex[]) =>
    drain(clock, node.receivables(keys.slice(0, node.batchSize), 1n, limit.signal), (items) => {
      for (const item of items) seen.set(item.hash, item);
      return record(items);
      // The result says that it may be behind, and the balances are still worth having.
    }).catch(() => {});
  const mayBeBehind = publicKeys.length > 0 && !stored.isListening;
  let streaming = mayBeBehind ? stream(publicKeys) : undefined;

  // An account that another wallet has moved since may have received what is stored as pending.
  const opened = await accounts;
  const moved = stored.accounts.filter(({ publicKey, seenAt, ownHead }) => {
    const account = opened?.get(publicKey);
    return account && account.lastTransactionHash !== ownHead && account.lastTransactionTimestamp > seenAt;
  });
  if (moved.length > 0) {
    streaming ??= stream(moved.map(({ publicKey }) => publicKey));
    await vault.noteChecked({ listed: [], verified: [], doubted: moved.map(({ index }) => index), listenedMs: 0 });
  }
  if (streaming) {
    const seemsEmpty = opened && stored.accounts.length === 0 && !opened.values().some(({ balance }) => balance > 0n);
    await delay(clock, GLANCE_MS, limit.signal);
    if (seen.size === 0 && (seemsEmpty || moved.length > 0)) await delay(clock, CAREFUL_MS, limit.signal);
    limit.abort();
    await streaming;
    if (seen.size > 0) stored = await vault.pendingFunds();
  }
  const raw = new Map(stored.accounts.map(({ publicKey, raw }) => [publicKey, raw]));
  for (const { publicKey } of moved) {
    raw.set(publicKey, sum(seen.values().filter((item) => item.receiverPublicKey === publicKey).map((i) => i.amount)));
  }
  return { raw, mayBeBehind };
}
