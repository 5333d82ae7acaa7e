import type { Hex } from "../../protocol/hex.ts";
import type { Tx } from "../context.ts";
import { dueRaw, type InvoiceRow, requireInvoice, selectInvoices } from "./queries.ts";

const MAX_WATCHED_AT_ONCE = 2000;

export type Watched = {
  index: number;
  publicKey: Hex;
  /** The account needs attention if the node gives it any other height. Null: it does in any case. */
  settledHeight: bigint | null;
  /** Smaller payments are left pending. */
  minAmountRaw: bigint;
};

/** `minReceiveRaw` keeps dust out of invoices too, but never a payment that completes one. */
export function leastWanted({ profile }: Tx, row: InvoiceRow): bigint {
  const [due, minimum] = [dueRaw(row), BigInt(profile.settings.minReceiveRaw)];
  return row.amount_raw !== null && due > 0n && due < minimum ? due : minimum;
}

function toWatched(tx: Tx, row: InvoiceRow): Watched {
  return {
    index: row.idx,
    publicKey: row.public_key,
    settledHeight: row.phase === "busy" ? null : BigInt(row.settled_height),
    minAmountRaw: leastWanted(tx, row),
  };
}

/** The invoices above an index, in order. Those that are paid or expired, with nothing left to do, are closed. */
export async function watchedInvoices(tx: Tx, kind: "open" | "closed", above: number, count: number) {
  const rows = await selectInvoices(
    tx,
    `network = ? AND idx > ? AND (phase = 'busy' OR phase = 'waiting' AND ifnull(expires_at > ?, 1)) = ?
     ORDER BY idx LIMIT ?`,
    tx.profile.settings.network,
    above,
    tx.now,
    Number(kind === "open"),
    Math.min(count, MAX_WATCHED_AT_ONCE) + 1,
  );
  const page = rows.slice(0, Math.min(count, MAX_WATCHED_AT_ONCE));
  return { items: page.map((row) => toWatched(tx, row)), more: rows.length > page.length };
}

export async function watchedInvoice(tx: Tx, index: number): Promise<Watched> {
  return toWatched(tx, await requireInvoice(tx, index));
}
