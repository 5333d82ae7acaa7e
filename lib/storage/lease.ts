import { existsSync } from "node:fs";
import { join } from "node:path";
import { delay, systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import { cannotWrite, tryLockFile } from "./disk_problems.ts";
import { ensurePrivateDirectory } from "./private_file.ts";

/** Never remove or replace this file: a process that locked a new one would not see who holds the old. */
export const LEASE_FILE = "in-use.lock";
const SELF_OPENING_FILE = "passphrase-file.lock";

/** A lock of the operating system, so it ends with its process. Releasing twice is harmless. */
export type Lease = Disposable & { release(): void };

/** Marks the profile as in use, creating its directory if need be. Any number of processes may. */
export function holdLease(directory: string): Lease {
  return lease(directory, "shared", "This profile is being reset or restored. Retry when that has finished.");
}

/** Takes the profile from everyone else. The caller releases its own lease first. */
export function claimExclusive(directory: string): Lease {
  return lease(
    directory,
    "exclusive",
    "Another atto-mcp process is using this profile. Close its MCP clients, dashboards and commands, then retry.",
  );
}

/** Tells other processes that this one opens the key from a passphrase file, and so cannot be locked. */
export async function markSelfOpening(directory: string): Promise<Lease> {
  // Only `isAnySelfOpening` takes a conflicting lock, and it holds that for an instant.
  for (let tries = 0; tries < 100; tries++) {
    const mark = tryLock(join(directory, SELF_OPENING_FILE), "shared");
    if (mark) return mark;
    await delay(systemClock, 10);
  }
  throw new AttoError("WALLET_BUSY", "Another process is locking this wallet. Resume or end it, then retry.");
}

export function isAnySelfOpening(directory: string): boolean {
  const path = join(directory, SELF_OPENING_FILE);
  if (!existsSync(path)) return false;
  using alone = tryLock(path, "exclusive");
  return alone === null;
}

function lease(directory: string, kind: "shared" | "exclusive", whenBusy: string): Lease {
  ensurePrivateDirectory(directory);
  const lock = tryLock(join(directory, LEASE_FILE), kind);
  if (!lock) throw new AttoError("WALLET_BUSY", whenBusy);
  return lock;
}

/** Locks the file, creating it if need be. Null if a conflicting lock is held. */
export function tryLock(path: string, kind: "shared" | "exclusive"): Lease | null {
  using opening = new DisposableStack();
  try {
    const file = opening.use(Deno.openSync(path, { create: true, read: true, write: true, mode: 0o600 }));
    if (!tryLockFile(file, path, kind)) return null;
    // Closing alone would leave the lock with a child process that is being started at that moment.
    opening.defer(() => file.unlockSync());
  } catch (cause) {
    throw cause instanceof AttoError ? cause : cannotWrite(path, cause);
  }
  const held = opening.move();
  const release = () => held.dispose();
  return { release, [Symbol.dispose]: release };
}
