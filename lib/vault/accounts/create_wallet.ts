import { AttoError } from "../../core/errors.ts";
import { derivePrivateKey, fingerprintOf, phraseToSeed, publicKeyOf } from "../../protocol/keys.ts";
import { saveAddress } from "./addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { indexesOf } from "../grant/review.ts";
import { deletePhrase, homeOf, storePhrase } from "../keys/phrase_store.ts";
import { type KeyStore, type Profile, requireNoReset, type Wallet } from "../db/profile_row.ts";
import { changeProfile, currentProfile, type Owner, type Tx, writing } from "../context.ts";

/** `phrase` is in its canonical spelling. Only the `file` store takes a passphrase. */
export type NewWallet = { phrase: string; store: KeyStore; passphrase?: string };

export function describeWallet(seed: Uint8Array, store: KeyStore): Wallet {
  const publicKey = publicKeyOf(derivePrivateKey(seed, 0));
  return { publicKey, fingerprint: fingerprintOf(publicKey), keyId: crypto.randomUUID(), store };
}

export function requireNoWallet(profile: Profile): void {
  requireNoReset(profile);
  if (!profile.wallet) return;
  throw new AttoError("WALLET_EXISTS", "This profile already has a wallet. Use another with --profile NAME.");
}

/** The phrase is safely stored before the profile names it. `also` commits together with the wallet. */
export async function createWallet(
  owner: Owner,
  { phrase, store, passphrase }: NewWallet,
  also?: (tx: Tx, seed: Uint8Array) => Promise<void>,
): Promise<Wallet> {
  const { vault } = owner;
  requireNoWallet(await currentProfile(vault));
  await owner.prove();
  const seed = await phraseToSeed(phrase);
  const wallet = { ...describeWallet(seed, store), ...(store === "keychain" && homeOf(vault.directory)) };
  await storePhrase(vault.directory, wallet, phrase, passphrase);
  try {
    await writing(owner, async (tx) => {
      requireNoWallet(tx.profile);
      await adoptWallet(tx, wallet, seed);
      await also?.(tx, seed);
    });
  } catch (error) {
    // A commit can fail and still have happened, and its key must then stay.
    if ((await currentProfile(vault)).wallet?.keyId !== wallet.keyId) await deletePhrase(vault.directory, wallet);
    throw error;
  }
  return wallet;
}

/** A grant belongs to one wallet, so a new one starts read-only. */
export async function adoptWallet(tx: Tx, wallet: Wallet, seed: Uint8Array): Promise<void> {
  const { grant, flags } = tx.profile;
  await changeProfile(tx, {
    wallet,
    grant: { ...grant, access: "read-only" },
    flags: { revision: flags.revision + 1, profileId: wallet.keyId, watchedSince: tx.now },
  });
  await appendReceipt(tx, "wallet.created", { fingerprint: wallet.fingerprint, store: wallet.store });
  await saveAddress(tx, 0, seed, true);
  for (const index of indexesOf(grant)) await saveAddress(tx, index, seed);
}
