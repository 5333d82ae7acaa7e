import { type Failure, toFailure } from "../../core/errors.ts";
import { parsePhrase } from "../../protocol/phrase.ts";
import type { Wallet } from "../db/profile_row.ts";
import { passphraseFromEnvironment, readKeyFile } from "../keys/key_file.ts";
import { seedOf } from "../keys/key_holder.ts";
import { describeKeychain, readKeychain } from "../keys/keychain.ts";
import type { KeychainDescription, KeychainEntry } from "../keys/keychain_backend.ts";
import { keychainEntry, keyPath } from "../keys/phrase_store.ts";

/** How a try at the key went. `found` is absent if the store could not be asked, and `failure` then says why. */
export type KeyTrial = { found?: "matched" | "missing" | "invalid" | "mismatch" | "sealed"; failure?: Failure };

export type KeyFacts =
  | { store: "play" }
  | KeyTrial & { store: "file"; path: string }
  | KeyTrial & { store: "keychain"; keychain: KeychainDescription; entry?: KeychainEntry };

/** With no wallet the keychain is still asked, about an entry that is never written, to learn whether it works. */
export async function inspectKey(directory: string, wallet: Wallet | null, signal: AbortSignal): Promise<KeyFacts> {
  if (wallet?.store === "play") return { store: "play" };
  if (wallet?.store === "file") {
    const path = keyPath(directory, wallet);
    return { store: "file", path, ...await attempt(() => tryKeyFile(path, wallet)) };
  }
  const entry = keychainEntry(wallet ?? { publicKey: "", fingerprint: "no", keyId: "wallet", store: "keychain" });
  const trial = await attempt(async () => {
    const phrase = await readKeychain(entry, signal);
    return phrase === null || !wallet ? "missing" : await judge(wallet, phrase);
  });
  return { store: "keychain", keychain: await describeKeychain(), ...(wallet && { entry }), ...trial };
}

async function attempt(trial: () => Promise<KeyTrial["found"]>): Promise<KeyTrial> {
  try {
    return { found: await trial() };
  } catch (error) {
    return { failure: toFailure(error) };
  }
}

/** Without the passphrase, a wrong one still shows whether the file is there and its header is whole. */
async function tryKeyFile(path: string, wallet: Wallet): Promise<KeyTrial["found"]> {
  const passphrase = passphraseFromEnvironment();
  try {
    return await judge(wallet, await readKeyFile(path, passphrase ?? crypto.randomUUID()));
  } catch (error) {
    if (passphrase === null && toFailure(error).code === "WRONG_PASSPHRASE") return "sealed";
    throw error;
  }
}

async function judge(wallet: Wallet, phrase: string): Promise<KeyTrial["found"]> {
  try {
    await seedOf(wallet, phrase);
    return "matched";
  } catch {
    return await Promise.try(parsePhrase, phrase).then(() => "mismatch" as const, () => "invalid" as const);
  }
}
