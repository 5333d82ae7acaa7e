// A backup is "ATTOSEAL" and the version byte 2, then frames, each after its length as four big-endian bytes.
// The first frame is the header, sealed under the passphrase, with a random key for the others. Each of those is one
// gzipped page of rows under XChaCha20-Poly1305, with its position as the nonce, and an empty page marks the end. So a
// file that is cut short or reordered does not open, and neither side ever holds more than a page.
//
// Version 3 is what a server writes, which has neither the passphrase nor the phrase. Its first frame is an envelope
// that the owner sealed under the passphrase once, with the phrase and an X25519 secret key. The second is a public key
// made for this file, and the two keys agree on the key of the pages. The rest of the header is the first page.
//
// Version 1 is a single sealed, gzipped message, with each table as one page.

import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { AttoError, hasCode } from "../../core/errors.ts";
import { fromHex, type Hex, toHex } from "../../protocol/hex.ts";
import type { Profile } from "../db/profile_row.ts";
import { MIGRATIONS } from "../db/schema.ts";
import { seal, unseal } from "../keys/sealed.ts";

const KIND = "atto-mcp backup";
const MAGIC = Buffer.from("ATTOSEAL\x02");
const UNATTENDED_MAGIC = Buffer.from("ATTOSEAL\x03");
const MAX_FRAME_BYTES = 64 * 1024 * 1024;
/** V8's longest string is a little longer. */
const MAX_VERSION_1_BYTES = 500 * 1024 * 1024;

/** Some of a table's rows. `rows` is a JSON array of arrays, which only SQLite parses. */
export type Page = { name: string; columns: string[]; rows: string };
/** `version` is the database's format. */
export type BackupHeader = { version: number; madeAt: number; phrase: string; profile: Profile };
export type Backup = BackupHeader & { pages(): Iterable<Page> };
/** All that is needed to write backups for a passphrase. Nothing in it can read one, or give the phrase. */
export type Envelope = { sealed: Hex; publicKey: Hex };

/** The file's bytes, piece by piece. Nothing is given out unencrypted. */
export async function* sealBackup(
  header: BackupHeader,
  pages: AsyncIterable<Page>,
  passphrase: string,
): AsyncGenerator<Uint8Array> {
  const key = crypto.getRandomValues(new Uint8Array(32));
  yield MAGIC;
  yield framed(await seal(pack({ kind: KIND, ...header, key: toHex(key) }), passphrase));
  yield* sealPages(pages, key, 0);
}

export async function sealEnvelope(phrase: string, passphrase: string): Promise<Envelope> {
  const { secretKey, publicKey } = x25519.keygen();
  const sealed = await seal(pack({ kind: KIND, phrase, secretKey: toHex(secretKey) }), passphrase);
  return { sealed: toHex(sealed), publicKey: toHex(publicKey) };
}

/** Like `sealBackup`, for the passphrase that sealed the envelope. */
export async function* sealUnattended(
  header: Omit<BackupHeader, "phrase">,
  pages: AsyncIterable<Page>,
  envelope: Envelope,
): AsyncGenerator<Uint8Array> {
  const { secretKey, publicKey } = x25519.keygen();
  const key = agreedKey(secretKey, fromHex(envelope.publicKey), publicKey);
  yield UNATTENDED_MAGIC;
  yield* [fromHex(envelope.sealed), publicKey, cipher(key, 0).encrypt(pack(header))].map(framed);
  yield* sealPages(pages, key, 1);
}

function agreedKey(ownSecret: Uint8Array, otherPublic: Uint8Array, filePublic: Uint8Array): Uint8Array {
  return hkdf(sha256, x25519.getSharedSecret(ownSecret, otherPublic), filePublic, UNATTENDED_MAGIC, 32);
}

async function* sealPages(pages: AsyncIterable<Page>, key: Uint8Array, position: number): AsyncGenerator<Uint8Array> {
  for await (const page of pages) yield framed(cipher(key, position++).encrypt(pack(page)));
  yield framed(cipher(key, position).encrypt(pack(null)));
}

