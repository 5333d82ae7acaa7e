import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { isInvoiceIndex } from "../../protocol/invoice_indexes.ts";
import { derivePrivateKey, publicKeyOf } from "../../protocol/keys.ts";
import { parseScaled, type Price, requireCurrent, usdToRaw } from "../../protocol/quote.ts";
import { appendReceipt, recordChange } from "../audit/receipts.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { agentOfId, storedId } from "../db/ownership.ts";
import { requirePricedNetwork } from "../db/prices.ts";
import { requireAccess } from "../grant/access.ts";
import { nextIndexes } from "./numbering.ts";
import { noteChecked } from "./pending.ts";
import {
  describeInvoice,
  dueRaw,
  findInvoice,
  getInvoice,
  type Invoice,
  type InvoiceRow,
  requireInvoiceById,
} from "./queries.ts";

/** The IDs of invoices that were found on the chain, and of markers, end in their index. */
const RESERVED_ID = /^(?:recovered|marker)-(\d+)$/;
const MAX_MEMO_LENGTH = 1000;

/** `usd` stands in place of `amountRaw`. A new invoice then needs `price`, which a repeat ignores. */
export type InvoiceOrder = {
  id: string;
  amountRaw?: bigint;
  usd?: string;
  price?: Price;
  memo?: string;
  lifeMs?: number;
};

/** Null if the chain must first be searched for the invoices of another copy of the wallet. */
export async function createInvoice(ctx: CallContext, order: InvoiceOrder): Promise<Invoice | null> {
  checkOrder(order);
  const first = await reading(ctx, async (tx) => ({ profile: tx.profile, made: await repeated(tx, order) }));
  if (first.made) return first.made;
  const seed = await ctx.vault.keys.load(first.profile);
  return await writing(ctx, async (tx) => await repeated(tx, order) ?? await issue(tx, order, seed));
}

function checkOrder({ id, memo = "", amountRaw = 1n }: InvoiceOrder): void {
  // Storage would cut or replace these characters, and a repeat would then look different.
  for (const [field, text] of Object.entries({ id, memo })) {
    if (text.isWellFormed() && !text.includes("\0") && text.length <= MAX_MEMO_LENGTH) continue;
    const details = { fields: [field] };
    throw new AttoError("INVALID_INPUT", `${field} must be well-formed text with no NUL character.`, { details });
  }
  if (typeof amountRaw !== "bigint" || amountRaw <= 0n) throw new TypeError("Not an amount");
}

async function repeated(tx: Tx, { id, amountRaw, usd, memo, lifeMs }: InvoiceOrder): Promise<Invoice | undefined> {
  requireAccess(tx, "receive");
  const row = await findInvoice(tx, "id", id);
  if (!row) return undefined;
  const invoice = await describeInvoice(tx, row);
  const [asked, quoted] = [usd, invoice.quote?.usd].map((text) => text && parseScaled(text, "INVALID_USD_AMOUNT"));
  if (asked !== quoted || !asked && row.amount_raw !== (amountRaw?.toString() ?? null)) throw conflict("amount");
  if (memo !== undefined && memo !== row.memo) throw conflict("memo");
  if (lifeMs !== undefined && row.created_at + lifeMs !== row.expires_at) throw conflict("expiry");
  return invoice;
}

function conflict(part: string): AttoError {
  const message = `This id already means an invoice with another ${part}. See invoice_get, or use a new id.`;
  return new AttoError("REQUEST_CONFLICT", message);
}

/** Fixes the amount of an order in USD, for good. */
function priced(tx: Tx, order: InvoiceOrder): InvoiceOrder & { quote?: string } {
  const { usd, price } = order;
  if (usd === undefined) return order;
  requirePricedNetwork(tx);
  requireCurrent(price, tx.now);
  return { ...order, amountRaw: usdToRaw(usd, price.priceUsd), quote: JSON.stringify({ usd: usd.trim(), ...price }) };
}

async function issue(tx: Tx, given: InvoiceOrder, seed: Uint8Array): Promise<Invoice | null> {
  const order = priced(tx, given);
  const { id, amountRaw } = order;
  if (isInvoiceIndex(Number(RESERVED_ID.exec(id)?.[1]))) {
    const message = "That id is kept for the wallet's own use. Choose another.";
    throw new AttoError("INVALID_INPUT", message, { details: { fields: ["id"] } });
  }
  const next = await nextIndexes(tx);
  if (!next) return null;
  const { invoice: index, marker } = next;
  const keyAt = (at: number) => publicKeyOf(derivePrivateKey(seed, at));
  if (marker) {
    await insert(tx, { id: `marker-${marker}`, amountRaw: 1n, isMarker: true }, marker, keyAt(marker), "busy");
  }
  await insert(tx, { ...order, id: storedId(tx, id) }, index, keyAt(index), "waiting");
  // Nobody has been given the address yet, so nothing can have been missed.
  await noteChecked(tx, { listed: [index], verified: [index], doubted: [], listenedMs: 0 });
  await recordChange(tx, "invoice.created", { id, index, amountRaw });
  return await getInvoice(tx, id);
}

/** The address is never used again and is still watched, so a later payment is received, and counts for this invoice. */
export async function cancelInvoice(tx: Tx, id: string): Promise<Invoice> {
  requireAccess(tx, "receive");
  const row = await requireInvoiceById(tx, id);
  if (row.cancelled_at === null) {
    if (dueRaw(row) <= 0n) throw new AttoError("REQUEST_CONFLICT", "This invoice is paid, so it cannot be cancelled.");
    await tx.sql.run("UPDATE invoices SET cancelled_at = ? WHERE seq = ?", tx.now, row.seq);
    // There is one for each invoice at most, so no quota is needed.
    await appendReceipt(tx, "invoice.cancelled", { id, index: row.idx });
  }
  return await getInvoice(tx, id);
}

/** Gives an invoice's account that was found on the chain a record, so that it is watched. False if it has one. */
export async function adoptInvoice(tx: Tx, index: number, publicKey: Hex): Promise<boolean> {
  if (await findInvoice(tx, "idx", index)) return false;
  await insert(tx, { id: `recovered-${index}` }, index, publicKey, "busy");
  return true;
}

async function insert(
  tx: Tx,
  order: InvoiceOrder & { isMarker?: true; quote?: string },
  index: number,
  publicKey: Hex,
  phase: InvoiceRow["phase"],
) {
  const { sql, now, profile } = tx;
  await sql.run("INSERT OR IGNORE INTO addresses VALUES (?, ?, 0, 0)", index, publicKey);
  await sql.run(
    `INSERT INTO invoices (network, id, idx, amount_raw, memo, created_at, expires_at, phase, marker, agent, quote)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    profile.settings.network,
    order.id,
    index,
    order.amountRaw?.toString() ?? null,
    order.memo ?? null,
    now,
    order.lifeMs === undefined ? null : now + order.lifeMs,
    phase,
    order.isMarker ?? false,
    agentOfId(profile, order.id),
    order.quote ?? null,
  );
}
