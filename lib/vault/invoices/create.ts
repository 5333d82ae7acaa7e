import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { isInvoiceIndex } from "../../protocol/invoice_indexes.ts";
import { derivePrivateKey, publicKeyOf } from "../../protocol/keys.ts";
import { recordChange } from "../audit/receipts.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { requireAccess } from "../grant/access.ts";
import { nextInvoiceIndex } from "./numbering.ts";
import { describeInvoice, findInvoice, type Invoice, type InvoiceRow } from "./queries.ts";

const RECOVERED = "recovered-";
const MAX_MEMO_LENGTH = 1000;

export type InvoiceOrder = { id: string; amountRaw?: bigint; memo?: string; lifeMs?: number };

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

async function repeated(tx: Tx, { id, amountRaw, memo, lifeMs }: InvoiceOrder): Promise<Invoice | undefined> {
  requireAccess(tx, "receive");
  const row = await findInvoice(tx, "id", id);
  if (!row) return undefined;
  if (row.amount_raw !== (amountRaw?.toString() ?? null)) throw conflict("amount");
  if (memo !== undefined && memo !== row.memo) throw conflict("memo");
  if (lifeMs !== undefined && row.created_at + lifeMs !== row.expires_at) throw conflict("expiry");
  return await describeInvoice(tx, row);
}

function conflict(part: string): AttoError {
  const message = `This id already means an invoice with another ${part}. See invoice_get, or use a new id.`;
  return new AttoError("REQUEST_CONFLICT", message);
}

async function issue(tx: Tx, order: InvoiceOrder, seed: Uint8Array): Promise<Invoice | null> {
  const { id, amountRaw } = order;
  if (id.startsWith(RECOVERED) && isInvoiceIndex(Number(id.slice(RECOVERED.length)))) {
    const message = "That id is kept for an invoice that is found on the chain. Choose another.";
    throw new AttoError("INVALID_INPUT", message, { details: { fields: ["id"] } });
  }
  const index = await nextInvoiceIndex(tx);
  if (index === null) return null;
  await insert(tx, order, index, publicKeyOf(derivePrivateKey(seed, index)), "waiting");
  await recordChange(tx, "invoice.created", { id, index, amountRaw });
  return await describeInvoice(tx, (await findInvoice(tx, "idx", index))!);
}

/** Gives an invoice's account that was found on the chain a record, so that it is watched. False if it has one. */
export async function adoptInvoice(tx: Tx, index: number, publicKey: Hex): Promise<boolean> {
  if (await findInvoice(tx, "idx", index)) return false;
  await insert(tx, { id: `${RECOVERED}${index}` }, index, publicKey, "busy");
  return true;
}

async function insert(tx: Tx, order: InvoiceOrder, index: number, publicKey: Hex, phase: InvoiceRow["phase"]) {
  const { sql, now, profile } = tx;
  await sql.run("INSERT OR IGNORE INTO addresses VALUES (?, ?, 0, 0)", index, publicKey);
  await sql.run(
    `INSERT INTO invoices (network, id, idx, amount_raw, memo, created_at, expires_at, phase)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
    profile.settings.network,
    order.id,
    index,
    order.amountRaw?.toString() ?? null,
    order.memo ?? null,
    now,
    order.lifeMs === undefined ? null : now + order.lifeMs,
    phase,
  );
}
