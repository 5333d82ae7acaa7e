import { momentOf } from "../../core/clock.ts";
import { CLOCK_TOLERANCE_MS } from "../../core/two_clocks.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { type CallContext, changeProfile, type Tx, writing } from "../context.ts";
import { callerGrant } from "../grant/agent_grants.ts";
import { APPROVAL_LIFE_MS, dateApprovals, WAITING_LIFE_MS } from "../grant/approvals.ts";
import { PROPOSAL_LIFE_MS } from "../grant/proposals.ts";
import { addSpending, dropSpendingAfter } from "../grant/spending.ts";
import { findBlock } from "./blocks.ts";
import { type PaymentRow, savePayment, toPayment } from "./payments.ts";

/** Whether an answer about the grant depends on the time, and the node's clock should therefore be read first. */
export function needsNodeClock(tx: Tx): boolean {
  const { nodeNow, profile: { wallet } } = tx;
  const grant = callerGrant(tx);
  const isTimed = grant.accessExpiresAt !== null || grant.policy.rolling.length > 0;
  return nodeNow === undefined && wallet !== null && grant.access !== "read-only" && isTimed;
}

/** Takes a reading of the node's clock. A date that neither clock has reached came from a wrong one, and is mended. */
export async function noteNodeClock(ctx: CallContext, nodeNow: number): Promise<void> {
  ctx.vault.nodeClock = { nodeNow, takenAt: momentOf(ctx.vault.clock) };
  await writing(ctx, async (tx) => {
    if (tx.nodeNow === undefined) return;
    const { timeFloor = 0, watchedSince = 0 } = tx.profile.flags;
    const limit = tx.latest + CLOCK_TOLERANCE_MS;
    await changeProfile(tx, {
      flags: {
        timeFloor: timeFloor > tx.latest ? tx.earliest : Math.max(timeFloor, tx.earliest),
        watchedSince: watchedSince > limit ? tx.earliest : watchedSince,
      },
    });
    await redatePayments(tx, limit);
    await endOverlongWaits(tx, limit);
    await dateApprovals(tx);
  });
}

/** Left in the future, a payment would fill a rolling limit until long after the clock was put right. */
async function redatePayments(tx: Tx, limit: number): Promise<void> {
  const { network } = tx.profile.settings;
  if (!await dropSpendingAfter(tx, limit)) return;
  const rows = await tx.sql.all<PaymentRow>(
    "SELECT * FROM payments WHERE status = 'published' AND network = ? AND details ->> 'publishedAt' > ? ORDER BY seq",
    network,
    limit,
  );
  for (const payment of rows.map(toPayment)) {
    const { requestId, hash, otherDate } = payment;
    const blockDate = hash && (await findBlock(tx, hash))?.block.timestamp;
    const publishedAt = Math.min(otherDate ?? (blockDate || Infinity), tx.latest);
    await savePayment(tx, { ...payment, publishedAt, otherDate: undefined });
    await addSpending(tx, payment, publishedAt);
    await appendReceipt(tx, "payment.redated", { requestId, from: payment.publishedAt!, to: publishedAt });
  }
}

/** What was asked, approved or billed under a fast clock would otherwise stay open for as long as that clock was ahead. */
async function endOverlongWaits({ sql, latest }: Tx, limit: number): Promise<void> {
  await sql.run(
    `UPDATE approvals SET expires_at = iif(status = 'waiting', ?1 + ?3, 0)
     WHERE status IN ('waiting', 'approved') AND expires_at > ?2 + iif(status = 'waiting', ?3, ?4)`,
    latest,
    limit,
    WAITING_LIFE_MS,
    APPROVAL_LIFE_MS,
  );
  await sql.run(
    "UPDATE invoices SET expires_at = expires_at - (created_at - ?1), created_at = ?1 WHERE created_at > ?2",
    latest,
    limit,
  );
  await sql.run(
    "UPDATE proposal SET proposal = json_set(proposal, '$.expiresAt', CAST(? AS INTEGER)) WHERE proposal ->> 'expiresAt' > ?",
    latest + PROPOSAL_LIFE_MS,
    limit + PROPOSAL_LIFE_MS,
  );
}
