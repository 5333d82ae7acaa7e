import { toAddress } from "../../protocol/address.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { labelsOf } from "../accounts/labels.ts";
import { type OwnAddress, ownAddresses } from "../accounts/payees.ts";
import type { Tx } from "../context.ts";
import { type PaymentRow, type Status, toPayment } from "../journal/payments.ts";
import { toBriefRecord } from "../journal/records.ts";

export const SHOWN_MOVEMENTS = 10;
/** Claims have no index by time, so only the newest blocks are searched for them. */
const SEARCHED_BLOCKS = 2000;

/** Money in or out. `name` and `reason` may be an agent's words. */
export type Movement = {
  /** The block's hash, or the request ID while there is no block. */
  key: string;
  direction: "in" | "out";
  at: number;
  address: string;
  amount: Amount;
  status: Status;
  name?: string;
  own?: OwnAddress;
  reason?: string;
  budget?: string;
  /** Present for a named agent's payment. */
  agent?: string;
  /** It was found on the chain, and this profile did not sign it. */
  recovered?: true;
  withdrawal?: true;
};

/**
 * The newest payments in and out: those recorded here, and those of `onChain` that another wallet program made.
 * A transfer between the wallet's own addresses appears only if it was made as a payment, and is marked.
 */
export async function readActivity(tx: Tx, onChain: Movement[]): Promise<Movement[]> {
  const others = [...await claims(tx), ...onChain];
  const paid = await payments(tx);
  const ours = await ownAddresses(tx, [...paid, ...others].map(({ address }) => address));
  const own = new Map(ours.map((found) => [found.address, found]));
  const all = [...paid, ...others.filter(({ address }) => !own.has(address))];
  const newest = [...Map.groupBy(all, ({ key }) => key).values()]
    .map((copies) => copies[0]!)
    .sort((a, b) => b.at - a.at)
    .slice(0, SHOWN_MOVEMENTS);
  const labels = await labelsOf(tx, newest.map(({ address }) => address));
  const names = new Map(labels.map(({ address, label }) => [address, label]));
  return newest.map((movement) => ({ ...movement, name: names.get(movement.address), own: own.get(movement.address) }));
}

async function payments({ sql, profile }: Tx): Promise<Movement[]> {
  const rows = await sql.all<PaymentRow>(
    "SELECT * FROM payments WHERE network = ? ORDER BY seq DESC LIMIT ?",
    profile.settings.network,
    SHOWN_MOVEMENTS,
  );
  return rows.map(toPayment).map((payment) => ({
    key: payment.hash ?? `request ${payment.requestId}`,
    direction: "out",
    at: payment.publishedAt ?? payment.createdAt,
    address: payment.destination,
    amount: toAmount(payment.amountRaw),
    status: payment.status,
    reason: payment.reason,
    budget: payment.budget,
    agent: toBriefRecord(payment).agent,
    recovered: payment.recovered,
    withdrawal: payment.withdrawal,
  }));
}

async function claims({ sql, profile }: Tx): Promise<Movement[]> {
  const rows = await sql.all<{ hash: Hex; payer: Hex; amount_raw: string; decided_at: number; invoice: string | null }>(
    `SELECT hash, payer, amount_raw, decided_at, (
       SELECT id || ifnull(': ' || memo, '') FROM invoices WHERE network = blocks.network AND idx = blocks.idx
     ) AS invoice FROM blocks NOT INDEXED
     WHERE rowid > (SELECT max(rowid) FROM blocks) - ? AND network = ? AND state = 'confirmed' AND payer IS NOT NULL
     ORDER BY rowid DESC LIMIT ?`,
    SEARCHED_BLOCKS,
    profile.settings.network,
    // An invoice's payment is claimed twice, the second time from our own address.
    2 * SHOWN_MOVEMENTS,
  );
  return rows.map((row) => ({
    key: row.hash,
    direction: "in",
    at: row.decided_at,
    address: toAddress(row.payer),
    amount: toAmount(BigInt(row.amount_raw)),
    status: "published",
    reason: row.invoice === null ? undefined : `Invoice ${row.invoice}`,
  }));
}
