import { deriveKeys, type IndexedKey } from "../accounts/addresses.ts";
import { requireAccess } from "../grant/access.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { adoptInvoice } from "./create.ts";
import { findInvoice } from "./queries.ts";
import { markImported, nextInvoiceIndex, noteScanned, readNumbering } from "./numbering.ts";

// Before its first invoice, a wallet that has lived elsewhere searches for the last one that was paid there. The search
// goes a stretch at a time and keeps its place, so it need not fit into one call.

const STRETCH = 500;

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

/** The account that a new invoice with this id would get. None if the id is in use, or a search is due anyway. */
export async function nextInvoiceKeys(ctx: CallContext, id: string): Promise<IndexedKey[]> {
  const index = await reading(ctx, async (tx) => {
    requireAccess(tx, "receive");
    return await findInvoice(tx, "id", id) ? null : await nextInvoiceIndex(tx);
  });
  return index === null ? [] : await deriveKeys(ctx, [index]);
}

/** That account is opened already, so this profile is a copy, or was put back from one. */
export async function noteIssuedElsewhere(tx: Tx, index: number): Promise<void> {
  requireAccess(tx, "receive");
  if (await nextInvoiceIndex(tx) === index) await markImported(tx);
}
