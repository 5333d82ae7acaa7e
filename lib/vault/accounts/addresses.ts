import { AttoError } from "../../core/errors.ts";
import { toAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { FIRST_INVOICE_INDEX, isInvoiceIndex, LAST_INVOICE_INDEX } from "../../protocol/invoice_indexes.ts";
import { derivePrivateKey, publicKeyOf } from "../../protocol/keys.ts";
import { recordChange } from "../audit/receipts.ts";
import { type CallContext, currentProfile, reading, type Tx, writing } from "../context.ts";
import { requireAccess, requireSettingsAccess } from "../grant/access.ts";

export const MAX_ACTIVE_ADDRESSES = 100;
/** A scan from the phrase alone stops after this many unused indexes in a row. */
export const DEFAULT_GAP = 100;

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

/** `index: "next"` is the first free one above the saved addresses that a scan would reach. */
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
    if (!await findAddress(tx, chosen)) await requireRecoverable(tx, chosen);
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
  requireSettingsAccess(tx, "receive");
  await requireAddress(tx, index);
  return await saveAddress(tx, index, null, false);
}

async function nextIndex(tx: Tx): Promise<number> {
  const reach = await scanReach(tx);
  const saved = new Set((await listAddresses(tx)).map(({ index }) => index));
  let next = ([...saved].findLast((index) => index <= reach) ?? -1) + 1;
  // An agent may not use an index that a scan from the phrase would miss, so it gets the lowest free one.
  if (next > reach && tx.principal.actor === "agent") next = 0;
  while (saved.has(next)) next++;
  return next;
}

/** The highest index that a scan from the phrase alone is sure to look at. Only an opened account extends a scan. */
async function scanReach({ sql, profile }: Tx): Promise<number> {
  const opened = await sql.all<{ idx: number }>(
    "SELECT idx FROM accounts JOIN addresses USING (idx) WHERE network = ? AND head IS NOT NULL AND saved ORDER BY idx",
    profile.settings.network,
  );
  return opened.reduce((reach, { idx }) => idx <= reach ? idx + DEFAULT_GAP : reach, DEFAULT_GAP - 1);
}

/** Saved indexes that a scan from the phrase alone might not reach. */
export async function farIndexes(tx: Tx): Promise<number[]> {
  const reach = await scanReach(tx);
  return (await listAddresses(tx)).map(({ index }) => index).filter((index) => index > reach);
}

/** An agent may receive only where the phrase alone finds the funds again. */
async function requireRecoverable(tx: Tx, index: number): Promise<void> {
  if (tx.principal.actor === "owner") return;
  const highestIndex = await scanReach(tx);
  if (index <= highestIndex) return;
  const message = `Funds above index ${highestIndex} would not be found again from the recovery phrase, so only the ` +
    "owner can use such an index. Choose a lower one, or use invoice_create for a fresh address.";
  throw new AttoError("INDEX_LIMIT", message, { details: { highestIndex } });
}
