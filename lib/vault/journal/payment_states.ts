import { AttoError } from "../../core/errors.ts";
import { CLOCK_TOLERANCE_MS } from "../../core/two_clocks.ts";
import type { Hex } from "../../protocol/hex.ts";
import { activateIfRoom } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Tx } from "../context.ts";
import type { Approval } from "../grant/approvals.ts";
import { debitBudget } from "../grant/budgets.ts";
import { addSpending } from "../grant/spending.ts";
import type { OwnBlock } from "./blocks.ts";
import { type Payment, savePayment, type Status } from "./payments.ts";

// A payment's life. It enters the journal together with its first signed block, and from then on has one status:
//
//   reserved    It holds its allowance and accounts, and no block that pays the payee is outstanding.
//   signed      The block that pays the payee is stored, and a call is publishing it or a seller holds it.
//   unknown     A call ended while one of its blocks was undecided. A retry offers the same bytes.
//   published   The block that pays the payee is confirmed.
//   failed      It is proved that nothing was paid, and the allowance is free again.

const UNDER_WAY = ["reserved", "signed", "unknown"] as const;

/** Every change of status, by the name of the function below that makes it. */
const TRANSITIONS = {
  markSigned: { from: ["reserved", "unknown"], to: "signed" },
  markUnknown: { from: UNDER_WAY, to: "unknown" },
  markForRebuild: { from: ["signed"], to: "reserved" },
  publishPayment: { from: [...UNDER_WAY, "failed"], to: "published" },
  failPayment: { from: UNDER_WAY, to: "failed" },
} satisfies Record<string, { from: readonly Status[]; to: Status }>;

async function move(tx: Tx, payment: Payment, name: keyof typeof TRANSITIONS, change: Partial<Payment>): Promise<void> {
  const { from, to }: { from: readonly Status[]; to: Status } = TRANSITIONS[name];
  if (!from.includes(payment.status)) throw new TypeError(`${name} does not apply to a ${payment.status} payment`);
  await savePayment(tx, { ...payment, ...change, status: to });
}

/** The block that pays the payee has been signed. */
export async function markSigned(tx: Tx, payment: Payment, hash: Hex): Promise<void> {
  const signedAt = { ours: tx.now, node: tx.nodeNow ?? tx.now };
  await move(tx, payment, "markSigned", {
    hash,
    signedAt,
    // A seller is only ever given one block.
    rebuild: payment.rebuild && !payment.purchase ? { until: payment.rebuild.until } : undefined,
  });
}

/** Its call is ending with a block undecided. Only a payment's first call may build it again, so that right ends too. */
export async function markUnknown(tx: Tx, payment: Payment): Promise<void> {
  await move(tx, payment, "markUnknown", { rebuild: undefined });
}

/** No call lasts longer, so this bounds the first call's right to rebuild even if it dies. */
export const FIRST_CALL_MS = 45_000;

/** The upper bound keeps a fast clock that was put right from prolonging the first call. */
export function mayRebuild(now: number, { until }: NonNullable<Payment["rebuild"]>): boolean {
  return now < until && until <= now + FIRST_CALL_MS + CLOCK_TOLERANCE_MS;
}

/** Its block lost to a rival. A second may follow `rebuild.on`, on a chain that cannot also hold the first. */
export async function markForRebuild(tx: Tx, payment: Payment, rebuild: Payment["rebuild"]): Promise<void> {
  await move(tx, payment, "markForRebuild", { hash: undefined, rebuild });
}

/** Also for a failed payment that turns up on the chain after all: it is counted again. */
export async function publishPayment(tx: Tx, payment: Payment, { hash, block }: OwnBlock): Promise<void> {
  const { requestId, destination, amountRaw, budget, signedAt } = payment;
  // It is dated by the later clock, so that a slow one cannot date it out of a window.
  const ours = Math.max(tx.now, signedAt?.ours ?? 0);
  const node = Math.max(tx.nodeNow ?? 0, signedAt?.node ?? 0, block.timestamp);
  const publishedAt = Math.max(ours, node, tx.latest);
  const otherDate = Math.abs(ours - node) > CLOCK_TOLERANCE_MS ? Math.min(ours, node) : undefined;
  await move(tx, payment, "publishPayment", { hash, publishedAt, otherDate, failure: undefined, rebuild: undefined });
  await addSpending(tx, payment, publishedAt);
  if (budget !== undefined) await debitBudget(tx, budget, amountRaw);
  const type = payment.status === "failed" ? "payment.reappeared" : "payment.published";
  await appendReceipt(tx, type, { requestId, destination, amountRaw, budget, hash });
}

/** Returns the allowance. Call it only with proof: its block was never signed, or a verified rival holds its height. */
export async function failPayment(tx: Tx, payment: Payment, cause?: Payment["failure"]): Promise<void> {
  const failure = cause ?? (payment.cancelRequested ? "cancelled" : payment.purchase?.voiding ? "voided" : "displaced");
  await move(tx, payment, "failPayment", { failure, rebuild: undefined });
  await appendReceipt(tx, "payment.failed", { requestId: payment.requestId, failure });
  // A plan cut short can leave a transfer pending there, which only an active address receives by itself.
  if (payment.plan.steps.length > 0) await activateIfRoom(tx, payment.index);
}

const FAILURES = {
  displaced: "Nothing was paid: another block took this payment's place. To pay after all, use a new requestId.",
  "paid-elsewhere": "Another copy of this wallet has just paid this address this amount, so this one did not. " +
    "Do not pay again unless the owner says so.",
  cancelled: "Nothing was paid: the owner cancelled this payment. Do not send it again unless they ask.",
  voided: "Nothing was paid: the seller did not take the payment, so it was voided. To try again, use a new requestId.",
  rejected: "Nothing was paid: the owner rejected this payment. Do not send it again unless they ask.",
};

export function requestFailed(failure: Payment["failure"], approval?: Approval): AttoError {
  const { by, reason } = failure === "rejected" && approval?.refusal || {};
  if (by === "agent") {
    const message = "Nothing was paid: this request was withdrawn. To pay after all, use a new requestId.";
    return new AttoError("REQUEST_FAILED", message, { details: { failure: "withdrawn" } });
  }
  if (reason) {
    const message = `${FAILURES.rejected} Their reason: ${JSON.stringify(reason)}`;
    return new AttoError("REQUEST_FAILED", message, { details: { failure, reason } });
  }
  const message = failure ? FAILURES[failure] : "Nothing was paid. To pay after all, use a new requestId.";
  return new AttoError("REQUEST_FAILED", message, { details: failure && { failure } });
}
