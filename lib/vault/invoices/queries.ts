import { toAddress } from "../../protocol/address.ts";
import { sum, toAmount } from "../../protocol/amount.ts";
import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Network } from "../../protocol/network.ts";
import { paymentLink, paymentUri } from "../../protocol/payment_uri.ts";
import { type Page, pageNewestFirst } from "../db/cursor.ts";
import type { Tx } from "../context.ts";

/** Anyone can send dust to an invoice, so only its largest payments are listed. All of them count. */
export const MAX_LISTED_PAYMENTS = 100;
const ROWS_AT_ONCE = 500;

export type InvoiceStatus = "open" | "partial" | "paid" | "overpaid" | "expired";
export type Invoice = ReturnType<typeof toInvoice>;
export type InvoiceQuery = { limit: number; cursor?: string; status?: InvoiceStatus };

export type InvoiceRow = {
  seq: number;
  network: Network;
  id: string;
  idx: number;
  public_key: Hex;
  amount_raw: string | null;
  memo: string | null;
  created_at: number;
  expires_at: number | null;
  phase: "waiting" | "busy" | "paid";
  counted_height: number;
  settled_height: number;
  /** The amounts of its confirmed claims, with commas between. */
  claimed: string | null;
};

type PaymentRow = { hash: Hex; send_hash: Hex; payer: Hex; amount_raw: string; decided_at: number; sent_at: number };

const CLAIMS = "blocks INDEXED BY blocks_position";
const IS_CLAIM = "state = 'confirmed' AND purpose = 'receive'";

/** `rest` is SQL of our own that follows WHERE; values go in `args`. */
export function selectInvoices({ sql, profile }: Tx, rest: string, ...args: (string | number)[]) {
  return sql.all<InvoiceRow>(
    `SELECT invoices.*, public_key, (
       SELECT group_concat(amount_raw) FROM ${CLAIMS}
       WHERE network = invoices.network AND idx = invoices.idx AND ${IS_CLAIM}
     ) AS claimed
     FROM invoices JOIN addresses USING (idx) WHERE +network = ? AND ${rest}`,
    profile.settings.network,
    ...args,
  );
}

export async function findInvoice(tx: Tx, by: "id" | "idx", value: string | number) {
  return (await selectInvoices(tx, `network = ? AND ${by} = ?`, tx.profile.settings.network, value))[0];
}

export async function requireInvoice(tx: Tx, index: number): Promise<InvoiceRow> {
  const row = await findInvoice(tx, "idx", index);
  if (!row) throw new TypeError("Not an invoice's index");
  return row;
}

function receivedRaw({ claimed }: InvoiceRow): bigint {
  return sum(claimed?.split(",").map(BigInt) ?? []);
}

/** What is still owed. An invoice for any amount is paid by 1 raw. */
export function dueRaw(row: InvoiceRow): bigint {
  return BigInt(row.amount_raw ?? 1) - receivedRaw(row);
}

function statusOf(row: InvoiceRow, now: number): InvoiceStatus {
  const due = dueRaw(row);
  if (due <= 0n) return due < 0n && row.amount_raw !== null ? "overpaid" : "paid";
  if (now >= (row.expires_at ?? Infinity)) return "expired";
  return row.claimed === null ? "open" : "partial";
}

function toInvoice(row: InvoiceRow, payments: PaymentRow[], now: number) {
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
    received: toAmount(receivedRaw(row)),
    ...(row.memo !== null && { memo: row.memo }),
    createdAt: row.created_at,
    ...(row.expires_at !== null && { expiresAt: row.expires_at }),
    payments: payments.map((payment) => ({
      payer: toAddress(payment.payer),
      hash: payment.send_hash,
      receiveHash: payment.hash,
      amount: toAmount(BigInt(payment.amount_raw)),
      receivedAt: payment.decided_at,
      late: payment.sent_at >= (row.expires_at ?? Infinity),
    })),
    ...(unlistedPayments > 0 && { unlistedPayments }),
  };
}

export async function describeInvoice({ sql, now }: Tx, row: InvoiceRow): Promise<Invoice> {
  const payments = row.claimed === null ? [] : await sql.all<PaymentRow>(
    `SELECT *, ifnull((SELECT sent_at FROM invoice_sends WHERE hash = send_hash), decided_at) AS sent_at FROM (
       SELECT hash, send_hash, payer, amount_raw, decided_at, height FROM ${CLAIMS}
       WHERE network = ? AND idx = ? AND ${IS_CLAIM} ORDER BY length(amount_raw) DESC, amount_raw DESC LIMIT ?
     ) ORDER BY height`,
    row.network,
    row.idx,
    MAX_LISTED_PAYMENTS,
  );
  return toInvoice(row, payments, now);
}

export async function getInvoice(tx: Tx, id: string): Promise<Invoice> {
  const row = await findInvoice(tx, "id", id);
  if (row) return await describeInvoice(tx, row);
  throw new AttoError("INVOICE_NOT_FOUND", "No invoice on this network has that id. invoice_list shows them all.");
}

/** Newest first. */
export async function listInvoices(tx: Tx, query: InvoiceQuery): Promise<Page<Invoice>> {
  const { status } = query;
  const page = await pageNewestFirst(query, ["invoices", status], async (belowSeq, count) => {
    const found: InvoiceRow[] = [];
    while (found.length < count) {
      const rows = await selectInvoices(
        tx,
        "seq < ? ORDER BY seq DESC LIMIT ?",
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
