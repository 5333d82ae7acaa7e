import { join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { writePrivateFile } from "../../storage/private_file.ts";
import type { PhraseSource } from "./key_holder.ts";
import { PASSPHRASE_VARIABLE } from "./passphrase_variable.ts";
import type { Wallet } from "../db/profile_row.ts";

// Each store is loaded when it is used: a server must start without any of them.
const keychain = () => import("./keychain.ts");
const keyFile = () => import("./key_file.ts");

export function keychainEntry({ fingerprint, keyId }: Wallet): { service: string; account: string } {
  return { service: "atto-mcp", account: `${fingerprint}.${keyId}` };
}

export function homeOf(directory: string): { home: string; homeId: string } {
  const { ino, birthtime } = Deno.statSync(directory);
  return { home: Deno.realPathSync(directory), homeId: `${ino}.${birthtime?.getTime()}` };
}

export function isAtHome(directory: string, wallet: Wallet): boolean {
  const { home, homeId } = homeOf(directory);
  return wallet.home === home && wallet.homeId === homeId;
}

/** Named by the key's ID, so that a new key file never overwrites the one in use. */
export function keyPath(directory: string, { keyId, store }: Wallet): string {
  return join(directory, `key-${keyId}.${store === "play" ? "play" : "sealed"}`);
}

/** `ask` gets the key file's passphrase from a person. Servers have none, and wait for `unlock` instead. */
export function phraseSource(directory: string, ask?: () => Promise<string>): PhraseSource {
  const hasPassphraseFile = !!Deno.env.get(PASSPHRASE_VARIABLE);
  return {
    hasPassphraseFile,
    needsUnlock: ({ store }) => store === "file" && !hasPassphraseFile && !ask,
    async read(wallet) {
      if (wallet.store === "play") return await Deno.readTextFile(keyPath(directory, wallet));
      if (wallet.store === "file") {
        const { passphraseFromEnvironment, readKeyFile } = await keyFile();
        return await readKeyFile(keyPath(directory, wallet), passphraseFromEnvironment() ?? await ask!());
      }
      const phrase = await (await keychain()).readKeychain(keychainEntry(wallet));
      if (phrase !== null) return phrase;
      throw new AttoError("WALLET_CREDENTIAL_MISSING", "The keychain no longer holds this wallet's key. Run doctor.");
    },
  };
}

/** Resolves once the phrase has been read back. Only the `file` store takes a passphrase. */
export async function storePhrase(
  directory: string,
  wallet: Wallet,
  phrase: string,
  passphrase?: string,
): Promise<void> {
  if (wallet.store === "keychain") return await (await keychain()).writeKeychain(keychainEntry(wallet), phrase);
  if (wallet.store === "play") return writePrivateFile(keyPath(directory, wallet), new TextEncoder().encode(phrase));
  if (!passphrase) throw new AttoError("INVALID_INPUT", "A key file needs a passphrase.");
  await (await keyFile()).writeKeyFile(keyPath(directory, wallet), phrase, passphrase);
}

export async function deletePhrase(directory: string, wallet: Wallet): Promise<void> {
  if (wallet.store === "keychain") {
    const isAnothers = wallet.home !== undefined && !isAtHome(directory, wallet);
    return isAnothers ? undefined : await (await keychain()).deleteKeychain(keychainEntry(wallet));
  }
  await Deno.remove(keyPath(directory, wallet)).catch((error) => {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  });
}
