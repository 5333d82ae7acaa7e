import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { derivePrivateKey, phraseToSeed, publicKeyOf } from "../../protocol/keys.ts";
import { readKeychain } from "../keys/keychain.ts";
import { originalKeychainEntry } from "./original_entry.ts";
import { keychainProblem, secretProblem } from "./problems.ts";

/** The phrase in the original's keychain entry, if it is that of the wallet whose index 0 is `publicKey`. */
export async function readOriginalSecret(
  directory: string,
  publicKey: Hex,
  signal?: AbortSignal,
): Promise<{ phrase: string; seed: Uint8Array }> {
  const entry = originalKeychainEntry(directory);
  const phrase = await readKeychain(entry, signal).catch((error) => {
    throw error instanceof AttoError ? keychainProblem(error) : error;
  });
  if (!phrase) throw secretProblem("WALLET_CREDENTIAL_MISSING", "is missing", entry);
  const seed = await phraseToSeed(phrase);
  if (publicKeyOf(derivePrivateKey(seed, 0)) === publicKey) return { phrase, seed };
  throw secretProblem("WALLET_MISMATCH", "does not hold this wallet's phrase", entry);
}
