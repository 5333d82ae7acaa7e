import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { toHex } from "../../protocol/hex.ts";
import { ORIGINAL_STATE_FILE } from "../db/import_marker.ts";

/** The coarsest file systems keep times to two seconds. */
const TIME_GRAIN_MS = 2100;
/** SQLite's index of the log starts with a header that every commit changes. */
const INDEX_HEADER_BYTES = 48;

/** While the original's files keep a `settled` stamp, they have not changed. A younger one could hide a second write. */
export type Stamp = { text: string; settled: boolean };

export function stampOf(directory: string): Stamp {
  const path = join(directory, ORIGINAL_STATE_FILE);
  const now = Date.now();
  const files = [path, `${path}-wal`].map((file) => ifPresent(file, Deno.statSync));
  const marks = files.map((file) => file && [file.ino, file.size, file.mtime?.getTime(), file.ctime?.getTime()]);
  return {
    text: JSON.stringify([marks, ifPresent(`${path}-shm`, readIndexHeader)]),
    settled: files.every((file) => !file || Math.abs(now - file.mtime!.getTime()) > TIME_GRAIN_MS),
  };
}

function readIndexHeader(path: string): string {
  const header = new Uint8Array(INDEX_HEADER_BYTES);
  const file = openSync(path, "r");
  try {
    readSync(file, header);
    return toHex(header);
  } finally {
    closeSync(file);
  }
}

/** Side files come and go as the original starts and stops. */
function ifPresent<T>(path: string, read: (path: string) => T): T | null {
  try {
    return existsSync(path) ? read(path) : null;
  } catch (error) {
    if (existsSync(path)) throw error;
    return null;
  }
}
