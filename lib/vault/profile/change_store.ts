import { join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { seedOf } from "../keys/key_holder.ts";
import { tryLock } from "../../storage/lease.ts";
import { homeOf, storePhrase } from "../keys/phrase_store.ts";
import { type Profile, requireNoReset, requireWallet, type Wallet } from "../db/profile_row.ts";
import { changeProfile, currentProfile, type Owner, writing } from "../context.ts";
import { deleteSpareCopies, noteCopy } from "../keys/spare_keys.ts";

const MOVE_LOCK_FILE = "key-move.lock";

export type StoreChoice = { store: "keychain" | "file"; passphrase?: string };

export function requireMovable(profile: Profile): Wallet {
  requireNoReset(profile);
  const wallet = requireWallet(profile);
  if (wallet.store !== "play") return wallet;
  throw new AttoError("INVALID_INPUT", "The playground's key is no secret, and stays where it is.");
}

/**
 * Stores a second copy, makes it the profile's, and only then deletes the first. `choose` is called once the key has
 * been read. `leftover` is why an old copy could not be deleted; the next move or reset tries again.
 */
export async function changeStore(
  owner: Owner,
  choose: () => Promise<StoreChoice>,
): Promise<{ wallet: Wallet; leftover?: unknown }> {
  const { vault } = owner;
  const { directory } = vault;
  await owner.prove();
  using lock = tryLock(join(directory, MOVE_LOCK_FILE), "exclusive");
  if (!lock) throw new AttoError("WALLET_BUSY", "Another `wallet store` is running. Finish or cancel it first.");
  const old = requireMovable(await currentProfile(vault));
  const phrase = await vault.keys.source.read(old);
  await seedOf(old, phrase);
  const { store, passphrase } = await choose();
  const wallet = { ...old, store, keyId: crypto.randomUUID(), ...homeOf(directory) };
  noteCopy(directory, wallet);
  await storePhrase(directory, wallet, phrase, passphrase);
  noteCopy(directory, old);
  await writing(owner, async (tx) => {
    if (requireMovable(tx.profile).keyId !== old.keyId) {
      throw new AttoError("WALLET_CHANGED", "The wallet changed meanwhile. Its key was not moved; try again.");
    }
    await changeProfile(tx, { wallet });
    await appendReceipt(tx, "wallet.stored", { from: old.store, to: store });
  });
  return await deleteSpareCopies(directory, wallet).then(() => ({ wallet }), (leftover) => ({ wallet, leftover }));
}
