import { hmac } from "@noble/hashes/hmac.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { Buffer } from "node:buffer";
import process from "node:process";
import { sha256Hex } from "../core/sha256.ts";
import { fromHex, type Hex, toHex } from "./hex.ts";

export const MAX_INDEX = 2 ** 31 - 1;
const ACCOUNT_PATH = [44, 1869902945];
const SPKI_HEADER = "302A300506032B6570032100";
const PKCS8_HEADER = fromHex("302E020100300506032B657004220420");

/** BIP-39's seed, except that Atto does not normalise the passphrase. */
export async function phraseToSeed(phrase: string, passphrase = ""): Promise<Uint8Array> {
  const key = await crypto.subtle.importKey("raw", utf8ToBytes(phrase), "PBKDF2", false, ["deriveBits"]);
  const salt = utf8ToBytes(`mnemonic${passphrase}`);
  const bits = await crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-512", salt, iterations: 2048 }, key, 512);
  return new Uint8Array(bits);
}

/** SLIP-0010 along m/44'/1869902945'/index'. */
export function derivePrivateKey(seed: Uint8Array, index: number): Uint8Array {
  if (!Number.isInteger(index) || index < 0 || index > MAX_INDEX) throw new RangeError("Index out of range");
  let node = hmac(sha512, utf8ToBytes("ed25519 seed"), seed);
  for (const level of [...ACCOUNT_PATH, index]) {
    const data = new Uint8Array(37);
    data.set(node.subarray(0, 32), 1);
    new DataView(data.buffer).setUint32(33, level + 2 ** 31);
    node = hmac(sha512, node.subarray(32), data);
  }
  return node.slice(0, 32);
}

/** The runtime's own Ed25519 is many times faster than JavaScript, and runs in constant time. It loads on first use. */
function nativeCrypto() {
  return process.getBuiltinModule("node:crypto");
}

function nativeKey(privateKey: Uint8Array) {
  const key = Buffer.concat([PKCS8_HEADER, privateKey]);
  return nativeCrypto().createPrivateKey({ key, format: "der", type: "pkcs8" });
}

export function publicKeyOf(privateKey: Uint8Array): Hex {
  const { createPublicKey } = nativeCrypto();
  return toHex(createPublicKey(nativeKey(privateKey)).export({ format: "der", type: "spki" }).subarray(-32));
}

/** Names a wallet by the public key of its index 0. */
export function fingerprintOf(publicKey: Hex): string {
  return sha256Hex(publicKey);
}

export function sign(privateKey: Uint8Array, digest: Uint8Array): Hex {
  return toHex(nativeCrypto().sign(null, digest, nativeKey(privateKey)));
}

/** As a node checks it. For a key that a stranger chose, see `verifyStrictly`. */
export function verify(publicKey: Hex, digest: Uint8Array, signature: Hex): boolean {
  const native = nativeCrypto();
  try {
    const key = native.createPublicKey({
      key: Buffer.from(SPKI_HEADER + publicKey, "hex"),
      format: "der",
      type: "spki",
    });
    return native.verify(null, digest, key, fromHex(signature));
  } catch {
    // An address need not be a point on the curve.
    return false;
  }
}
