import { AttoError } from "../../core/errors.ts";
import { toAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { FIRST_INVOICE_INDEX, isInvoiceIndex, LAST_INVOICE_INDEX } from "../../protocol/invoice_indexes.ts";
import { derivePrivateKey, MAX_INDEX, publicKeyOf } from "../../protocol/keys.ts";
import { recordChange } from "../audit/receipts.ts";
import { type CallContext, currentProfile, reading, type Tx, writing } from "../context.ts";
import { requireAccess } from "../grant/access.ts";

export const MAX_ACTIVE_ADDRESSES = 100;

export type Saved = { index: number; address: string; publicKey: Hex; active: boolean };
export type IndexedKey = { index: number; publicKey: Hex };
type Row = { idx: number; public_key: Hex; active: number };

function toSaved({ idx, public_key, active }: Row): Saved {
  return { index: idx, address: toAddress(public_key), publicKey: public_key, active: active === 1 };
}

export async function listAddresses({ sql }: Tx, which: "saved" | "active" = "saved"): Promise<Saved[]> {
  // As one row, because a server asks four times a second for as long as it runs.
  const { rows } = (await sql.get<{ rows: string }>(
    `SELECT json_group_array(json_object('idx', idx, 'public_key', public_key, 'active', active)) AS rows
     FROM (SELECT * FROM addresses WHERE ${which} ORDER BY idx)`,
  ))!;
  return (JSON.parse(rows) as Row[]).map(toSaved);
}

async function findAddress({ sql }: Tx, index: number): Promise<Saved | undefined> {
  const row = await sql.get<Row>("SELECT idx, public_key, active FROM addresses WHERE idx = ? AND saved", index);
  return row && toSaved(row);
}

export async function requireAddress(tx: Tx, index: number): Promise<Saved> {
  const saved = await findAddress(tx, index);
  if (saved) return saved;
  throw notDerived(tx, index);
}

export function notDerived({ profile }: Tx, index: number): AttoError {
  const remedy = profile.wallet ? "Derive it first." : "There is no wallet yet: the owner runs `atto-mcp setup`.";
  return new AttoError("ADDRESS_NOT_DERIVED", `Index ${index} is not a saved address. ${remedy}`);
}

/** Saves the index if it is new, which needs the seed. `active` left out keeps a saved one as it is. */
export async function saveAddress(
  tx: Tx,
  index: number,
  seed: Uint8Array | null,
  active?: boolean,
): Promise<Saved> {
  const saved = await findAddress(tx, index);
  if (saved && (active ?? saved.active) === saved.active) return saved;
  if (active && (await listAddresses(tx, "active")).length >= MAX_ACTIVE_ADDRESSES) {
    throw new AttoError("ACTIVE_ADDRESS_LIMIT", `${MAX_ACTIVE_ADDRESSES} addresses are active. Deactivate one first.`);
  }
  const row = { idx: index, public_key: saved?.publicKey ?? publicKeyOf(derivePrivateKey(seed!, index)) };
  await tx.sql.run(
    "INSERT INTO addresses VALUES (?, ?, 1, ?) ON CONFLICT (idx) DO UPDATE SET saved = 1, active = excluded.active",
    index,
    row.public_key,
    active ?? false,
  );
  await recordChange(tx, "address.saved", { index, active: active ?? false });
  return toSaved({ ...row, active: Number(active ?? false) });
}

/** The seed if any of the indexes is new: the secret is not read for addresses that are already saved. */
export async function seedForNew(ctx: CallContext, indexes: number[]): Promise<Uint8Array | null> {
  const { profile, known } = await reading(ctx, async ({ sql, profile }) => ({
    profile,
    known: await sql.all(
      "SELECT idx FROM addresses WHERE saved AND idx IN (SELECT value FROM json_each(?))",
      JSON.stringify(indexes),
    ),
  }));
  return known.length === new Set(indexes).size ? null : await ctx.vault.keys.load(profile);
}

/** Public keys, without saving them. */
export async function deriveKeys({ vault }: CallContext, indexes: number[]): Promise<IndexedKey[]> {
  const seed = await vault.keys.load(await currentProfile(vault));
  return indexes.map((index) => ({ index, publicKey: publicKeyOf(derivePrivateKey(seed, index)) }));
}

/** `index: "next"` is one above the highest saved. */
export async function deriveAddress(ctx: CallContext, index: number | "next", active?: true): Promise<Saved> {
  await reading(ctx, (tx) => requireAccess(tx, "receive"));
  const seed = await seedForNew(ctx, [index === "next" ? -1 : index]);
  return await writing(ctx, async (tx) => {
    requireAccess(tx, "receive");
    const chosen = index === "next" ? await nextIndex(tx) : index;
    if (isInvoiceIndex(chosen) && !await findAddress(tx, chosen)) {
      const message = `Indexes ${FIRST_INVOICE_INDEX} to ${LAST_INVOICE_INDEX} are kept for invoices. Choose another.`;
      throw new AttoError("INVALID_INPUT", message, { details: { fields: ["index"] } });
    }
    return await saveAddress(tx, chosen, seed, active);
  });
}

export async function activateIfRoom({ sql }: Tx, index: number): Promise<void> {
  await sql.run(
    "UPDATE addresses SET active = 1 WHERE idx = ? AND saved AND (SELECT count(*) FROM addresses WHERE active) < ?",
    index,
    MAX_ACTIVE_ADDRESSES,
  );
}

export async function deactivateAddress(tx: Tx, index: number): Promise<Saved> {
  requireAccess(tx, "receive");
  await requireAddress(tx, index);
  return await saveAddress(tx, index, null, false);
}

async function nextIndex({ sql }: Tx): Promise<number> {
  const highest = await sql.get<{ idx: number }>("SELECT idx FROM addresses WHERE saved ORDER BY idx DESC LIMIT 1");
  if (highest?.idx === FIRST_INVOICE_INDEX - 1) return LAST_INVOICE_INDEX + 1;
  if (highest?.idx !== MAX_INDEX) return (highest?.idx ?? -1) + 1;
  throw new AttoError("INDEX_LIMIT", "The last index is in use. Name a free one with address_activate.");
}
