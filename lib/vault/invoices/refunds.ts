// A refund is an ordinary payment. Its request ID is made from the payment that it returns, whoever asks for it, and
// that is what makes it happen at most once.

import { AttoError } from "../../core/errors.ts";
import { REFUND_PREFIX } from "../../core/principal.ts";
import { toAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { recoveredAmounts } from "../accounts/payees.ts";
import type { Tx } from "../context.ts";
import { agentOfId, qualifiedId, shownId } from "../db/ownership.ts";
import { findApproval } from "../grant/approvals.ts";
import { findPayment, type Payment } from "../journal/payments.ts";
import { IS_BORNE_OUT } from "./pending.ts";
import { CLAIMS, refundPrefix, requireInvoiceById } from "./queries.ts";

/** Anyone can send dust to an invoice, so one call returns only the largest few payments. */
export const REFUNDS_AT_ONCE = 10;

export type RefundOrder = { requestId: string; destination: string; amount: string; unit: "RAW"; reason: string };

/**
 * What is still to be returned, largest first: all of a cancelled invoice's payments, and of another's whatever came
 * after its amount was reached. `more` counts the refunds that are left for another call.
 */
export async function dueRefunds(tx: Tx, id: string): Promise<{ orders: RefundOrder[]; more: number }> {
  const row = await requireInvoiceById(tx, id);
  const claims = await tx.sql.all<{ send_hash: Hex; payer: Hex; amount_raw: string }>(
    `SELECT send_hash, payer, amount_raw FROM ${CLAIMS} AND network = ? AND idx = ? AND ${IS_BORNE_OUT} ORDER BY height`,
    row.network,
    row.idx,
  );
  let owedRaw = row.cancelled_at !== null ? 0n : row.amount_raw === null ? null : BigInt(row.amount_raw);
  const excesses = claims.flatMap((claim) => {
    if (owedRaw === null) return [];
    const excessRaw = BigInt(claim.amount_raw) - owedRaw;
    owedRaw = excessRaw < 0n ? -excessRaw : 0n;
    return excessRaw > 0n ? { ...claim, excessRaw } : [];
  });
  if (excesses.length === 0) {
    const message =
      "This invoice has nothing to refund. Only an overpayment, or what a cancelled invoice has received, is.";
    throw new AttoError("INVALID_INPUT", message);
  }
  const reason = `Refund of invoice ${shownId(tx, row.id)}`;
  const orders: RefundOrder[] = [];
  for (const { send_hash, payer, excessRaw } of excesses.sort((a, b) => Number(b.excessRaw - a.excessRaw))) {
    const destination = toAddress(payer);
    const requestId = await openRequestId(tx, `${refundPrefix(row)}${send_hash}/`, destination, excessRaw);
    if (requestId) orders.push({ requestId, destination, amount: `${excessRaw}`, unit: "RAW", reason });
  }
  return { orders: orders.slice(0, REFUNDS_AT_ONCE), more: Math.max(0, orders.length - REFUNDS_AT_ONCE) };
}

/** Null once it is refunded. A new ID is used only after the last one is proved to have paid nothing, and never will. */
async function openRequestId(tx: Tx, prefix: string, destination: string, amountRaw: bigint): Promise<string | null> {
  for (let attempt = 1;; attempt++) {
    const requestId = `${prefix}${attempt}`;
    const payment = await findPayment(tx, requestId);
    // An agent may have used the ID for another payee, which refunded nothing.
    const pin = await tx.sql.get<{ address: string }>("SELECT address FROM requests WHERE request_id = ?", requestId);
    if (pin && pin.address !== destination) continue;
    if (payment?.status === "published" || payment?.failure === "paid-elsewhere") return null;
    if (!payment && await wasRefundedElsewhere(tx, { requestId, destination, amountRaw })) return null;
    const isDead = payment ? payment.status === "failed" : (await findApproval(tx, requestId))?.status === "rejected";
    if (!isDead) return shownId(tx, requestId);
  }
}

/** A restore or a copy of the wallet loses a refund's request ID, and finds only its payee and amount on the chain. */
export async function wasRefundedElsewhere(
  tx: Tx,
  { requestId, destination, amountRaw }: Pick<Payment, "requestId" | "destination" | "amountRaw">,
): Promise<boolean> {
  return requestId.startsWith(qualifiedId(agentOfId(tx.profile, requestId), REFUND_PREFIX)) &&
    (await recoveredAmounts(tx, destination)).includes(`${amountRaw}`);
}
