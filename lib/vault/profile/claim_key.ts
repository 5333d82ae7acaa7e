import { existsSync } from "node:fs";
import { deletePhrase, homeOf, isAtHome, storePhrase } from "../keys/phrase_store.ts";
import { changeProfile, currentProfile, type Vault, writing } from "../context.ts";

/**
 * Makes sure that the keychain entry is this directory's alone. A moved profile keeps its entry. A copy gets one of its
 * own, or resetting either directory would delete the other's key.
 */
export async function claimKey(vault: Vault): Promise<void> {
  const { wallet } = await currentProfile(vault);
  if (wallet?.store !== "keychain") return;
  if (isAtHome(vault.directory, wallet)) return;
  const here = homeOf(vault.directory);
  // A file system's snapshot has the same inode, but leaves the first directory in place.
  const isCopy = wallet.home !== undefined &&
    (wallet.homeId !== here.homeId || (existsSync(wallet.home) && isAtHome(wallet.home, wallet)));
  const claimed = { ...wallet, ...here, ...(isCopy && { keyId: crypto.randomUUID() }) };
  if (isCopy) await storePhrase(vault.directory, claimed, await vault.keys.source.read(wallet));
  const isClaimed = await writing({ vault, principal: { actor: "owner", client: "" } }, async (tx) => {
    const isFirst = tx.profile.wallet?.keyId === wallet.keyId;
    if (isFirst) await changeProfile(tx, { wallet: claimed });
    return isFirst;
  });
  if (isCopy && !isClaimed) await deletePhrase(vault.directory, claimed);
}
