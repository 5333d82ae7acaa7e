import { deriveKeys, type IndexedKey } from "../accounts/addresses.ts";
import { requireAccess } from "../grant/access.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { adoptInvoice } from "./create.ts";
import { findInvoice } from "./queries.ts";
import {
  INVOICE_GAP,
  markImported,
  nextInvoiceIndex,
  noteScanned,
  readNumbering,
  unopenedMarker,
} from "./numbering.ts";

// Before its first invoice, a wallet that has lived elsewhere searches for the last one that was paid there. The search
// goes a stretch at a time and keeps its place, so it need not fit into one call.

const STRETCH = 500;
/** The most addresses of coming invoices that are checked together. */
const MAX_LOOKAHEAD = 50;

/** Empty once the search is complete. */
async function stretchOf(tx: Tx): Promise<number[]> {
  requireAccess(tx, "receive");
  const { toSkip, scannedBelow } = await readNumbering(tx);
  return Array.from({ length: toSkip > 0 ? STRETCH : 0 }, (_, offset) => scannedBelow + offset);
}

export async function nextStretch(ctx: CallContext): Promise<IndexedKey[]> {
  return await deriveKeys(ctx, await reading(ctx, stretchOf));
}

/** The node calls these accounts of the current stretch opened. */
export async function adoptOpened(ctx: CallContext, indexes: number[]): Promise<void> {
  const keys = await deriveKeys(ctx, (await reading(ctx, stretchOf)).filter((index) => indexes.includes(index)));
  await writing(ctx, async (tx) => {
    for (const { index, publicKey } of keys) await adoptInvoice(tx, index, publicKey);
  });
}

/** Does nothing if another call has already moved on. */
export async function finishStretch(tx: Tx, firstIndex: number): Promise<void> {
  if ((await stretchOf(tx))[0] === firstIndex) await noteScanned(tx, firstIndex + STRETCH);
}

/**
 * Where a new invoice with this id would go. Null if the id is in use, or a search is due anyway. `scanGap` is given
 * if a scan from the phrase would need a wider gap than its own to get there.
 */
export async function nextInvoice(tx: Tx, id: string) {
  requireAccess(tx, "receive");
  const index = await findInvoice(tx, "id", id) ? null : await nextInvoiceIndex(tx);
  if (index === null) return null;
  const unopened = await unopenedMarker(tx);
  const gap = index - (unopened?.after ?? index);
  return { index, unopenedMarker: unopened?.marker, scanGap: gap > INVOICE_GAP ? gap : undefined };
}

/** The accounts of the next invoices. */
export async function nextInvoiceKeys(ctx: CallContext, count: number): Promise<IndexedKey[]> {
  const first = await reading(ctx, nextInvoiceIndex);
  if (first === null) return [];
  return await deriveKeys(ctx, Array.from({ length: Math.min(count, MAX_LOOKAHEAD) }, (_, offset) => first + offset));
}

/**
 * Some of the next invoices' addresses have an account or a pending payment, so this profile is a copy, or was put
 * back from one. They get records of their own, and new invoices start beyond all that the other copy can have issued.
 */
export async function noteIssuedElsewhere(ctx: CallContext, indexes: number[]): Promise<void> {
  const keys = await deriveKeys(ctx, indexes);
  await writing(ctx, async (tx) => {
    requireAccess(tx, "receive");
    const next = await nextInvoiceIndex(tx) ?? Infinity;
    const used = keys.filter(({ index }) => index >= next && index < next + MAX_LOOKAHEAD);
    if (used.length > 0) await markImported(tx);
    for (const { index, publicKey } of used) await adoptInvoice(tx, index, publicKey);
  });
}
