import { AttoError, hasCode } from "../../core/errors.ts";
import { fromHex, isHex, toHex } from "../../protocol/hex.ts";
import { seal, unseal } from "./sealed.ts";

/** Salted, memory-hard text to store in place of the passphrase: the seal of an empty message. */
export async function hashPassphrase(passphrase: string): Promise<string> {
  return toHex(await seal(new Uint8Array(), passphrase));
}

/** A damaged hash is INVALID_STATE, so that it is never taken for a mistyped passphrase. */
export async function matchesPassphrase(stored: string, passphrase: string): Promise<boolean> {
  if (!isHex(stored, stored.length >> 1)) {
    throw new AttoError("INVALID_STATE", "The saved owner's passphrase is damaged. Restore the profile from a backup.");
  }
  try {
    await unseal(fromHex(stored), passphrase);
    return true;
  } catch (error) {
    if (hasCode(error, "WRONG_PASSPHRASE")) return false;
    throw error;
  }
}
