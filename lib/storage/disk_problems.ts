import { join } from "node:path";
import { AttoError } from "../core/errors.ts";

const LOCAL_DISK = "Keep the profile on a local disk, and name it with --data-dir.";

/** The causes that can be told apart, each with the system's and SQLite's codes for it. */
const PROBLEMS = {
  "full": { codes: /^(ENOSPC|EDQUOT|SQLITE_FULL)$/, advice: "Its disk is full. Free some space, then retry." },
  "read-only": {
    codes: /^EROFS$/,
    advice: "Its disk is read-only. Mount it for writing, or copy the folder to another disk and use --data-dir.",
  },
  "denied": {
    codes: /^(EACCES|EPERM|SQLITE_READONLY)$/,
    advice: "This user may not write there. Check its owner and permissions.",
  },
  "no-locks": {
    codes: /^(ENOLCK|SQLITE_IOERR_(\w*LOCK|SHMMAP))$/,
    advice: `Its file system has no working file locks, which keep two processes from paying twice. ${LOCAL_DISK}`,
  },
  "unsupported-path": {
    codes: /^NotCapable$/,
    advice: Deno.build.os === "windows"
      ? "atto-mcp cannot open network (UNC) or device paths. Map the share to a drive letter, or use a local folder."
      : "atto-mcp cannot open paths under /dev, /proc or /sys. For a file in memory, use /run or $XDG_RUNTIME_DIR.",
  },
};

export type DiskProblem = keyof typeof PROBLEMS;

/** Enough for a commit, so that the last free block of a disk does not pass for room. */
const PROBE_BYTES = 64 * 1024;

/** The system's code for an error, such as ENOSPC. Deno's own refusals have only a name. */
export function systemCode(error: unknown): string {
  return error instanceof Error ? `${(error as { code?: unknown }).code ?? error.name}` : "";
}

export function adviceFor(problem: DiskProblem): string {
  return PROBLEMS[problem].advice;
}

/** Names the cause if it is known, in the message and as `details.reason`. */
export function cannotWrite(path: string, cause: unknown, reason = problemOf(cause)): AttoError {
  const advice = reason ? adviceFor(reason) : "Check the path, its permissions, and that its disk works.";
  return new AttoError("STORAGE_FAILED", `Cannot write ${path}. ${advice}`, { cause, details: reason && { reason } });
}

/** False if the lock is held by another. A file system may refuse locks with any code, so every failure means that. */
export function tryLockFile(file: Deno.FsFile, path: string, kind: "shared" | "exclusive"): boolean {
  try {
    return file.tryLockSync(kind === "exclusive");
  } catch (cause) {
    throw cannotWrite(path, cause, "no-locks");
  }
}

/** Why a profile cannot be kept in this directory, found by writing and locking a scratch file. Null if it can. */
export function probeDirectory(directory: string): AttoError | null {
  const path = join(directory, `.${crypto.randomUUID()}.tmp`);
  try {
    using scratch = new DisposableStack();
    const file = Deno.openSync(path, { createNew: true, write: true, mode: 0o600 });
    scratch.defer(() => Deno.removeSync(path));
    scratch.use(file);
    tryLockFile(file, directory, "exclusive");
    // Random bytes, since some file systems store zeros in no space.
    writeAll(file, crypto.getRandomValues(new Uint8Array(PROBE_BYTES)));
    file.syncSync();
    return null;
  } catch (error) {
    return error instanceof AttoError ? error : cannotWrite(directory, error);
  }
}

export function writeAll(file: Deno.FsFile, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

function problemOf(cause: unknown): DiskProblem | undefined {
  return (Object.keys(PROBLEMS) as DiskProblem[]).find((name) => PROBLEMS[name].codes.test(systemCode(cause)));
}
