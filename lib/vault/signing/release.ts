import type { Hex } from "../../protocol/hex.ts";
import { blocksOfRequests, findBlock, updateBlock } from "../journal/blocks.ts";
import { failPayment } from "../journal/outcomes.ts";
import { findPayment, isUnfinished, savePayment } from "../journal/payments.ts";
import { toStepRecord } from "../journal/records.ts";
import type { Tx } from "../context.ts";

/** What a caller needs to know about a payment that may yet confirm. */
export type Unsettled = { requestId: string; hash?: Hex; steps?: { id: string; hash?: Hex; status: string }[] };

/** A call has stopped publishing this block. `refused` means that the node turned it down and does not hold it. */
export async function releaseBlock(tx: Tx, hash: Hex, refused: boolean): Promise<void> {
  const own = await findBlock(tx, hash);
  if (!own) return;
  // A payment's block is kept whatever a node says. Any other can simply be made again.
  if (refused && own.state === "signed" && own.requestId === undefined) {
    await tx.sql.run("DELETE FROM blocks WHERE hash = ?", hash);
  } else {
    await updateBlock(tx, { ...own, publishLeaseUntil: 0, refused: refused && own.state === "confirmed" });
  }
}

/** A call for this payment is ending in an error. Returns how the payment stands. */
export async function leavePayment(
  tx: Tx,
  requestId: string,
): Promise<Unsettled | "published" | "failed" | "unsigned"> {
  const payment = await findPayment(tx, requestId);
  if (!payment) return "unsigned";
  if (!isUnfinished(payment)) return payment.status === "published" ? "published" : "failed";
  if (payment.rebuild?.on) {
    await failPayment(tx, payment);
    return "failed";
  }
  const blocks = await blocksOfRequests(tx, [requestId]);
  if (blocks.length === 0) return "unsigned";
  const left = { ...payment, status: "unknown", rebuild: undefined } as const;
  if (payment.status !== "unknown" || payment.rebuild) await savePayment(tx, left);
  const steps = payment.plan.steps.map((step) => toStepRecord(step, left, blocks))
    .map((step) => ({ id: step.id, ...("hash" in step && { hash: step.hash }), status: step.status }));
  return { requestId, ...(payment.hash && { hash: payment.hash }), ...(steps.length > 0 && { steps }) };
}
