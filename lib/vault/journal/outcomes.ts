import { AttoError } from "../../core/errors.ts";
import { activateIfRoom } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { debitBudget } from "../grant/budgets.ts";
import { addSpending } from "../grant/spending.ts";
import type { Tx } from "../context.ts";
import type { OwnBlock } from "./blocks.ts";
import { type Payment, savePayment } from "./payments.ts";

// The two ways that a payment ends.

/** Also for a failed payment that turns up on the chain after all: it is counted again. */
export async function publishPayment(tx: Tx, payment: Payment, { hash, block }: OwnBlock): Promise<void> {
  // A node chooses the block's date, so alone it could date a payment out of every window.
  const publishedAt = Math.max(tx.now, block.timestamp);
  const { requestId, destination, amountRaw, budget, network } = payment;
  await savePayment(tx, {
    ...payment,
    status: "published",
    hash,
    publishedAt,
    failure: undefined,
    rebuild: undefined,
  });
  await addSpending(tx, network, publishedAt, amountRaw);
  if (budget !== undefined) await debitBudget(tx, budget, amountRaw);
  const kind = payment.status === "failed" ? "payment.reappeared" : "payment.published";
  await appendReceipt(tx, kind, { requestId, destination, amountRaw, budget, hash });
}

/** Returns the allowance. Call it only with proof: its block was never signed, or a verified rival holds its height. */
export async function failPayment(tx: Tx, payment: Payment, cause?: Payment["failure"]): Promise<void> {
  const failure = cause ?? (payment.cancelRequested ? "cancelled" : "displaced");
  await savePayment(tx, { ...payment, status: "failed", failure, rebuild: undefined });
  await appendReceipt(tx, "payment.failed", { requestId: payment.requestId, failure });
  // A plan cut short can leave a transfer pending there, which only an active address receives by itself.
  if (payment.plan.steps.length > 0) await activateIfRoom(tx, payment.index);
}

const FAILURES = {
  displaced: "Nothing was paid: another block took this payment's place. To pay after all, use a new requestId.",
  "paid-elsewhere": "Another copy of this wallet has just paid this address this amount, so this one did not. " +
    "Do not pay again unless the owner says so.",
  cancelled: "Nothing was paid: the owner cancelled this payment. Do not send it again unless they ask.",
  rejected: "Nothing was paid: the owner rejected this payment. Do not send it again unless they ask.",
};

export function requestFailed(failure: Payment["failure"]): AttoError {
  const message = failure ? FAILURES[failure] : "Nothing was paid. To pay after all, use a new requestId.";
  return new AttoError("REQUEST_FAILED", message, { details: failure && { failure } });
}
