import { type Block, workOrderOf } from "../../protocol/block.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Transaction } from "../../protocol/transaction.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Tx } from "../context.ts";
import { recordIncome } from "../invoices/income.ts";
import { findBlock, type OwnBlock, selectBlocks, updateBlock } from "../journal/blocks.ts";
import { failPayment, markForRebuild, mayRebuild, publishPayment } from "../journal/payment_states.ts";
import { findPayment, isUnfinished, type Payment, savePayment } from "../journal/payments.ts";

/** A block that the node calls confirmed, and whose signature the vault has made or checked. */
export type Proven = Transaction & { hash: Hex };

/** What the node showed of one account: some of its blocks, and the hash of its newest. */
export type Evidence = { index: number; blocks: Proven[]; headHash: Hex | null };

/** Only one block can hold a height, so each proven block decides every block of ours at that height. */
export async function settle(tx: Tx, evidence: Evidence): Promise<void> {
  for (const proven of evidence.blocks) {
    const { network, height } = proven.block;
    const ours = await selectBlocks(tx, "network = ? AND idx = ? AND height = ?", network, evidence.index, height);
    const winner = ours.find((own) => own.hash === proven.hash);
    if (winner) await confirm(tx, winner, proven);
    for (const own of ours) if (own !== winner) await displace(tx, own, evidence);
  }
}

async function confirm(tx: Tx, own: OwnBlock, { signature, work }: Proven): Promise<void> {
  const again = own.state === "confirmed";
  if (again && own.signature && !own.refused && own.publishLeaseUntil === 0) return;
  const decidedAt = again ? own.decidedAt : tx.now;
  await updateBlock(tx, {
    ...own,
    signature,
    work,
    state: "confirmed",
    publishLeaseUntil: 0,
    refused: false,
    decidedAt,
  });
  if (again) return;
  const { purpose, index, hash, amountRaw, requestId, block } = own;
  if (purpose === "payment") {
    const payment = (await findPayment(tx, requestId!))!;
    if (payment.status !== "published") return await publishPayment(tx, payment, own);
    // A second block is signed only on a chain that excludes the first, so the word that the first had paid was false.
    const named = payment.hash && await findBlock(tx, payment.hash);
    if (named && named.block.height < block.height) await savePayment(tx, { ...payment, hash });
    return;
  }
  const representative = block.type === "CHANGE" ? block.representativePublicKey : undefined;
  await appendReceipt(tx, `block.${purpose}`, { index, hash, amountRaw, requestId, representative });
  if (purpose === "receive") await recordIncome(tx, own);
}

async function displace(tx: Tx, own: OwnBlock, evidence: Evidence): Promise<void> {
  if (own.state === "displaced") return;
  // The node now contradicts itself. A payment that was reported as paid stays counted, and is never made again.
  if (own.state === "confirmed" && own.purpose === "payment") return await updateBlock(tx, { ...own, refused: true });
  await updateBlock(tx, { ...own, state: "displaced", decidedAt: tx.latest });
  if (own.purpose !== "payment" && own.purpose !== "gather") return;
  const payment = (await findPayment(tx, own.requestId!))!;
  // Once the block that pays is out, only its own fate decides the payment.
  if (!isUnfinished(payment) || (payment.hash ?? own.hash) !== own.hash) return;
  const since = evidence.blocks.filter(({ block }) => block.height >= own.block.height);
  if (own.purpose !== "payment") return await failPayment(tx, payment);
  if (since.some(({ block }) => isTwin(block, own.block))) return await failPayment(tx, payment, "paid-elsewhere");
  const rebuild = rebuildPoint(tx, payment, own.block, since, evidence.headHash);
  if (rebuild) await markForRebuild(tx, payment, rebuild);
  else await failPayment(tx, payment);
}

/** The same payment, as a copy of the wallet would have made it. */
function isTwin(block: Block, lost: Block): boolean {
  return block.type === "SEND" && lost.type === "SEND" && block.amount === lost.amount &&
    block.receiverPublicKey === lost.receiverPublicKey;
}

/**
 * Where a payment that was built on a stale head may be built again. `since` starts with its rival. The head must
 * descend from that, so that no chain can hold both blocks.
 */
function rebuildPoint(
  tx: Tx,
  payment: Payment,
  lost: Block,
  since: Proven[],
  headHash: Hex | null,
): Payment["rebuild"] {
  const { rebuild } = payment;
  if (!rebuild || !mayRebuild(tx.now, rebuild) || payment.cancelRequested) return undefined;
  let tip = workOrderOf(lost).target;
  for (const { block, hash } of since) {
    if (workOrderOf(block).target !== tip) return undefined;
    tip = hash;
  }
  return tip === headHash ? { until: rebuild.until, on: tip } : undefined;
}
