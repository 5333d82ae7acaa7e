import { AttoError } from "../../core/errors.ts";
import { createWallet, type NewWallet } from "../accounts/create_wallet.ts";
import { currentProfile, type Owner } from "../context.ts";
import { requireWallet, type Wallet } from "../db/profile_row.ts";
import { markImported } from "../invoices/numbering.ts";
import { readKeyFile } from "../keys/key_file.ts";
import { seedOf } from "../keys/key_holder.ts";
import { readKeychain } from "../keys/keychain.ts";
import { keyPath } from "../keys/phrase_store.ts";
import { unlockServers } from "./controls.ts";
import { openVault } from "./open_vault.ts";
import { ensurePlayWallet } from "./playground.ts";

// What the owner does with the key. The phrase never passes through a front end, except to be shown or typed.

/** Fails at once if there is no keychain, and not after 24 words have been typed. */
export async function requireKeychain(): Promise<void> {
  await readKeychain({ service: "atto-mcp", account: "probe" });
}

/** Stores the phrase, and keeps its key open so that the rest of this run does not ask for the passphrase again. */
export async function addWallet(owner: Owner, wanted: NewWallet, origin: "create" | "import"): Promise<Wallet> {
  const wallet = await createWallet(owner, wanted, origin === "import" ? markImported : undefined);
  await owner.vault.keys.unlock(await currentProfile(owner.vault), wanted.phrase);
  return wallet;
}

export async function createPlayWallet(directory: string): Promise<void> {
  await using vault = await openVault(directory);
  await ensurePlayWallet(vault);
}

/** Returns how many locked servers took the key. With no passphrase given, the vault's own source supplies it. */
export async function unlockRunningServers(owner: Owner, passphrase?: string): Promise<number> {
  return await unlockServers(owner, await readPhrase(owner, passphrase));
}

/** The key is forgotten as soon as the action has ended. */
export async function withKeyFileOpen<T>(owner: Owner, passphrase: string, action: () => Promise<T>): Promise<T> {
  const { vault } = owner;
  try {
    await vault.keys.unlock(await currentProfile(vault), await readPhrase(owner, passphrase));
    return await action();
  } finally {
    vault.keys.forget();
  }
}

async function readPhrase({ vault }: Owner, passphrase?: string): Promise<string> {
  const wallet = requireWallet(await currentProfile(vault));
  if (wallet.store !== "file") throw new AttoError("INVALID_STATE", "This wallet's key needs no unlocking.");
  const phrase = passphrase === undefined
    ? await vault.keys.source.read(wallet)
    : await readKeyFile(keyPath(vault.directory, wallet), passphrase);
  await seedOf(wallet, phrase);
  return phrase;
}
