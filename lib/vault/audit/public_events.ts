// The events that agents, webhooks and notifications read. Each is one receipt of the audit, in a form that stays fixed.

import { sha256Hex } from "../../core/sha256.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Actor, Tx } from "../context.ts";
import { shownId, viewerOf } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";
import { lastReceipt, type ReceiptRow } from "./receipts.ts";
import { IS_READABLE } from "./verify.ts";

/** Each public type, with the kinds of receipt that give it. */
const SOURCES = {
  "payment.waiting": ["approval.asked"],
  "payment.approved": ["approval.approved"],
  "payment.rejected": ["approval.rejected", "approval.withdrawn"],
  "payment.confirmed": ["payment.published", "payment.reappeared"],
  "payment.failed": ["payment.failed"],
  "proposal.waiting": ["proposal.made"],
  "proposal.decided": ["proposal.approved", "proposal.rejected"],
  "funds.received": ["funds.received", "invoice.received"],
  "invoice.paid": ["invoice.paid"],
  "sale.settled": ["sale.settled"],
  "wallet.paused": ["wallet.paused"],
  "wallet.frozen": ["wallet.frozen"],
  "node.down": ["node.down"],
  "node.up": ["node.up"],
} as const;

export type PublicEventType = keyof typeof SOURCES;
export type ReceiptKindOf<Type extends PublicEventType> = typeof SOURCES[Type][number];
export const EVENT_TYPES = Object.keys(SOURCES) as PublicEventType[];

/** IDs are as the reader knows them, so the owner sees a named agent's as "name::id". */
export type PublicEventData = {
  /** The named agent that it belongs to, or that froze the wallet. */
  agent?: string;
  requestId?: string;
  invoice?: string;
  amount?: Amount;
  destination?: string;
  by?: Actor;
  [fact: string]: unknown;
};
export type PublicEvent = { id: string; type: PublicEventType; at: number; data: PublicEventData };

/**
 * Oldest first: an agent's own and those about the whole wallet, or all of them for the owner. `lastSeq` is the
 * `afterSeq` of the next read, and has moved past the receipts that gave no event.
 */
export async function readEvents(
  tx: Tx,
  { afterSeq, types = EVENT_TYPES, limit }: { afterSeq: number; types?: readonly PublicEventType[]; limit: number },
): Promise<{ events: PublicEvent[]; lastSeq: number }> {
  const rows = await tx.sql.all<ReceiptRow>(
    `SELECT * FROM receipts WHERE seq > ?4 AND kind IN (SELECT value FROM json_each(?5)) AND ${IS_READABLE}
     ORDER BY seq LIMIT ?6`,
    ...viewerOf(tx),
    afterSeq,
    JSON.stringify(types.flatMap((type) => SOURCES[type])),
    limit,
  );
  const lastSeq = rows.length < limit ? (await lastReceipt(tx.sql)).seq : rows.at(-1)?.seq ?? afterSeq;
  return { events: rows.map((row) => toEvent(tx, row)), lastSeq };
}

function toEvent(tx: Tx, row: ReceiptRow): PublicEvent {
  const type = EVENT_TYPES.find((candidate) => SOURCES[candidate].some((kind) => kind === row.kind))!;
  const { amountRaw, receivedRaw, ...facts } = parseStored<Record<string, string | undefined>>(row.data);
  const data: PublicEventData = {
    ...factsOf(type, row, facts),
    ...(amountRaw !== undefined && { amount: toAmount(BigInt(amountRaw)) }),
    ...(receivedRaw !== undefined && { received: toAmount(BigInt(receivedRaw)) }),
  };
  for (const name of ["requestId", "invoice", "budget"]) {
    if (typeof data[name] === "string") data[name] = shownId(tx, data[name]);
  }
  // Any agent's call may notice a payment to the wallet, a pause or a fault, which does not make it that agent's.
  const isOwned = type === "wallet.frozen" || /^(approval|payment|proposal|invoice)\./.test(row.kind);
  if (row.agent && isOwned) data.agent = row.agent;
  return { id: idOf(type, row, facts), type, at: row.at, data };
}

function factsOf(type: PublicEventType, { kind, actor }: ReceiptRow, facts: Record<string, unknown>): PublicEventData {
  if (type === "proposal.waiting") return { id: facts.id };
  if (type === "proposal.decided") return { id: facts.id, status: kind.split(".")[1], by: actor };
  if (kind === "approval.withdrawn") return { ...facts, withdrawn: true, by: actor };
  return type === "wallet.frozen" || type === "payment.rejected" ? { ...facts, by: actor } : facts;
}

/** A restored profile finds money again and writes new receipts for it, so those IDs come from the chain instead. */
function idOf(type: PublicEventType, receipt: ReceiptRow, facts: Record<string, string | undefined>): string {
  const onChain: { [Type in PublicEventType]?: string } = {
    "payment.confirmed": facts.hash,
    "funds.received": facts.hash,
    "sale.settled": facts.hash,
    "invoice.paid": `${facts.network} ${facts.address}`,
  };
  return `evt_${sha256Hex(`${type} ${onChain[type] ?? receipt.hash}`).slice(0, 32)}`;
}
