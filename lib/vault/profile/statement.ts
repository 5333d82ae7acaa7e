import { toAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { invoiceAddresses } from "../invoices/queries.ts";
import type { Tx } from "../context.ts";
import { agentOfId, mayRead } from "../db/ownership.ts";
import { type PaymentRow, toPayment } from "../journal/payments.ts";

// What the wallet knows of its blocks that the chain does not. An agent is told only of its own.

const PAYMENTS_AT_ONCE = 500;

export type DerivedAccount = { address: string; index: number; invoiceId?: string; memo?: string };
export type BlockNote = {
  hash: Hex;
  requestId: string;
  agent?: string;
  reason?: string;
  budget?: string;
  paidAs?: string;
  resource?: string;
};

/** Every account whose key has been derived, saved or not. */
export async function ownAccounts(tx: Tx): Promise<DerivedAccount[]> {
  const invoices = new Map((await invoiceAddresses(tx)).map((invoice) => [invoice.index, invoice]));
  const rows = await tx.sql.all<{ idx: number; public_key: Hex }>(
    "SELECT idx, public_key FROM addresses ORDER BY idx",
  );
  return rows.map(({ idx, public_key }) => {
    const [invoice, account] = [invoices.get(idx), { address: toAddress(public_key), index: idx }];
    if (!invoice || !mayRead(tx, agentOfId(tx.profile, invoice.id))) return account;
    return { ...account, invoiceId: invoice.id, memo: invoice.memo };
  });
}

/** One page of payments, as a note for each of their blocks. `lastSeq` is absent after the last page. */
export async function blockNotes(tx: Tx, afterSeq: number) {
  const rows = await tx.sql.all<PaymentRow & { hashes: string | null }>(
    `SELECT *, (SELECT group_concat(hash) FROM blocks WHERE request_id = payments.request_id) AS hashes
     FROM payments WHERE seq > ? AND +network = ? ORDER BY seq LIMIT ${PAYMENTS_AT_ONCE}`,
    afterSeq,
    tx.profile.settings.network,
  );
  const notes = rows.filter(({ agent }) => mayRead(tx, agent)).flatMap((row): BlockNote[] => {
    const { requestId, actor, agent, recovered, reason, budget, label, purchase, hash: paying } = toPayment(row);
    // An imported payment may have a hash but no block.
    const hashes = new Set([paying ?? [], row.hashes?.split(",") ?? []].flat());
    return [...hashes].map((hash) => ({
      hash,
      requestId,
      agent: actor === "agent" && !recovered ? agent : undefined,
      reason,
      budget,
      paidAs: hash === paying ? label : undefined,
      resource: hash === paying ? purchase?.resource : undefined,
    }));
  });
  return { notes, lastSeq: rows.at(-1)?.seq };
}
