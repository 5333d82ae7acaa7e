import { type IndexedKey, listAddresses, MAX_ACTIVE_ADDRESSES, saveAddress } from "../accounts/addresses.ts";
import { requireAccess } from "../grant/access.ts";
import { adoptInvoice } from "../invoices/create.ts";
import { findInvoice } from "../invoices/queries.ts";
import type { Tx } from "../context.ts";

/** A scan stops after this many unused indexes in a row. */
export const DEFAULT_GAP = 100;

export type Kept = { kind: "address" | "invoice"; isNew: boolean };

/** Saved indexes that a scan from the phrase alone might not reach. Only an opened account is sure to extend one. */
export async function farIndexes(tx: Tx): Promise<number[]> {
  const opened = await tx.sql.all<{ idx: number }>(
    "SELECT idx FROM accounts JOIN addresses USING (idx) WHERE network = ? AND head IS NOT NULL AND saved ORDER BY idx",
    tx.profile.settings.network,
  );
  let reach = DEFAULT_GAP - 1;
  for (const { idx } of opened) if (idx <= reach) reach = idx + DEFAULT_GAP;
  return (await listAddresses(tx)).map(({ index }) => index).filter((index) => index > reach);
}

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
