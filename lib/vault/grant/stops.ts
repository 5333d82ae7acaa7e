import { appendReceipt, recordUnlessFlooded } from "../audit/receipts.ts";
import { isAnySelfOpening } from "../../storage/lease.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { changeProfile, type Tx, type Vault } from "../context.ts";

// Anyone may stop the wallet; only the owner's face starts it again.

export async function freeze(tx: Tx): Promise<{ frozen: true }> {
  if (!tx.profile.flags.frozen) {
    await changeProfile(tx, { flags: { frozen: true } });
    await appendReceipt(tx, "wallet.frozen", {});
  }
  return { frozen: true };
}

/** This process, or another that is running, has a passphrase file, so that no lock holds it. */
export function opensByItself({ keys, directory }: Vault): boolean {
  return keys.source.hasPassphraseFile || isAnySelfOpening(directory);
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
  if (opensByItself(vault)) {
    return {
      locked: false,
      message: `A passphrase file opens this wallet's key for a running process, which can still sign. ${instead}`,
    };
  }
  return { locked: true, message: `Locked in every running server. The owner unlocks it with ${command("unlock")}.` };
}
