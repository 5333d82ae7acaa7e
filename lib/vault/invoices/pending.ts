// What a node has said about payments that wait to be received, and how recently. None of it is signed, so it is shown
// as pending and never counted as received.

import { MAX_RAW, sum } from "../../protocol/amount.ts";
import type { Failure } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import type { Tx } from "../context.ts";

/** Anyone can send dust, so only an address's largest payments are kept. The rest are listed again later. */
export const MAX_PENDING = 1000;
/** A listener that has not renewed its lease for this long has ended or is suspended. */
const LISTENER_LEASE_MS = 3000;
const AMOUNT_DIGITS = MAX_RAW.toString().length;

/** The row of `blocks` is confirmed, and the account's head as the node last gave it is not below it. */
export const IS_BORNE_OUT = `blocks.state = 'confirmed' AND NOT blocks.refused AND blocks.height <= ifnull((
  SELECT head ->> 1 FROM accounts WHERE network = blocks.network AND idx = blocks.idx
), 0)`;

/** The row of `pending_payments` has not been received since it was listed. */
export const IS_UNCLAIMED = `NOT EXISTS (
  SELECT 1 FROM blocks INDEXED BY blocks_claim WHERE send_hash = pending_payments.hash AND ${IS_BORNE_OUT}
)`;

export type Sighting = Pick<Receivable, "hash" | "publicKey" | "receiverPublicKey" | "amount" | "timestamp">;

/** The outcome of asking the node about some addresses. */
export type Check = {
  /** All that is pending for these was listed in the last `listenedMs`. */
  listed: number[];
  /** The node has these accounts as the vault has them. */
  verified: number[];
  /** What is stored for these may be out of date. */
  doubted: number[];
  listenedMs: number;
};

export type ListenerRow = { holder: string; renewed_at: number; covered_since: number | null; problem: string | null };

/** Names the node that a row came from. After a change of node, nothing that the earlier one said is used. */
export function sourceOf({ profile: { settings } }: Tx): string {
  return `${settings.network} ${settings.nodeUrl}`;
}

/** Keeps the payments that are for our addresses, and returns whether there were any. */
export async function noteSeen(tx: Tx, sightings: Sighting[]): Promise<boolean> {
  const { sql, now } = tx;
  const source = sourceOf(tx);
  const rows = sightings.filter(({ amount }) => amount > 0n).map((
    item,
  ) => [
    item.hash,
    item.receiverPublicKey,
    `${item.amount}`.padStart(AMOUNT_DIGITS, "0"),
    item.publicKey,
    item.timestamp,
  ]);
  const paid = await sql.all<{ idx: number }>(
    "SELECT DISTINCT idx FROM json_each(?) JOIN addresses ON public_key = value ->> 1",
    JSON.stringify(rows),
  );
  if (paid.length === 0) return false;
  await sql.run(
    `REPLACE INTO pending_payments SELECT ?, value ->> 0, idx, value ->> 2, value ->> 3, value ->> 4, ?
     FROM json_each(?) JOIN addresses ON public_key = value ->> 1`,
    source,
    now,
    JSON.stringify(rows),
  );
  const surplus = `SELECT hash FROM pending_payments INDEXED BY pending_payments_amount
    WHERE source = ?1 AND idx = ?2 ORDER BY amount DESC LIMIT -1 OFFSET ${MAX_PENDING}`;
  for (const { idx } of paid) {
    if (!await sql.get(`SELECT 1 FROM (${surplus}) LIMIT 1`, source, idx)) continue;
    await sql.run(`DELETE FROM pending_payments WHERE source = ?1 AND hash IN (${surplus})`, source, idx);
    await stamp(tx, "overflowed_at", [idx], now);
  }
  return true;
}

export async function forgetPending(tx: Tx, hash: Hex): Promise<void> {
  await tx.sql.run("DELETE FROM pending_payments WHERE source = ? AND hash = ?", sourceOf(tx), hash);
}

export async function noteChecked(tx: Tx, { listed, verified, doubted, listenedMs }: Check): Promise<void> {
  const { sql, now, profile } = tx;
  const startedAt = now - listenedMs;
  await stamp(tx, "listed_at", listed, startedAt);
  await stamp(tx, "verified_at", verified, now);
  await stamp(tx, "listed_at", doubted, null);
  // A node does not announce claims, so a payment that another wallet has received is only missed from the next list.
  await sql.run(
    `DELETE FROM pending_payments WHERE source = ? AND idx IN (SELECT value FROM json_each(?))
     AND (seen_at NOT BETWEEN ? AND ? OR NOT ${IS_UNCLAIMED})`,
    sourceOf(tx),
    JSON.stringify(listed),
    startedAt,
    now,
  );
  await sql.run(
    `UPDATE invoices SET lapsed_at = ? WHERE network = ? AND idx IN (SELECT value FROM json_each(?))
     AND expires_at <= ? AND ifnull(lapsed_at > ?1, 1)`,
    now,
    profile.settings.network,
    JSON.stringify([...new Set(listed).intersection(new Set(verified))]),
    startedAt,
  );
}

async function stamp(
  tx: Tx,
  column: "listed_at" | "verified_at" | "overflowed_at",
  indexes: number[],
  at: number | null,
): Promise<void> {
  if (indexes.length === 0) return;
  await tx.sql.run(
    `INSERT INTO address_checks (source, idx, ${column}) SELECT ?1, idx, ?2 FROM addresses
     WHERE idx IN (SELECT value FROM json_each(?3)) ON CONFLICT DO UPDATE SET ${column} = ?2`,
    sourceOf(tx),
    at,
    JSON.stringify(indexes),
  );
}

/** The listener of this node, if one is running. */
export function readListener(tx: Tx): Promise<ListenerRow | undefined> {
  return tx.sql.get<ListenerRow>(
    "SELECT * FROM listener WHERE source = ? AND abs(renewed_at - ?) < ?",
    sourceOf(tx),
    tx.now,
    LISTENER_LEASE_MS,
  );
}

/** Why the listener cannot hear of payments. */
export async function listenerProblem(tx: Tx): Promise<Failure | null> {
  return JSON.parse((await readListener(tx))?.problem ?? "null");
}

/** The accounts for which money has been seen and not received. It asks nobody. */
export async function pendingFunds(tx: Tx) {
  const rows = await tx.sql.all<{ idx: number; key: Hex; amounts: string; seen_at: number; own_head: Hex | null }>(
    `SELECT idx, public_key AS key, group_concat(amount) AS amounts, min(seen_at) AS seen_at, (
       SELECT blocks.hash FROM accounts JOIN blocks ON blocks.hash = head ->> 0
       WHERE accounts.network = ? AND accounts.idx = addresses.idx
     ) AS own_head
     FROM pending_payments JOIN addresses USING (idx) WHERE source = ? AND ${IS_UNCLAIMED} GROUP BY idx`,
    tx.profile.settings.network,
    sourceOf(tx),
  );
  const listener = await readListener(tx);
  return {
    accounts: rows.map((row) => ({
      index: row.idx,
      publicKey: row.key,
      raw: sumOf(row.amounts),
      seenAt: row.seen_at,
      /** The account's head, if this profile has a record of that block. */
      ownHead: row.own_head,
    })),
    /** Some process has been hearing of every payment for at least a second. */
    isListening: (listener?.covered_since ?? Infinity) <= tx.now - 1000,
  };
}

/** Adds up what SQL's `group_concat` made of some amounts, whose total may not fit its integers. */
export function sumOf(amounts: string | null): bigint {
  return sum(amounts?.split(",").map(BigInt) ?? []);
}
