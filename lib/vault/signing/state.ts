import { DAY_MS } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import { balanceOf, isExamined, loadWatchedAccounts, type OwnAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { type OwnBlock, signedBlocks } from "../journal/blocks.ts";
import { needsNodeClock } from "../journal/node_clock.ts";
import { type Payment, unfinishedPayments } from "../journal/payments.ts";
import type { AccountQuery, Effect, Observations, SigningState } from "./effects.ts";

/** How long a block is left to the call that is publishing it. After that anyone may offer the same bytes. */
export const PUBLISH_LEASE_MS = 2000;
const DOUBT_MS = 30 * DAY_MS;
const MAX_DOUBTED = 20;

export async function loadSigningState(
  tx: Tx,
  observations: Observations = { read: [], offered: [], gaveUp: [] },
): Promise<SigningState> {
  return { ...tx, observations, signed: await signedBlocks(tx), unfinished: await unfinishedPayments(tx) };
}

export function hasPublishLease({ now, observations }: SigningState, { publishLeaseUntil, hash }: OwnBlock): boolean {
  // The upper bound keeps a clock that was put back from making the wait longer.
  return now < publishLeaseUntil && publishLeaseUntil <= now + 2 * PUBLISH_LEASE_MS &&
    !observations.gaveUp.includes(hash);
}

export function wasRead({ observations }: SigningState, { index }: OwnAccount): boolean {
  return observations.read.includes(index);
}

/** The stored head will do if this process has checked it and nothing that could have moved it was left undecided. */
export function needsRead(state: SigningState, account: OwnAccount): boolean {
  if (!isExamined(account)) return true;
  if (wasRead(state, account)) return false;
  const abandoned = state.signed.some((own) => own.index === account.index && !hasPublishLease(state, own));
  return abandoned || !state.vault.checked.has(account.index);
}

export function doubtedPayments({ sql, now, profile }: Tx, withinMs = DOUBT_MS) {
  return sql.all<{ hash: Hex; idx: number }>(
    `SELECT hash, idx FROM blocks INDEXED BY blocks_doubted
     WHERE state = 'displaced' AND purpose = 'payment' AND decided_at > ? AND network = ?
     ORDER BY decided_at DESC LIMIT ?`,
    now - withinMs,
    profile.settings.network,
    MAX_DOUBTED,
  );
}

export async function queriesFor(state: SigningState, accounts: OwnAccount[]): Promise<AccountQuery[]> {
  const doubted = await doubtedPayments(state);
  return accounts.map(({ index, publicKey, head }) => {
    const heights = state.signed.filter((own) => own.index === index).map((own) => own.block.height);
    return {
      index,
      publicKey,
      head,
      undecidedFrom: heights.sort((a, b) => Number(a - b))[0],
      doubted: doubted.filter(({ idx }) => idx === index).map(({ hash }) => hash),
    };
  });
}

export async function readEffect(state: SigningState, accounts: OwnAccount[]): Promise<Effect & { next: "read" }> {
  return { next: "read", queueOn: accounts[0]!.index, accounts: await queriesFor(state, accounts) };
}

/**
 * Asks the node whether another copy of the wallet has spent anything, before this one does. Null once that is known.
 * With only one account to spend from, a stored head will do: a block that follows an old head can never be confirmed.
 */
export async function lookForUnknownSends(state: SigningState): Promise<Effect | null> {
  const watched = await loadWatchedAccounts(state);
  const unchecked = watched.filter((account) => !isExamined(account) || !state.vault.checked.has(account.index));
  // An account that a node has shown as it no longer is may hold anything.
  const funded = watched.filter((account) =>
    balanceOf(account) > 0n || account.examinedHeight > (account.head?.height ?? 0n) ||
    state.profile.grant.pool.indexes.includes(account.index)
  );
  const unread = funded.length > 1 ? funded.filter((account) => !wasRead(state, account)) : [];
  if (unchecked.length + unread.length === 0) return null;
  const effect = await readEffect(state, [...new Set([...unchecked, ...unread])]);
  // Each call needs its own look at the funded accounts, so it gains nothing by queueing behind another.
  return unchecked.length > 0 ? effect : { ...effect, queueOn: undefined };
}

/** Before a refusal or a preview that depends on the time. A node that does not answer changes nothing. */
export function lookAtClock(state: SigningState): Effect | null {
  return needsNodeClock(state) && !state.observations.clockTried ? { next: "clock", optional: true } : null;
}

/** The unfinished payment that has reserved the account. One that was imported with nothing signed reserves none. */
export function reservationOf({ unfinished, signed }: SigningState, { index }: OwnAccount): Payment | undefined {
  return unfinished.find(({ requestId, plan, status, rebuild }) =>
    plan.indexes.includes(index) &&
    (status !== "reserved" || rebuild !== undefined || signed.some((own) => own.requestId === requestId))
  );
}

export function isPublishing(state: SigningState, { index }: OwnAccount): boolean {
  return state.signed.some((own) => own.index === index && hasPublishLease(state, own));
}

/** Whether something else must finish before the account can sign a new block. */
export function isBusy(state: SigningState, account: OwnAccount): boolean {
  return account.nodeIsBehind || !!reservationOf(state, account) || isPublishing(state, account);
}
