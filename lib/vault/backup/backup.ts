import { AttoError, hasCode } from "../../core/errors.ts";
import { cannotWrite } from "../../storage/disk_problems.ts";
import { stageFile } from "../../storage/private_file.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { currentProfile, type Owner, writing } from "../context.ts";
import { readProfile, requireNoReset, requireWallet, type Wallet } from "../db/profile_row.ts";
import { formatVersion } from "../db/store.ts";
import { seedOf } from "../keys/key_holder.ts";
import { openBackup, sealBackup } from "./backup_file.ts";
import { dumpTables } from "./backup_tables.ts";

/** Saves the phrase and the database as it is at one instant. The path gets the file only once it has been read back. */
export async function writeBackup(
  owner: Owner,
  path: string,
  askPassphrase: () => Promise<string>,
): Promise<{ madeAt: number; bytes: number }> {
  const { phrase } = await exportPhrase(owner);
  const passphrase = await askPassphrase();

  await recordIfWritable(owner, "wallet.exported");
  const madeAt = owner.vault.clock.now();
  using staged = stageFile(path);
  await owner.vault.database.read(async (sql) => {
    const header = { version: await formatVersion(sql), madeAt, phrase, profile: await readProfile(sql) };
    for await (const bytes of sealBackup(header, dumpTables(sql), passphrase)) staged.append(bytes);
  });
  await openBackup(staged.path, () => Promise.resolve(passphrase)).catch((cause) => {
    throw cannotWrite(path, cause);
  });
  staged.commit();
  return { madeAt, bytes: Deno.statSync(path).size };
}

/** The phrase for a backup, once the owner has been proved. */
export async function exportPhrase(owner: Owner): Promise<{ wallet: Wallet; phrase: string }> {
  const profile = await currentProfile(owner.vault);
  requireNoReset(profile);
  const wallet = requireWallet(profile);
  if (wallet.store === "play") throw new AttoError("INVALID_INPUT", "The playground holds only play money: no backup.");
  await owner.prove();
  const phrase = await owner.vault.keys.source.read(wallet);
  await seedOf(wallet, phrase);
  return { wallet, phrase };
}

/** A disk that cannot take the receipt must not keep the owner from the phrase, which they then need the most. */
export async function recordIfWritable(owner: Owner, kind: "wallet.exported" | "wallet.revealed"): Promise<void> {
  await writing(owner, (tx) => appendReceipt(tx, kind, {})).catch((error) => {
    if (!hasCode(error, "STORAGE_FAILED")) throw error;
  });
}
