import { toAddress } from "../../protocol/address.ts";
import type { BlockOf } from "../../protocol/block.ts";
import type { Hex } from "../../protocol/hex.ts";
import { type OwnAccount, saveExaminedHeight } from "../accounts/accounts.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Tx } from "../context.ts";
import { ALL_AGENTS } from "../db/ownership.ts";
import { debitBudget, readBudgets } from "../grant/budgets.ts";
import { pauseAgents } from "../grant/pause.ts";
import { findBlock, type OwnBlock, saveBlock } from "../journal/blocks.ts";
import { failPayment, publishPayment } from "../journal/payment_states.ts";
import { findPayment, type Payment, unfinishedPayments } from "../journal/payments.ts";
import { saveBinding } from "../journal/requests.ts";
import { readRestore, saveRestore } from "../journal/restore_state.ts";
import type { BlockRange } from "./effects.ts";
import type { Proven } from "./settle.ts";

// A send that this profile did not sign means that it was put back to an earlier state, that a copy of it is running,
// or that the phrase is in other hands. So every block of our accounts is examined once, in order of height.

const RANGE_LENGTH = 200n;

type ProvenSend = Proven & { block: BlockOf<"SEND"> };

/** Examines those of the blocks that are next in order. Returns the ones to fetch next, or null at the head. */
export async function examine(tx: Tx, account: OwnAccount, blocks: Proven[]): Promise<BlockRange | null> {
  const { index, publicKey, head } = account;
  const { watchedSince = 0 } = tx.profile.flags;
  const firstRecent = blocks.find(({ block }) => block.timestamp >= watchedSince)?.block;
  let examined = account.examinedHeight || endOfHistory(account, blocks, watchedSince);
  for (const { block, ...proven } of blocks) {
    if (block.height !== examined + 1n) continue;
    if (block.type === "SEND" && !await findBlock(tx, proven.hash)) {
      await noteUnknownSend(tx, account, { ...proven, block });
    }
    examined = block.height;
  }
  if (examined !== account.examinedHeight) await saveExaminedHeight(tx, account, examined);
  if (!head || examined >= head.height) return null;
  // The history may be long, so its end is searched for from the top.
  const lowest = firstRecent?.height ?? head.height;
  const fromHeight = examined === 0n && lowest > RANGE_LENGTH ? lowest - RANGE_LENGTH : examined + 1n;
  return {
    index,
    publicKey,
    fromHeight,
    toHeight: head.height - fromHeight > RANGE_LENGTH ? fromHeight + RANGE_LENGTH : head.height,
  };
}

/**
 * The height of the last block from before the wallet came here, or 0 if these blocks do not show it. Only an account's
 * first examination goes by dates, because whoever signs a block can date it early.
 */
function endOfHistory({ head }: OwnAccount, blocks: Proven[], watchedSince: number): bigint {
  if (head && head.timestamp < watchedSince) return head.height;
  const last = blocks.findLast(({ block }) => block.timestamp < watchedSince)?.block.height;
  return last && blocks.some(({ block }) => block.height === last + 1n) ? last : 0n;
}

async function noteUnknownSend(tx: Tx, account: OwnAccount, send: ProvenSend): Promise<void> {
  const { hash, block: { amount: amountRaw, receiverPublicKey, timestamp: sentAt } } = send;
  const destination = toAddress(receiverPublicKey);
  const restore = await readRestore(tx);
  const finished = restore && await finishedElsewhere(tx, restore.unfinished, account, send);
  if (finished) return await countSend(tx, finished, account, send);

  // A restored wallet is read-only, and its owner is shown the list as it is found.
  if (!restore && !tx.profile.flags.sharedPhrase) await pauseAgents(tx, "unknown-send");
  const counted = !await staysUnderLimits(tx, account, receiverPublicKey);
  await appendReceipt(tx, "send.unknown", { index: account.index, hash, destination, amountRaw, sentAt, counted });
  if (!counted) return;
  const payment = await recoveredPayment(tx, account, send);
  await countSend(tx, payment, account, send);
  if (restore) await saveRestore(tx, { ...restore, recovered: [...restore.recovered, payment.requestId] });
  // One of ours that is yet to be signed may be this very payment, and must not make it again.
  for (const twin of await unfinishedPayments(tx)) {
    if (!twin.hash && twin.destination === destination && twin.amountRaw === amountRaw) {
      await failPayment(tx, twin, "paid-elsewhere");
    }
  }
  await tx.sql.run(
    `UPDATE approvals SET expires_at = 0 WHERE status = 'approved' AND amount_raw = ?
     AND (SELECT address FROM requests WHERE request_id = approvals.request_id) = ?`,
    amountRaw.toString(),
    destination,
  );
}

/** The payment, unfinished in a backup, that this block carried out. Its request ID then goes on working. */
async function finishedElsewhere(tx: Tx, requestIds: string[], { index }: OwnAccount, { block }: ProvenSend) {
  for (const requestId of requestIds) {
    const payment = (await findPayment(tx, requestId))!;
    const isSame = payment.index === index && payment.amountRaw === block.amount &&
      payment.destination === toAddress(block.receiverPublicKey);
    if (isSame && payment.status !== "published") return payment;
  }
}

/** Consolidating the pool and forwarding an invoice's funds look like this, and neither uses allowance. */
async function staysUnderLimits({ sql, profile }: Tx, from: OwnAccount, receiver: Hex): Promise<boolean> {
  const to = await sql.get<{ idx: number; saved: number }>(
    "SELECT idx, saved FROM addresses WHERE public_key = ?",
    receiver,
  );
  if (!to) return false;
  return !from.saved || !to.saved || [from.index, to.idx].every((index) => profile.grant.pool.indexes.includes(index));
}

async function recoveredPayment(tx: Tx, { index }: OwnAccount, { block, hash }: ProvenSend): Promise<Payment> {
  const { network, amount: amountRaw } = block;
  const destination = toAddress(block.receiverPublicKey);
  // An agent that knew the hash could have taken the plain ID first.
  const isTaken = await tx.sql.get("SELECT 1 FROM requests WHERE request_id = ?", `recovered-${hash}`);
  const requestId = `recovered-${isTaken ? crypto.randomUUID() : hash}`;
  await saveBinding(tx, requestId, { network, address: destination });
  // The chain does not say which budget paid, so each must be taken to have.
  for (const name of (await readBudgets(tx)).keys()) await debitBudget(tx, name, amountRaw);
  return {
    requestId,
    network,
    destination,
    amountRaw,
    status: "signed",
    createdAt: block.timestamp,
    index,
    sourceAddress: toAddress(block.publicKey),
    selection: "explicit",
    plan: { indexes: [index], steps: [] },
    actor: "agent",
    agent: ALL_AGENTS,
    approved: false,
    recovered: true,
  };
}

async function countSend(tx: Tx, payment: Payment, { index }: OwnAccount, send: ProvenSend): Promise<void> {
  const { requestId, amountRaw } = payment;
  const fate = { state: "confirmed", publishLeaseUntil: 0, refused: false, decidedAt: tx.now } as const;
  const own: OwnBlock = { ...send, ...fate, index, purpose: "payment", requestId, amountRaw };
  await saveBlock(tx, own);
  await publishPayment(tx, payment, own);
}
