import { toAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { WorkOrder } from "../../protocol/work.ts";
import { balanceOf, hasWork, loadAccounts, loadWatchedAccounts, nextWorkOrder } from "../accounts/accounts.ts";
import { listAddresses, type Saved } from "../accounts/addresses.ts";
import type { Tx } from "../context.ts";
import type { Access, Pool } from "../db/grant_terms.ts";
import { isVisible, shownId } from "../db/ownership.ts";
import type { Settings } from "../db/profile_row.ts";
import { accessNow } from "../grant/access.ts";
import { callerGrant } from "../grant/agent_grants.ts";
import { changedEndpoints, type EndpointSettings } from "../grant/settings.ts";
import { unfinishedPayments } from "../journal/payments.ts";
import { readRestore } from "../journal/restore_state.ts";
import type { AccountQuery } from "../signing/effects.ts";
import { type ApprovedWork, approvedWork } from "../signing/pay_approved.ts";
import { isBusy, loadSigningState, queriesFor } from "../signing/state.ts";

export async function readStatus(tx: Tx) {
  const { profile, vault, principal } = tx;
  const { wallet, settings, flags } = profile;
  const grant = callerGrant(tx);
  const pendingSends = (await unfinishedPayments(tx)).filter((payment) => isVisible(tx, payment))
    .map(({ requestId, hash, status }) => ({ requestId: shownId(tx, requestId), ...(hash && { hash }), status }));
  return {
    directory: vault.directory,
    initialized: wallet !== null,
    identity: wallet && { address: toAddress(wallet.publicKey), fingerprint: wallet.fingerprint },
    settings,
    addresses: await listAddresses(tx),
    mcpAccess: accessNow(tx),
    pool: grant.pool,
    messageSigningIndexes: grant.messageSigningIndexes,
    pendingSends,
    resetPending: flags.resetPending,
    frozen: flags.frozen,
    paused: !!flags.pause,
    locked: vault.keys.isLocked(profile),
    playground: wallet?.store === "play",
    ...(principal.agent !== undefined && { agent: principal.agent }),
    ...(principal.budget !== undefined && { budget: principal.budget }),
  };
}

/** What background work depends on. It is polled, which is how one process learns of another's changes. */
export type Situation = {
  settings: Settings;
  /** The caller's. */
  access: Access;
  pool: number[];
  active: Saved[];
  /** The setting, which does not bind an owner who has asked to receive. */
  autoReceive: boolean;
  /** Rises with each new invoice, and is 0 while there are none. */
  newestInvoice: number;
  /** Frozen, locked, half reset or restored, or pointed at another node: nothing can be signed here for now. */
  halted: boolean;
  approved: ApprovedWork;
};

export async function readSituation(tx: Tx, started: EndpointSettings): Promise<Situation> {
  const { profile, vault, principal, sql } = tx;
  const { settings, flags } = profile;
  const moved = changedEndpoints(started, settings).length > 0;
  return {
    settings,
    access: principal.actor === "owner" ? "spend" : accessNow(tx),
    pool: profile.grant.pool.indexes,
    active: await listAddresses(tx, "active"),
    autoReceive: settings.autoReceive || principal.actor === "owner",
    newestInvoice: (await sql.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM invoices"))?.seq ?? 0,
    halted: vault.keys.isLocked(profile) || flags.frozen || flags.resetPending || moved ||
      !!await readRestore(tx),
    approved: await approvedWork(tx),
  };
}

export type PoolMember = {
  index: number;
  publicKey: Hex;
  opened: boolean;
  balanceRaw: bigint;
  busy: boolean;
  /** Absent when work for the next block is ready. */
  workWanted?: WorkOrder;
};

/** The pool as the vault last saw it, and the questions that would bring that up to date. */
export async function readPool(tx: Tx): Promise<{ pool: Pool; members: PoolMember[]; queries: AccountQuery[] }> {
  const { pool } = callerGrant(tx);
  const state = await loadSigningState(tx);
  const accounts = await loadAccounts(tx, pool.indexes);
  const members = accounts.map((account) => ({
    index: account.index,
    publicKey: account.publicKey,
    opened: account.head !== null,
    balanceRaw: balanceOf(account),
    busy: isBusy(state, account),
    workWanted: hasWork(account, tx.now) ? undefined : nextWorkOrder(account, tx.now),
  }));
  return { pool, members, queries: await queriesFor(state, await loadWatchedAccounts(tx)) };
}
