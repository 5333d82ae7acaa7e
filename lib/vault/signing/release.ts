import type { Hex } from "../../protocol/hex.ts";
import type { Tx } from "../context.ts";
import { blocksOfRequests, findBlock, updateBlock } from "../journal/blocks.ts";
import { failPayment, markUnknown } from "../journal/payment_states.ts";
import { findPayment, isUnfinished } from "../journal/payments.ts";
import { toStepRecord } from "../journal/records.ts";

/** What a caller needs to know about a payment that may yet confirm. */
export type Unsettled = { requestId: string; hash?: Hex; steps?: { id: string; hash?: Hex; status: string }[] };

/** A call has stopped publishing this block. `refused` means that the node turned it down and does not hold it. */
export async function releaseBlock(tx: Tx, hash: Hex, refused: boolean): Promise<void> {
  const own = await findBlock(tx, hash);
  if (!own) return;
  // A payment's block stays outstanding whatever a node says. Any other can simply be made again.
  if (refused && own.state === "signed" && own.requestId === undefined) {
    // A send is remembered, so that it is known for ours if it is confirmed after all.
    if (own.block.type === "SEND") await updateBlock(tx, { ...own, state: "displaced", decidedAt: tx.now });
    else await tx.sql.run("DELETE FROM blocks WHERE hash = ?", hash);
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
  if (payment.status !== "unknown" || payment.rebuild) await markUnknown(tx, payment);
  const steps = payment.plan.steps.map((step) => toStepRecord(step, { ...payment, status: "unknown" }, blocks))
    .map((step) => ({ id: step.id, ...("hash" in step && { hash: step.hash }), status: step.status }));
  return { requestId, ...(payment.hash && { hash: payment.hash }), ...(steps.length > 0 && { steps }) };
}