/** Checks the whole file. The passphrase is asked for only once the file is known to be readable. */
export async function openBackup(path: string, askPassphrase: () => Promise<string>): Promise<Backup> {
  using file = openFile(path);
  const passphrase = await askPassphrase();
  let backup: Backup & { kind?: string };
  try {
    const magic = readBytes(file, MAGIC.length);
    const pagesFromHere = (key: Uint8Array, position: number) => {
      const offset = file.seekSync(0, Deno.SeekMode.Current);
      return () => readPages(path, offset, key, position);
    };
    if (MAGIC.equals(magic)) {
      const { key, ...header } = unpack(await unseal(readFrame(file), passphrase));
      backup = { ...header, pages: pagesFromHere(fromHex(key), 0) };
    } else if (UNATTENDED_MAGIC.equals(magic)) {
      const { secretKey, ...secrets } = unpack(await unseal(readFrame(file), passphrase));
      const publicKey = readFrame(file);
      const key = agreedKey(fromHex(secretKey), publicKey, publicKey);
      const header = unpack(cipher(key, 0).decrypt(readFrame(file)));
      // The envelope comes last, so that the phrase is the one that the owner sealed.
      backup = { ...header, ...secrets, pages: pagesFromHere(key, 1) };
    } else {
      if (file.statSync().size > MAX_VERSION_1_BYTES) throw notABackup();
      const { tables, ...header } = unpack(await unseal(Deno.readFileSync(path), passphrase), MAX_VERSION_1_BYTES);
      backup = { ...header, pages: () => tables };
    }
    for (const _page of backup.pages());
  } catch (error) {
    // No cause is kept: a parser's message can quote what it read.
    throw hasCode(error, "WRONG_PASSPHRASE", "STATE_VERSION") ? error : notABackup();
  }
  if (backup.kind !== KIND || !(backup.version >= 1)) throw notABackup();
  if (backup.version <= MIGRATIONS.length) return backup;
  throw new AttoError("STATE_VERSION", "A newer atto-mcp made this backup. Upgrade atto-mcp to restore it.");
}

export function notABackup(): AttoError {
  const message = "That file is damaged, or was not made by `atto-mcp wallet backup --to`. Use another copy, " +
    "or `atto-mcp wallet import` with the recovery phrase.";
  return new AttoError("INVALID_STATE", message);
}

function* readPages(path: string, offset: number, key: Uint8Array, position: number): Generator<Page> {
  using file = openFile(path);
  try {
    file.seekSync(offset, Deno.SeekMode.Start);
    for (;; position++) {
      const page = unpack(cipher(key, position).decrypt(readFrame(file)));
      if (page === null) return;
      yield page;
    }
  } catch {
    throw notABackup();
  }
}

function cipher(key: Uint8Array, position: number) {
  const nonce = Buffer.alloc(24);
  nonce.writeUInt32BE(position);
  return xchacha20poly1305(key, nonce);
}

function pack(value: unknown): Uint8Array {
  return gzipSync(JSON.stringify(value));
}

function unpack(bytes: Uint8Array, maxOutputLength = MAX_FRAME_BYTES) {
  return JSON.parse(gunzipSync(bytes, { maxOutputLength }).toString());
}

function framed(bytes: Uint8Array): Uint8Array {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

function readFrame(file: Deno.FsFile): Uint8Array {
  const length = readBytes(file, 4).readUInt32BE();
  if (length > MAX_FRAME_BYTES) throw notABackup();
  return readBytes(file, length);
}

function readBytes(file: Deno.FsFile, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let filled = 0; filled < length;) {
    const count = file.readSync(bytes.subarray(filled));
    if (count === null) throw notABackup();
    filled += count;
  }
  return bytes;
}

function openFile(path: string): Deno.FsFile {
  let problem = `${path} is not a regular file. Check the path.`;
  try {
    // Opening a pipe would wait for a writer.
    if (Deno.statSync(path).isFile) return Deno.openSync(path);
  } catch (error) {
    problem = error instanceof Deno.errors.NotFound
      ? `There is no file at ${path}. Check the path.`
      : `${path} cannot be read. Check the path and its permissions.`;
  }
  throw new AttoError("INVALID_INPUT", problem);
}
