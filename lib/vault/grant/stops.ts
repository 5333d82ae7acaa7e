import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { appendReceipt, recordUnlessFlooded } from "../audit/receipts.ts";
import { isAnySelfOpening, tryLock } from "../../storage/lease.ts";
import { delay, systemClock } from "../../core/clock.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { changeProfile, currentProfile, type Tx, type Vault } from "../context.ts";
import { reopenApprovals } from "./approvals.ts";

// Anyone may stop the wallet. Only the owner starts it again.

const UNLOCK_CHECK_MS = 500;

export async function freeze(tx: Tx): Promise<{ frozen: true }> {
  if (!tx.profile.flags.frozen) {
    await changeProfile(tx, { flags: { frozen: true } });
    await appendReceipt(tx, "wallet.frozen", {});
    await reopenApprovals(tx);
  }
  return { frozen: true };
}

/** This process, or another that is running, has a passphrase file, so that no lock holds it. */
function opensByItself({ keys, directory }: Vault): boolean {
  return keys.source.hasPassphraseFile || isAnySelfOpening(directory);
}

/** "none" means that the key needs no unlocking, and "unlocked" that a running server holds it for now. */
export type LockState = "none" | "locked" | "unlocked";

/** Each unlocked server holds a shared lock on this file. The name changes with `lock`, which ends every unlock. */
function unlockMark(directory: string, lockCount: number): string {
  return join(directory, `unlocked-${lockCount}.lock`);
}

/** How the key stands in all of the running servers, where `keys.isLocked` speaks for this process only. */
export function readLock({ profile, vault }: Tx): LockState {
  if (profile.wallet?.store !== "file") return "none";
  const mark = unlockMark(vault.directory, profile.flags.lockCount);
  if (existsSync(mark)) {
    using alone = tryLock(mark, "exclusive");
    if (!alone) return "unlocked";
  }
  return opensByItself(vault) ? "none" : "locked";
}

/** Takes the key that `unlock` sent to this server, and lets other processes see that for as long as it holds it. */
export async function acceptKey(vault: Vault, phrase: string): Promise<void> {
  const profile = await currentProfile(vault);
  const { lockCount } = profile.flags;
  const path = unlockMark(vault.directory, lockCount);
  let mark;
  // Only `readLock` takes a conflicting lock, and it holds that for an instant.
  while (!(mark = tryLock(path, "shared"))) await delay(systemClock, 10);
  using opening = new DisposableStack();
  opening.use(mark);
  await vault.keys.unlock(profile, phrase);
  const held = opening.move();
  const timer = setInterval(async () => {
    const now = await currentProfile(vault).catch(() => undefined);
    if (!now || vault.keys.peek(now)) return;
    clearInterval(timer);
    held.dispose();
  }, UNLOCK_CHECK_MS);
  Deno.unrefTimer(timer);
}

export async function lock(tx: Tx): Promise<{ locked: boolean; message: string }> {
  const { profile, vault } = tx;
  const command = (word: string) => `\`${ownerCommand(vault.directory, [word])}\``;
  const instead = `To stop all signing, freeze it: wallet_freeze, or ${command("freeze")}.`;
  if (profile.wallet?.store !== "file") {
    return { locked: false, message: `This wallet's key needs no unlocking, so it cannot be locked. ${instead}` };
  }
  // Other processes may have been unlocked even if this one reads a passphrase file.
  await changeProfile(tx, { flags: { lockCount: profile.flags.lockCount + 1 } });
  await recordUnlessFlooded(tx, "wallet.locked", {});
  // Windows may refuse while a server has the file open, and an old mark that stays is harmless.
  await rm(unlockMark(vault.directory, profile.flags.lockCount)).catch(() => {});
  if (opensByItself(vault)) {
    return {
      locked: false,
      message: `A passphrase file opens this wallet's key for a running process, which can still sign. ${instead}`,
    };
  }
  return { locked: true, message: `Locked in every running server. The owner unlocks it with ${command("unlock")}.` };
}
