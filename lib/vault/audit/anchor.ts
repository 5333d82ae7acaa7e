import { blake2b } from "@noble/hashes/blake2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { AttoError } from "../../core/errors.ts";
import { derivePrivateKey, sign, verify } from "../../protocol/keys.ts";
import type { Wallet } from "../db/profile_row.ts";

const PREFIX = "atto-audit-v1";
const ANCHOR = new RegExp(`${PREFIX}:(\\d{1,15}):([0-9a-f]{64}):([0-9a-f]{128})`);

/** 48 bytes: blocks sign 32 and messages 64, so no tool can be made to sign one of these. */
function anchorDigest(count: number, root: string): Uint8Array {
  return blake2b(utf8ToBytes(`${PREFIX}:${count}:${root}`), { dkLen: 48 });
}

/** One line to keep elsewhere: how many receipts there were, their Merkle root, and index 0's signature. */
export function signAnchor(seed: Uint8Array, count: number, root: string): string {
  return [PREFIX, count, root, sign(derivePrivateKey(seed, 0), anchorDigest(count, root)).toLowerCase()].join(":");
}

/** Finds the anchor in whatever it was saved with, even if a mail program wrapped the line. */
export function readAnchor(text: string, wallet: Wallet | null): { count: number; root: string; genuine: boolean } {
  const match = ANCHOR.exec(text.replace(/\s/g, "").toLowerCase());
  if (!match) throw new AttoError("INVALID_INPUT", "That is not an anchor. Give the line that `audit anchor` printed.");
  const [count, root] = [Number(match[1]), match[2]!];
  return { count, root, genuine: wallet !== null && verify(wallet.publicKey, anchorDigest(count, root), match[3]!) };
}
