import { AttoError } from "../../core/errors.ts";

/**
 * The format, version 1: scrypt, then XChaCha20-Poly1305 with the whole header as associated data.
 *
 *   "ATTOSEAL" | version | log2 N | r | p | salt (16) | nonce (24) | verifier (16) | checksum (8) | ciphertext | tag (16)
 *
 * scrypt gives 48 bytes: the key, then the verifier. The checksum starts the SHA-256 of all before it. Between them
 * they tell a wrong passphrase from a damaged file, which the tag alone cannot.
 */
const AT = { version: 8, cost: 9, salt: 12, nonce: 28, verifier: 52, checksum: 68, body: 76 };
const MAGIC = new TextEncoder().encode("ATTOSEAL");
const VERSION = 1;
const KEY_BYTES = 32;
const TAG_BYTES = 16;
/** OWASP's minimum for scrypt: 128 MiB. */
const COST = { log2N: 17, r: 8, p: 1 };
/** What a file may ask of its reader, as 128 × N × r × p: four times our own cost. */
const MAX_EFFORT_BYTES = 2 ** 29;

/** Encrypts under a passphrase, with a fresh salt and nonce. */
export async function seal(bytes: Uint8Array, passphrase: string): Promise<Uint8Array> {
  if (passphrase === "") throw new AttoError("INVALID_INPUT", "The passphrase cannot be empty.");
  const sealed = new Uint8Array(AT.body + bytes.length + TAG_BYTES);
  sealed.set([...MAGIC, VERSION, COST.log2N, COST.r, COST.p]);
  crypto.getRandomValues(sealed.subarray(AT.salt, AT.verifier));
  const { key, verifier } = await stretch(passphrase, sealed);
  sealed.set(verifier, AT.verifier);
  sealed.set(await checksum(sealed), AT.checksum);
  (await cipher(key, sealed)).encrypt(bytes, sealed.subarray(AT.body));
  key.fill(0);
  return sealed;
}

/** Throws WRONG_PASSPHRASE, INVALID_STATE for damaged or foreign data, or STATE_VERSION for a later format. */
export async function unseal(sealed: Uint8Array, passphrase: string): Promise<Uint8Array> {
  const { equalBytes } = await import("@noble/ciphers/utils.js");
  if (sealed.length < AT.body + TAG_BYTES || !equalBytes(sealed.subarray(0, AT.version), MAGIC)) throw damaged();
  if (sealed[AT.version]! > VERSION) {
    throw new AttoError("STATE_VERSION", "The encrypted data is from a later atto-mcp. Update it, then retry.");
  }
  if (!equalBytes(sealed.subarray(AT.checksum, AT.body), await checksum(sealed))) throw damaged();
  const { key, verifier } = await stretch(passphrase, sealed);
  if (!equalBytes(sealed.subarray(AT.verifier, AT.checksum), verifier)) {
    throw new AttoError("WRONG_PASSPHRASE", "The passphrase is wrong. Check it and try again.");
  }
  const opener = await cipher(key, sealed);
  try {
    return opener.decrypt(sealed.subarray(AT.body));
  } catch (cause) {
    throw damaged(cause);
  } finally {
    key.fill(0);
  }
}

/** Runs natively and off this thread. */
async function stretch(passphrase: string, sealed: Uint8Array): Promise<{ key: Uint8Array; verifier: Uint8Array }> {
  const [log2N = 0, r = 0, p = 0] = sealed.subarray(AT.cost, AT.salt);
  const N = 2 ** log2N;
  if (log2N < COST.log2N || r < COST.r || p < COST.p || 128 * N * r * p > MAX_EFFORT_BYTES) throw damaged();
  const { scrypt } = await import("node:crypto");
  // One passphrase can reach us as different code points from different keyboards and systems.
  const password = new TextEncoder().encode(passphrase.normalize("NFKC"));
  const output = await new Promise<Uint8Array>((resolve, reject) =>
    scrypt(
      password,
      sealed.slice(AT.salt, AT.nonce),
      KEY_BYTES + AT.checksum - AT.verifier,
      { N, r, p, maxmem: 2 * MAX_EFFORT_BYTES },
      (error, bytes) => error ? reject(error) : resolve(bytes),
    )
  );
  return { key: output.subarray(0, KEY_BYTES), verifier: output.subarray(KEY_BYTES) };
}

async function cipher(key: Uint8Array, sealed: Uint8Array) {
  const { xchacha20poly1305 } = await import("@noble/ciphers/chacha.js");
  return xchacha20poly1305(key, sealed.slice(AT.nonce, AT.verifier), sealed.slice(0, AT.body));
}

async function checksum(sealed: Uint8Array): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", sealed.slice(0, AT.checksum)), 0, AT.body - AT.checksum);
}

function damaged(cause?: unknown): AttoError {
  return new AttoError(
    "INVALID_STATE",
    "The encrypted data is damaged, or was not written by atto-mcp. Keep it, and use another copy or the recovery phrase.",
    { cause },
  );
}
