import { dirname, join } from "node:path";
import { cannotWrite, systemCode, writeAll } from "./disk_problems.ts";

export { cannotWrite };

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

/** A file that is being written beside its final path, for the current user alone. Disposing of it removes it. */
export type StagedFile = Disposable & {
  path: string;
  append(bytes: Uint8Array): void;
  /** Moves it to the final path, whole or not at all. It is on disk when this returns. */
  commit(): void;
};

export function stageFile(target: string): StagedFile {
  const path = join(dirname(target), `.${crypto.randomUUID()}.tmp`);
  const attempt = <T>(task: () => T): T => {
    try {
      return task();
    } catch (cause) {
      throw cannotWrite(target, cause);
    }
  };
  const file = attempt(() => Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }));
  return {
    path,
    append: (bytes) => attempt(() => writeAll(file, bytes)),
    commit: () =>
      attempt(() => {
        file.syncSync();
        file.close();
        Deno.renameSync(path, target);
        if (IS_POSIX) syncDirectory(dirname(target));
      }),
    [Symbol.dispose]() {
      file[Symbol.dispose]();
      discard(path);
    },
  };
}

/** Replaces the file whole or not at all, for the current user alone. It is on disk when this returns. */
export function writePrivateFile(path: string, bytes: Uint8Array): void {
  using staged = stageFile(path);
  staged.append(bytes);
  staged.commit();
}

/** Many network shares cannot sync a directory, or let it be read. Only a disk that fails or is full is an error. */
function syncDirectory(path: string): void {
  try {
    using directory = Deno.openSync(path);
    directory.syncSync();
  } catch (error) {
    if (["EIO", "ENOSPC", "EDQUOT"].includes(systemCode(error))) throw error;
  }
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
