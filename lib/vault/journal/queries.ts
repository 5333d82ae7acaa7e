import { AttoError } from "../../core/errors.ts";
import { canonicalAddress } from "../../protocol/address.ts";
import { type Amount, sum, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { resolveLabel } from "../accounts/labels.ts";
import type { Tx } from "../context.ts";
import { type Page, pageNewestFirst } from "../db/cursor.ts";
import { isVisibleSql, viewerOf } from "../db/ownership.ts";
import { budgetName, storedBudget } from "../grant/budgets.ts";
import { blocksOfRequests, selectBlocks } from "./blocks.ts";
import { asSeenBy, findPayment, type Payment, type PaymentRow, type Status, toPayment } from "./payments.ts";
import { type BriefRecord, type JournalRecord, toBriefRecord, toRecord } from "./records.ts";
import { storedRequestId } from "./requests.ts";

export type JournalQuery = {
  limit: number;
  cursor?: string;
  status?: Status;
  /** An address or a label. */
  recipient?: string;
  budget?: string;
  /** On the time of creation: from the first, and before the second. */
  sinceMs?: number;
  beforeMs?: number;
  brief?: boolean;
};

export async function requirePayment(tx: Tx, requestId: string): Promise<Payment> {
  const payment = await findPayment(tx, await storedRequestId(tx, requestId));
  if (payment) return payment;
  const message = "No payment has that request ID. One that was refused, or waits for approval, has no record.";
  throw new AttoError("JOURNAL_NOT_FOUND", message);
}

export async function getRecord(tx: Tx, requestId: string): Promise<JournalRecord> {
  const payment = await requirePayment(tx, requestId);
  return toRecord(asSeenBy(tx, payment), await blocksOfRequests(tx, [payment.requestId]));
}

export async function listRecords(tx: Tx, query: JournalQuery): Promise<Page<BriefRecord> & { spent: Amount }> {
  const filters = Object.entries({
    "status = ?": query.status,
    "destination = ?": query.recipient && await recipientAddress(tx, query.recipient),
    "budget = ?": query.budget && await storedBudget(tx, budgetName(query.budget)),
    "created_at >= ?": query.sinceMs,
    "created_at < ?": query.beforeMs,
  }).filter((filter): filter is [string, string | number] => filter[1] !== undefined);
  const where = [isVisibleSql(), "seq < ?", ...filters.map(([condition]) => condition)].join(" AND ");
  const page = await pageNewestFirst(query, [viewerOf(tx), filters], (belowSeq, count) =>
    tx.sql.all<PaymentRow>(
      `SELECT * FROM payments WHERE ${where} ORDER BY seq DESC LIMIT ?`,
      ...viewerOf(tx),
      belowSeq,
      ...filters.map(([, value]) => value),
      count,
    ));
  const payments = page.items.map(toPayment);
  const spent = toAmount(
    sum(payments.filter(({ status }) => status === "published").map(({ amountRaw }) => amountRaw)),
  );
  if (query.brief) return { ...page, spent, items: payments.map((payment) => toBriefRecord(asSeenBy(tx, payment))) };
  const blocks = Map.groupBy(
    await blocksOfRequests(tx, payments.map(({ requestId }) => requestId)),
    (own) => own.requestId,
  );
  return {
    ...page,
    spent,
    items: payments.map((payment) => toRecord(asSeenBy(tx, payment), blocks.get(payment.requestId) ?? [])),
  };
}

async function recipientAddress(tx: Tx, recipient: string): Promise<string> {
  const looksLikeAddress = /^(atto:\/\/|[a-z2-7]{61}$)/i.test(recipient.trim());
  return looksLikeAddress ? canonicalAddress(recipient) : (await resolveLabel(tx, recipient)).address;
}

/** Our claims of a SEND that are confirmed or may yet be, the confirmed one first. */
export function claimsOf(tx: Tx, sendHash: Hex) {
  const where = "send_hash = ? AND +network = ? AND state <> 'displaced' ORDER BY state";
  return selectBlocks(tx, where, sendHash, tx.profile.settings.network);
}
