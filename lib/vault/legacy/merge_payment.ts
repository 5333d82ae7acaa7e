import { appendReceipt } from "../audit/receipts.ts";
import { addSpending } from "../grant/spending.ts";
import { blocksOfRequests, type OwnBlock, saveBlock, updateBlock } from "../journal/blocks.ts";
import { failPayment, publishPayment } from "../journal/outcomes.ts";
import { findPayment, isUnfinished, type Payment, savePayment } from "../journal/payments.ts";
import { saveBinding } from "../journal/requests.ts";
import type { Tx } from "../context.ts";
import type { Imported } from "./convert.ts";
import { addPayments, bindingOf } from "./take_journal.ts";

/**
 * Takes in one of the original's records, whatever its request ID means here. Taking it in again changes nothing.
 * Where the two programs made different payments under one ID, both count, and only one keeps the ID and can finish.
 */
export async function mergePayment(tx: Tx, theirs: Imported): Promise<void> {
  const { requestId, status } = theirs.payment;
  const payment = await findPayment(tx, requestId);
  if (!payment) return await addPayments(tx, [theirs]);
  const ours = { payment, blocks: await blocksOfRequests(tx, [requestId]) };
  const aside = setAside(theirs, `original:${requestId}`);
  const wasSetAside = await findPayment(tx, aside.payment.requestId);
  if (wasSetAside?.createdAt === theirs.payment.createdAt) return await mergePayment(tx, aside);
  if (isSamePayment(ours, theirs)) return await bringUpToDate(tx, ours, theirs);
  if (status === "failed") return;
  await appendReceipt(tx, "original.id-clash", { requestId });
  if (payment.status === "published" || !paysTheSame(payment, theirs.payment)) return await mergePayment(tx, aside);
  // Left under the ID, ours could end as "nothing was paid", and the agent would pay what the original already has.
  await rename(tx, payment, `replaced:${crypto.randomUUID()}`);
  await addPayments(tx, [theirs]);
}

function paysTheSame(a: Payment, b: Payment): boolean {
  return a.network === b.network && a.destination === b.destination && a.amountRaw === b.amountRaw;
}

/** One record that was imported earlier, unless each program has since made a block of its own for the same leg. */
function isSamePayment(ours: Imported, theirs: Imported): boolean {
  const hasRival = ({ stepId, purpose, hash }: OwnBlock) =>
    ours.blocks.some((own) => own.purpose === purpose && own.stepId === stepId && own.hash !== hash);
  const [a, b] = [ours.payment, theirs.payment];
  return paysTheSame(a, b) && a.createdAt === b.createdAt && a.index === b.index && !theirs.blocks.some(hasRival);
}

async function bringUpToDate(tx: Tx, ours: Imported, theirs: Imported): Promise<void> {
  const known = new Map(ours.blocks.map((own) => [own.hash, own]));
  const added = theirs.blocks.filter(({ hash }) => !known.has(hash));
  // The original's word that a payment failed does not cover a block that was signed here since.
  const isSignedHere = ({ state, hash, signature }: OwnBlock) =>
    state === "signed" && !!signature && !theirs.blocks.some((own) => own.hash === hash && own.signature);
  const hasFailed = theirs.payment.status === "failed" && isUnfinished(ours.payment) && !ours.blocks.some(isSignedHere);
  for (const own of added) await saveBlock(tx, own);
  for (const own of theirs.blocks) {
    const held = known.get(own.hash);
    const isDecided = own.state === "confirmed" ? held?.state !== "confirmed" : hasFailed && held?.state === "signed";
    if (held && isDecided) await updateBlock(tx, { ...held, ...own });
  }
  if (ours.payment.status === "published") return;
  const payment = { ...ours.payment, hash: ours.payment.hash ?? theirs.payment.hash };
  if (theirs.payment.status === "published") {
    const paying = theirs.blocks.find(({ purpose }) => purpose === "payment");
    if (paying) return await publishPayment(tx, payment, paying);
    await savePayment(tx, { ...payment, status: "published", publishedAt: tx.now, failure: undefined });
    return await addSpending(tx, payment.network, tx.now, payment.amountRaw);
  }
  if (hasFailed) return await failPayment(tx, payment);
  // Even one that was cancelled here holds allowance again while a new block of it may confirm.
  if (added.some(({ state }) => state === "signed")) {
    await savePayment(tx, { ...payment, status: "unknown", failure: undefined });
  }
}

/** Under another ID, and never to be offered to a node from here. */
function setAside({ payment, blocks }: Imported, requestId: string): Imported {
  return {
    payment: { ...payment, requestId, ...(isUnfinished(payment) && { cancelRequested: true }) },
    blocks: blocks.map((own) => ({ ...own, requestId })),
  };
}

async function rename(tx: Tx, payment: Payment, requestId: string): Promise<void> {
  await saveBinding(tx, requestId, bindingOf(payment));
  for (const table of ["payments", "blocks"]) {
    await tx.sql.run(`UPDATE ${table} SET request_id = ? WHERE request_id = ?`, requestId, payment.requestId);
  }
  await savePayment(tx, setAside({ payment, blocks: [] }, requestId).payment);
}
