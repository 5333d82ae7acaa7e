import { type IndexedKey, listAddresses, MAX_ACTIVE_ADDRESSES, saveAddress } from "../accounts/addresses.ts";
import { requireAccess } from "../grant/access.ts";
import { adoptInvoice } from "../invoices/create.ts";
import { findInvoice } from "../invoices/queries.ts";
import type { Tx } from "../context.ts";

export type Kept = { kind: "address" | "invoice"; isNew: boolean };

/** Keeps an index that the chain shows to be used. A new address is active, while there is room. */
export async function keepFound(tx: Tx, kind: Kept["kind"], key: IndexedKey, seed: Uint8Array): Promise<Kept> {
  const { index, publicKey } = key;
  requireAccess(tx, "receive");
  const isSaved = !!await tx.sql.get("SELECT 1 FROM addresses WHERE idx = ? AND saved", index);
  if (isSaved) return { kind: "address", isNew: false };
  const isInvoice = kind === "invoice" || await findInvoice(tx, "idx", index);
  if (isInvoice) return { kind: "invoice", isNew: await adoptInvoice(tx, index, publicKey) };
  await saveAddress(tx, index, seed, (await listAddresses(tx, "active")).length < MAX_ACTIVE_ADDRESSES);
  return { kind: "address", isNew: true };
}
