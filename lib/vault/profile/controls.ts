import { AttoError } from "../../core/errors.ts";
import { signAnchor } from "../audit/anchor.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { walkReceipts } from "../audit/verify.ts";
import { recordIfWritable } from "../backup/backup.ts";
import { isUnfinished, savePayment } from "../journal/payments.ts";
import { requirePayment } from "../journal/queries.ts";
import { seedOf } from "../keys/key_holder.ts";
import { hashPassphrase } from "../keys/passphrase_hash.ts";
import { sendUnlock } from "../keys/unlock_channel.ts";
import { requireWallet } from "../db/profile_row.ts";
import { changeProfile, currentProfile, type Owner, writing } from "../context.ts";

export async function unfreeze(owner: Owner): Promise<void> {
  await owner.prove();
  await writing(owner, async (tx) => {
    if (!tx.profile.flags.frozen) return;
    await changeProfile(tx, { flags: { frozen: false } });
    await appendReceipt(tx, "wallet.unfrozen", {});
  });
}

/** Sets or changes the owner's passphrase. Null removes it. */
export async function protect(owner: Owner, passphrase: string | null): Promise<void> {
  await owner.prove();
  const ownerPassphraseHash = passphrase === null ? undefined : await hashPassphrase(passphrase);
  await writing(owner, async (tx) => {
    await changeProfile(tx, { flags: { ownerPassphraseHash } });
    await appendReceipt(tx, passphrase === null ? "wallet.unprotected" : "wallet.protected", {});
  });
}

export async function revealPhrase(owner: Owner): Promise<string> {
  await owner.prove();
  const wallet = requireWallet(await currentProfile(owner.vault));
  const phrase = await owner.vault.keys.source.read(wallet);
  await seedOf(wallet, phrase);
  await recordIfWritable(owner, "wallet.revealed");
  return phrase;
}

/** Hands the phrase, as read from the key file, to this profile's locked servers. Returns how many took it. */
export async function unlockServers(owner: Owner, phrase: string): Promise<number> {
  const servers = await sendUnlock(owner.vault.directory, phrase);
  await writing(owner, (tx) => appendReceipt(tx, "wallet.unlocked", { servers }));
  return servers;
}

/** From now on the payment is never offered again. Signing its rival is the `cancel` intent. */
export async function requestCancel(owner: Owner, requestId: string): Promise<void> {
  await writing(owner, async (tx) => {
    const payment = await requirePayment(tx, requestId);
    if (!isUnfinished(payment) || payment.cancelRequested) return;
    // An imported profile can hold such a payment, and only its own network can show what became of its block.
    if (payment.hash && payment.network !== tx.profile.settings.network) {
      const message = `This payment was signed for ${payment.network}. To cancel it, first switch to that network ` +
        "with `atto-mcp wallet configure`.";
      throw new AttoError("NETWORK_MISMATCH", message);
    }
    await savePayment(tx, { ...payment, cancelRequested: true });
    await appendReceipt(tx, "payment.cancel-requested", { requestId });
  });
}

/** Signs the audit as it stands. A broken chain gets no signature, which would vouch for it. */
export async function anchorAudit(owner: Owner): Promise<{ anchor: string; count: number; root: string }> {
  await owner.prove();
  const { vault } = owner;
  const seed = await vault.keys.load(await currentProfile(vault));
  const { count, root, problem } = await walkReceipts(vault, Infinity);
  if (problem) {
    throw new AttoError("INVALID_STATE", `The audit is broken at receipt ${problem.seq}. ${problem.message}`);
  }
  return { anchor: signAnchor(seed, count, root), count, root };
}
