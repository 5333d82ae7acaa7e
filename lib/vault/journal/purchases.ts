import { AttoError, toFailure } from "../../core/errors.ts";
import type { Tx } from "../context.ts";
import { agentOf, isVisible } from "../db/ownership.ts";
import { requestFailed } from "./payment_states.ts";
import { findPayment, isUnfinished, type Payment, savePayment } from "./payments.ts";
import { conflict, storedRequestId } from "./requests.ts";

// A purchase is a payment whose signed block goes to a seller, who publishes it. This wallet never does.

/** An agent's older answers are dropped once its newer ones have this many characters. */
export const KEPT_ANSWERS_SIZE = 32 * 1024 * 1024;

/** An answer of 1 MiB as JSON, even if every character of it has to be escaped. */
export const MAX_ANSWER_LENGTH = 7 * 1024 * 1024;

export type PurchaseRow = { digest: string; resource: string; amount_raw: string; envelope: string | null };

export function findPurchaseRow({ sql }: Tx, requestId: string): Promise<PurchaseRow | undefined> {
  return sql.get<PurchaseRow>("SELECT * FROM purchases WHERE request_id = ?", requestId);
}

/** The purchase that this ID is bound to. It is an error for it to be bound to anything else. */
export async function matchPurchase(tx: Tx, requestId: string, digest: string): Promise<PurchaseRow | undefined> {
  const row = await findPurchaseRow(tx, requestId);
  if (row && row.digest !== digest) throw conflict("its method, URL or body differs");
  if (!row && await tx.sql.get("SELECT 1 FROM requests WHERE request_id = ?", requestId)) {
    throw conflict("that was a send");
  }
  const payment = row && await findPayment(tx, requestId);
  if (payment && !isVisible(tx, payment)) throw conflict("its budget differs");
  return row;
}

/** Otherwise a send could publish the seller's block, or use an approval that was given for the purchase. */
export async function requireNoPurchase(tx: Tx, requestId: string): Promise<void> {
  if (await findPurchaseRow(tx, requestId)) throw conflict("that was a paid_fetch");
}

/** Whether the seller has refused the payment or run out of time. A clock that was put back does not extend that. */
export function isVoidDue({ now }: Tx, { purchase, cancelRequested, signedAt, createdAt }: Payment): boolean {
  if (!purchase) return false;
  const heldMs = now - (signedAt?.ours ?? createdAt);
  return !!(purchase.voiding || cancelRequested) || heldMs >= purchase.holdMs || heldMs < -purchase.holdMs;
}

/** From here on its block is handed out no more. */
export async function markVoiding(tx: Tx, payment: Payment): Promise<Payment> {
  const marked = { ...payment, purchase: { ...payment.purchase!, voiding: true as const } };
  if (!payment.purchase!.voiding) await savePayment(tx, marked);
  return marked;
}

export async function requireOwnPurchase(tx: Tx, requestId: string): Promise<Payment> {
  const payment = await findPayment(tx, await storedRequestId(tx, requestId));
  if (payment?.purchase && payment.agent === agentOf(tx) && isVisible(tx, payment)) return payment;
  throw new AttoError("JOURNAL_NOT_FOUND", "No purchase has that requestId.");
}

/** What earlier calls with this ID have done. Null if they have signed nothing. */
export async function findPurchase(tx: Tx, given: string, digest: string) {
  const requestId = await storedRequestId(tx, given);
  const payment = await matchPurchase(tx, requestId, digest) && await findPayment(tx, requestId);
  if (!payment) return null;
  const kept = await tx.sql.get<{ answer: string }>(
    "SELECT answer FROM purchase_answers WHERE request_id = ?",
    requestId,
  );
  return { ...standingOf(tx, payment), answer: kept?.answer };
}

export type PurchaseStanding = ReturnType<typeof standingOf>;

export function standingOf(tx: Tx, payment: Payment) {
  const { status, hash, index, destination, amountRaw, failure } = payment;
  const state = status === "published" || status === "failed" ? status : isVoidDue(tx, payment) ? "due" : "held";
  const error = status === "failed" ? toFailure(requestFailed(failure)) : undefined;
  return { state, hash, index, destination, amountRaw, error } as const;
}

/** The seller has refused or failed, so the block is to be voided now and not at the deadline. */
export async function abandonPurchase(tx: Tx, requestId: string): Promise<void> {
  const payment = await requireOwnPurchase(tx, requestId);
  if (isUnfinished(payment)) await markVoiding(tx, payment);
}

/** The first answer stands. */
export async function saveAnswer(tx: Tx, given: string, answer: string): Promise<void> {
  const { requestId, agent } = await requireOwnPurchase(tx, given);
  const newest = "(SELECT ifnull(max(through_size), 0) FROM purchase_answers WHERE agent = ?1)";
  await tx.sql.run(
    `INSERT OR IGNORE INTO purchase_answers VALUES (?2, ?1, ${newest} + ?3, ?4)`,
    agent,
    requestId,
    answer.length,
    answer,
  );
  await tx.sql.run(
    `DELETE FROM purchase_answers WHERE agent = ?1 AND through_size <= ${newest} - ?2`,
    agent,
    KEPT_ANSWERS_SIZE,
  );
}
