import { toAddress } from "../../protocol/address.ts";
import { sum } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Tx } from "../context.ts";
import { mayRead, onBehalfOf, shownId } from "../db/ownership.ts";
import { findBlock, type OwnBlock } from "../journal/blocks.ts";
import { findInvoice, type InvoiceRow } from "./queries.ts";

/** Whether this send only moves funds inside the wallet, as forwarding an invoice's funds to the pool does. */
async function isInternal(tx: Tx, sendHash: Hex): Promise<boolean> {
  const send = await findBlock(tx, sendHash);
  if (send) return send.purpose !== "payment";
  // Another copy of the wallet may have sent it.
  return !!await tx.sql.get(
    `SELECT 1 FROM blocks INDEXED BY blocks_claim JOIN addresses ON public_key = payer WHERE send_hash = ? AND NOT saved`,
    sendHash,
  );
}

/** What to report of a payment that is being received: its invoice, if it has one. Null if it is no new money. */
export async function describeIncoming(tx: Tx, index: number, sendHash: Hex): Promise<{ invoice?: string } | null> {
  const invoice = await findInvoice(tx, "idx", index);
  if (invoice?.marker || await isInternal(tx, sendHash)) return null;
  return invoice && mayRead(tx, invoice.agent) ? { invoice: shownId(tx, invoice.id) } : {};
}

/** Writes the events of a claim that has just been confirmed. Each payment gives them once, however often it is claimed. */
export async function recordIncome(tx: Tx, claim: OwnBlock): Promise<void> {
  const { block, index, amountRaw, payer } = claim;
  if (!("sendHash" in block) || !payer) return;
  if (!await describeIncoming(tx, index, block.sendHash) || !await isNews(tx, block.sendHash)) return;
  const address = toAddress(block.publicKey);
  const facts = { index, address, payer: toAddress(payer), amountRaw, hash: block.sendHash, receiveHash: claim.hash };
  const invoice = await findInvoice(tx, "idx", index);
  if (!invoice) return await appendReceipt(tx, "funds.received", facts);

  const seller = onBehalfOf(tx, invoice.agent);
  await appendReceipt(seller, "invoice.received", { ...facts, invoice: invoice.id });
  const [dueRaw, receivedRaw] = [BigInt(invoice.amount_raw ?? 1), await claimedRaw(tx, invoice)];
  const hasCrossed = receivedRaw >= dueRaw && receivedRaw - amountRaw < dueRaw;
  if (!hasCrossed || !await isNews(tx, `${invoice.network} ${index}`)) return;
  const sent = await tx.sql.get<{ sent_at: number }>(
    "SELECT sent_at FROM invoice_sends WHERE hash = ?",
    block.sendHash,
  );
  await appendReceipt(seller, "invoice.paid", {
    invoice: invoice.id,
    network: invoice.network,
    address,
    amountRaw: invoice.amount_raw ?? undefined,
    receivedRaw,
    late: (sent?.sent_at ?? tx.now) >= Math.min(invoice.expires_at ?? Infinity, invoice.cancelled_at ?? Infinity),
  });
}

/** The invoice's own total would leave the new claim out, because the account's head is saved after it is confirmed. */
async function claimedRaw({ sql }: Tx, { network, idx }: InvoiceRow): Promise<bigint> {
  const claims = await sql.all<{ amount_raw: string }>(
    `SELECT amount_raw FROM blocks INDEXED BY blocks_position
     WHERE network = ? AND idx = ? AND state = 'confirmed' AND purpose = 'receive' AND NOT refused GROUP BY send_hash`,
    network,
    idx,
  );
  return sum(claims.map(({ amount_raw }) => BigInt(amount_raw)));
}

async function isNews({ sql }: Tx, key: string): Promise<boolean> {
  if (await sql.get("SELECT 1 FROM announced WHERE key = ?", key)) return false;
  await sql.run("INSERT INTO announced VALUES (?)", key);
  return true;
}
