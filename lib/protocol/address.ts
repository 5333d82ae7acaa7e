import { blake2b } from "@noble/hashes/blake2.js";
import { base32nopad } from "@scure/base";
import { AttoError } from "../core/errors.ts";
import { fromHex, type Hex, toHex } from "./hex.ts";

export const ADDRESS_PREFIX = "atto://";
const ALPHABET = "abcdefghijklmnopqrstuvwxyz234567";
const CACHE_LIMIT = 4096;

// A page of results names the same few accounts hundreds of times, and each encoding costs a hash.
const encoded = new Map<Hex, string>();

/** @example toAddress("EB7A…E238") // "atto://advxu5so…2r3ta" */
export function toAddress(publicKey: Hex): string {
  let address = encoded.get(publicKey);
  if (address) return address;
  const body = Uint8Array.of(0, ...fromHex(publicKey));
  address = ADDRESS_PREFIX + base32nopad.encode(Uint8Array.of(...body, ...blake2b(body, { dkLen: 5 }))).toLowerCase();
  if (encoded.size >= CACHE_LIMIT) encoded.clear();
  encoded.set(publicKey, address);
  return address;
}

/** The public key of an address, however it was typed: with or without the prefix, in any case, with spaces round it. */
export function parseAddress(text: string): Hex {
  const path = /^(?:atto:\/\/)?([a-z2-7]{61})$/i.exec(text.trim())?.[1]?.toLowerCase();
  if (!path) {
    throw new AttoError("INVALID_ADDRESS", "An address is atto:// and 61 characters of a-z and 2-7. Copy it again.");
  }
  // 61 characters hold one spare bit, which the network ignores.
  const canonical = path.slice(0, -1) + ALPHABET[ALPHABET.indexOf(path.at(-1)!) & ~1];
  const publicKey = toHex(base32nopad.decode(canonical.toUpperCase()).subarray(1, 33));
  if (toAddress(publicKey) !== ADDRESS_PREFIX + canonical) {
    throw new AttoError("INVALID_ADDRESS", "The address fails its checksum, so a character is wrong. Copy it again.");
  }
  return publicKey;
}

export function canonicalAddress(text: string): string {
  return toAddress(parseAddress(text));
}
