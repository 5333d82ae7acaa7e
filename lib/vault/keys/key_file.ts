import { AttoError } from "../../core/errors.ts";
import { encodingOf } from "../../core/text_encoding.ts";
import { toHex } from "../../protocol/hex.ts";
import { cannotWrite } from "../../storage/disk_problems.ts";
import { readSmallFile, writePrivateFile } from "../../storage/private_file.ts";
import { resolveTypedPath } from "../../storage/profile_paths.ts";
import { PASSPHRASE_VARIABLE } from "./passphrase_variable.ts";
import { seal, unseal } from "./sealed.ts";

const FILE_LIMIT_BYTES = 4096;

export async function readKeyFile(path: string, passphrase: string): Promise<string> {
  return new TextDecoder().decode(await unseal(readSealed(path), passphrase));
}

/** The new file is shown to open before it replaces the old one, and is read back afterwards. */
export async function writeKeyFile(path: string, phrase: string, passphrase: string): Promise<void> {
  const sealed = await seal(new TextEncoder().encode(phrase), passphrase);
  if (new TextDecoder().decode(await unseal(sealed, passphrase)) !== phrase) throw cannotWrite(path, "Sealed wrongly");
  writePrivateFile(path, sealed);
  if (toHex(readSealed(path)) !== toHex(sealed)) throw cannotWrite(path, "Read back differently");
}

function readSealed(path: string): Uint8Array {
  let sealed: Uint8Array | null;
  try {
    sealed = readSmallFile(path, FILE_LIMIT_BYTES);
  } catch (cause) {
    throw cause instanceof RangeError
      ? new AttoError("INVALID_STATE", `${path} is not a key file. Restore it from a backup.`, { cause })
      : new AttoError("SECRET_STORE_UNAVAILABLE", `Cannot read ${path}. Check its owner and permissions.`, { cause });
  }
  if (sealed) return sealed;
  throw new AttoError(
    "WALLET_CREDENTIAL_MISSING",
    `The wallet's key file, ${path}, is missing. Put it back from a backup, or run \`atto-mcp doctor\`.`,
  );
}

/** The passphrase in the file that ATTO_PASSPHRASE_FILE names, or null if it names none. */
export function passphraseFromEnvironment(): string | null {
  const typed = Deno.env.get(PASSPHRASE_VARIABLE);
  if (!typed) return null;
  const passphrase = decodeText(readPassphraseFile(resolveTypedPath(typed, PASSPHRASE_VARIABLE))).replace(/\r?\n$/, "");
  if (passphrase === "") throw unusable("is empty. Write the passphrase in it");
  return passphrase;
}

function readPassphraseFile(path: string): Uint8Array {
  let bytes: Uint8Array | null;
  try {
    bytes = readSmallFile(path, FILE_LIMIT_BYTES);
  } catch (error) {
    throw error instanceof RangeError
      ? unusable(`is not a regular file of at most ${FILE_LIMIT_BYTES} bytes. Name one that holds only the passphrase`)
      : unusable("cannot be read. Check its path, owner and permissions");
  }
  if (!bytes) throw unusable("does not exist. Give the path of a file, not the passphrase itself");
  return bytes;
}

function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw unusable("is not UTF-8 text. Save it as UTF-8");
  }
}

/** Neither the path nor a cause that quotes it is kept: someone may have set the variable to the passphrase. */
function unusable(problem: string): AttoError {
  return new AttoError("PASSPHRASE_FILE_INVALID", `The file that ${PASSPHRASE_VARIABLE} names ${problem}.`);
}
