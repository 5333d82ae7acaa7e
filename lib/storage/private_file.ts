import { dirname, join } from "node:path";
import { AttoError } from "../core/errors.ts";

/** Windows has no modes and cannot sync a directory. There a file takes its directory's access list. */
const IS_POSIX = Deno.build.os !== "windows";

/**
 * Creates the directory and its parents for the current user alone. An existing one is narrowed only while it is
 * empty: one with other things in it may be shared on purpose.
 */
export function ensurePrivateDirectory(path: string): void {
  try {
    Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
    if (!IS_POSIX) return;
    const { mode, uid } = Deno.statSync(path);
    if (mode! & 0o077 && uid === Deno.uid() && [...Deno.readDirSync(path)].length === 0) Deno.chmodSync(path, 0o700);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}

/** Replaces the file whole or not at all, for the current user alone. It is on disk when this returns. */
export function writePrivateFile(path: string, bytes: Uint8Array): void {
  const draft = join(dirname(path), `.${crypto.randomUUID()}.tmp`);
  try {
    writeNew(draft, bytes);
    Deno.renameSync(draft, path);
    if (IS_POSIX) {
      using directory = Deno.openSync(dirname(path));
      directory.syncSync();
    }
  } catch (cause) {
    discard(draft);
    throw cannotWrite(path, cause);
  }
}

function writeNew(path: string, bytes: Uint8Array): void {
  using file = Deno.openSync(path, { createNew: true, write: true, mode: 0o600 });
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
  file.syncSync();
}

/** The file's bytes, or null if there is none. Anything but a regular file within the limit is a RangeError. */
export function readSmallFile(path: string, limitBytes: number): Uint8Array | null {
  try {
    // Opening a pipe would wait for a writer, and a device may never end.
    const { isFile, size } = Deno.statSync(path);
    if (!isFile || size > limitBytes) throw new RangeError(`Not a regular file of at most ${limitBytes} bytes`);
    return Deno.readFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return null;
    throw error;
  }
}

/** Removes a leftover file or directory if it can. */
export function discard(path: string): void {
  try {
    Deno.removeSync(path, { recursive: true });
  } catch {
    // Already gone, or harmless where it is.
  }
}

export function cannotWrite(path: string, cause: unknown): AttoError {
  return new AttoError("STORAGE_FAILED", `Cannot write ${path}. Check the path, its permissions and disk space.`, {
    cause,
  });
}
