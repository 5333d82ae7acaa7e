import { MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { REFUND_PREFIX } from "../../core/principal.ts";
import { toAddress } from "../../protocol/address.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Network } from "../../protocol/network.ts";
import { paymentLink, paymentUri } from "../../protocol/payment_uri.ts";
import type { Price } from "../../protocol/quote.ts";
import type { Tx } from "../context.ts";
import { type Page, pageNewestFirst } from "../db/cursor.ts";
import { qualifiedId, readerOf, shownId, storedId } from "../db/ownership.ts";
import { IS_BORNE_OUT, IS_UNCLAIMED, readListener, sourceOf, sumOf } from "./pending.ts";

/** Anyone can send dust to an invoice, so only its largest payments are listed. All of them count. */
export const MAX_LISTED_PAYMENTS = 100;
const ROWS_AT_ONCE = 500;
/** What the node listed this recently counts as current. */
const FRESH_MS = 15_000;
/** A node says "nothing is pending" only by silence, so a new verdict of expiry may yet be overturned. */
const NEW_VERDICT_MS = MINUTE_MS;

export const INVOICE_STATUSES = ["open", "partial", "paid", "overpaid", "expired", "cancelled"] as const;
export type InvoiceStatus = typeof INVOICE_STATUSES[number];
export type Invoice = ReturnType<typeof toInvoice> & { refunded?: Amount };
export type InvoiceQuery = { limit: number; cursor?: string; status?: InvoiceStatus };

export type InvoiceRow = {
  seq: number;
  network: Network;
  id: string;
  agent: string;
  idx: number;
  public_key: Hex;
  amount_raw: string | null;
  quote: string | null;
  memo: string | null;
  created_at: number;
  expires_at: number | null;
  cancelled_at: number | null;
  lapsed_at: number | null;
  marker: number;
  /** It is `busy` while payments are being counted or forwarded. */
  phase: "waiting" | "busy" | "paid";
  counted_height: number;
  counted_hash: Hex | null;
  settled_height: number;
  listed_at: number | null;
  verified_at: number | null;
  // Each of these is a list of amounts, with commas between.
  claimed: string | null;
  withdrawn: string | null;
  pending: string | null;
  pending_on_time: string | null;
};

type PaymentRow = { hash: Hex; send_hash: Hex; payer: Hex; amount_raw: string; decided_at: number; sent_at: number };

export const CLAIMS = "blocks INDEXED BY blocks_position WHERE state = 'confirmed' AND purpose = 'receive'";
const OWN_CLAIMS =
  `SELECT group_concat(amount_raw) FROM ${CLAIMS} AND network = invoices.network AND idx = invoices.idx`;
const PENDING = `SELECT group_concat(amount) FROM pending_payments
  WHERE source = ?1 AND idx = invoices.idx AND ${IS_UNCLAIMED}`;

/** `rest` is SQL of our own that follows WHERE; values go in `args`. */
export function selectInvoices(tx: Tx, rest: string, ...args: (string | number | null)[]) {
  return tx.sql.all<InvoiceRow>(
    `SELECT invoices.*, public_key,
       (SELECT listed_at FROM address_checks WHERE source = ?1 AND idx = invoices.idx) AS listed_at,
       (SELECT verified_at FROM address_checks WHERE source = ?1 AND idx = invoices.idx) AS verified_at,
       (${OWN_CLAIMS} AND ${IS_BORNE_OUT}) AS claimed, (${OWN_CLAIMS} AND NOT (${IS_BORNE_OUT})) AS withdrawn,
       (${PENDING}) AS pending, (${PENDING} AND sent_at < expires_at) AS pending_on_time
     FROM invoices JOIN addresses USING (idx) WHERE +network = ?2 AND ${rest}`,
    sourceOf(tx),
    tx.profile.settings.network,
    ...args,
  );
}

/** An ID is taken as the caller knows it. */
export async function findInvoice(tx: Tx, by: "id" | "idx", value: string | number) {
  const stored = by === "id" ? storedId(tx, `${value}`) : value;
  return (await selectInvoices(tx, `network = ? AND ${by} = ?`, tx.profile.settings.network, stored))[0];
}

export async function requireInvoice(tx: Tx, index: number): Promise<InvoiceRow> {
  const row = await findInvoice(tx, "idx", index);
  if (!row) throw new TypeError("Not an invoice's index");
  return row;
}

/** What is still owed. An invoice for any amount is paid by 1 raw. */
export function dueRaw(row: InvoiceRow): bigint {
  return BigInt(row.amount_raw ?? 1) - sumOf(row.claimed);
}

function statusOf(row: InvoiceRow, now: number): InvoiceStatus {
  const due = dueRaw(row);
  if (due <= 0n) return due < 0n && row.amount_raw !== null ? "overpaid" : "paid";
  if (row.cancelled_at !== null) return "cancelled";
  // The clock alone cannot make an invoice expired: the node must have been asked, and must not hold its payment.
  if (now >= (row.lapsed_at ?? Infinity) && sumOf(row.pending_on_time) < due) return "expired";
  return row.claimed === null ? "open" : "partial";
}

/** A listener has missed nothing since `coveredSince`. */
function mayBeBehind(row: InvoiceRow, now: number, coveredSince: number): boolean {
  if (row.verified_at === null) return true;
  if (dueRaw(row) <= 0n) return false;
  const isUndecided = row.cancelled_at === null && now >= (row.expires_at ?? Infinity) &&
    now < (row.lapsed_at ?? Infinity) + NEW_VERDICT_MS;
  return isUndecided || (row.listed_at ?? 0) < Math.min(coveredSince, now - FRESH_MS);
}

function toInvoice(row: InvoiceRow, payments: PaymentRow[], now: number, coveredSince: number) {
  const address = toAddress(row.public_key);
  const amountRaw = row.amount_raw === null ? undefined : BigInt(row.amount_raw);
  const unlistedPayments = (row.claimed?.split(",").length ?? 0) - payments.length;
  return {
    id: row.id,
    index: row.idx,
    address,
    uri: paymentUri(address, amountRaw),
    ...(row.network === "LIVE" && { link: paymentLink(address, amountRaw) }),
    status: statusOf(row, now),
    ...(amountRaw !== undefined && { amount: toAmount(amountRaw) }),
    ...(row.quote !== null && { quote: JSON.parse(row.quote) as Price & { usd: string } }),
    received: toAmount(sumOf(row.claimed)),
    ...(row.pending !== null && { pending: toAmount(sumOf(row.pending)) }),
    ...(row.withdrawn !== null && { withdrawn: toAmount(sumOf(row.withdrawn)) }),
    ...(mayBeBehind(row, now, coveredSince) && { mayBeBehind: true as const }),
    ...(row.memo !== null && { memo: row.memo }),
    createdAt: row.created_at,
    ...(row.expires_at !== null && { expiresAt: row.expires_at }),
    ...(row.cancelled_at !== null && { cancelledAt: row.cancelled_at }),
    payments: payments.map((payment) => ({
      payer: toAddress(payment.payer),
      hash: payment.send_hash,
      receiveHash: payment.hash,
      amount: toAmount(BigInt(payment.amount_raw)),
      receivedAt: payment.decided_at,
      late: payment.sent_at >= Math.min(row.expires_at ?? Infinity, row.cancelled_at ?? Infinity),
    })),
    ...(unlistedPayments > 0 && { unlistedPayments }),
  };
}

export async function describeInvoice(tx: Tx, row: InvoiceRow): Promise<Invoice> {
  const payments = row.claimed === null ? [] : await tx.sql.all<PaymentRow>(
    `SELECT *, ifnull((SELECT sent_at FROM invoice_sends WHERE hash = send_hash), decided_at) AS sent_at FROM (
       SELECT hash, send_hash, payer, amount_raw, decided_at, height FROM ${CLAIMS}
       AND network = ? AND idx = ? AND ${IS_BORNE_OUT} ORDER BY length(amount_raw) DESC, amount_raw DESC LIMIT ?
     ) ORDER BY height`,
    row.network,
    row.idx,
    MAX_LISTED_PAYMENTS,
  );
  const refunds = row.claimed === null ? undefined : await tx.sql.get<{ amounts: string | null }>(
    `SELECT group_concat(amount_raw) AS amounts FROM payments
     WHERE request_id > ?1 AND request_id < ?1 || 'G' AND +status = 'published' AND +network = ?2
     AND +destination IN (SELECT value FROM json_each(?3))`,
    refundPrefix(row),
    row.network,
    JSON.stringify(payments.map(({ payer }) => toAddress(payer))),
  );
  return {
    ...toInvoice(
      { ...row, id: shownId(tx, row.id) },
      payments,
      tx.now,
      (await readListener(tx))?.covered_since ?? Infinity,
    ),
    ...(refunds?.amounts && { refunded: toAmount(sumOf(refunds.amounts)) }),
  };
}

/** The stored request ID of each of this invoice's refunds is this, and then the hash of the payment that it returns. */
export function refundPrefix({ agent, idx }: InvoiceRow): string {
  return qualifiedId(agent, `${REFUND_PREFIX}${idx}/`);
}

export async function requireInvoiceById(tx: Tx, id: string): Promise<InvoiceRow> {
  const row = await findInvoice(tx, "id", id);
  if (row && !row.marker) return row;
  throw new AttoError("INVOICE_NOT_FOUND", "No invoice on this network has that id. invoice_list shows them all.");
}

export async function getInvoice(tx: Tx, id: string): Promise<Invoice> {
  return await describeInvoice(tx, await requireInvoiceById(tx, id));
}

/** The newest that are open or partly paid. Unlike a list by status, it does not read every invoice ever made. */
export async function openInvoices(tx: Tx, count: number): Promise<Invoice[]> {
  const rows = await selectInvoices(
    tx,
    `phase <> 'paid' AND NOT marker AND cancelled_at IS NULL AND ifnull(lapsed_at > ?, 1)
     ORDER BY seq DESC LIMIT ?`,
    tx.now,
    10 * count,
  );
  const invoices: Invoice[] = [];
  for (const row of rows.filter((row) => dueRaw(row) > 0n).slice(0, count)) {
    invoices.push(await describeInvoice(tx, row));
  }
  return invoices;
}

/** Newest first. */
export async function listInvoices(tx: Tx, query: InvoiceQuery): Promise<Page<Invoice>> {
  const { status } = query;
  const page = await pageNewestFirst(query, ["invoices", status], async (belowSeq, count) => {
    const found: InvoiceRow[] = [];
    while (found.length < count) {
      const rows = await selectInvoices(
        tx,
        "NOT marker AND ifnull(agent = ?, 1) AND seq < ? ORDER BY seq DESC LIMIT ?",
        readerOf(tx),
        belowSeq,
        status ? ROWS_AT_ONCE : count,
      );
      if (rows.length === 0) break;
      found.push(...rows.filter((row) => !status || statusOf(row, tx.now) === status));
      belowSeq = rows.at(-1)!.seq;
    }
    return found;
  });
  const items: Invoice[] = [];
  for (const row of page.items) items.push(await describeInvoice(tx, row));
  return { ...page, items };
}

/** The account of every invoice on this network. */
export async function invoiceAddresses({ sql, profile }: Tx) {
  const rows = await sql.all<Pick<InvoiceRow, "id" | "idx" | "public_key" | "memo">>(
    "SELECT id, idx, public_key, memo FROM invoices JOIN addresses USING (idx) WHERE network = ? ORDER BY idx",
    profile.settings.network,
  );
  return rows.map(({ id, idx, public_key, memo }) => ({
    id,
    index: idx,
    publicKey: public_key,
    ...(memo !== null && { memo }),
  }));
}
