import { basename, dirname, join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { cannotWrite } from "../../storage/disk_problems.ts";
import { discard, writePrivateFile } from "../../storage/private_file.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { dumpTables, readBackupFile, sealBackup, unsealBackup } from "./backup_file.ts";
import { requireNoReset, requireWallet } from "../db/profile_row.ts";
import { MIGRATIONS } from "../db/schema.ts";
import { seedOf } from "../keys/key_holder.ts";
import { currentProfile, type Owner, reading, writing } from "../context.ts";

/** Saves the phrase and the database as it is at one instant. The path gets the file only once it has been read back. */
export async function writeBackup(
  owner: Owner,
  path: string,
  askPassphrase: () => Promise<string>,
): Promise<{ madeAt: number; bytes: number }> {
  const profile = await currentProfile(owner.vault);
  requireNoReset(profile);
  const wallet = requireWallet(profile);
  if (wallet.store === "play") throw new AttoError("INVALID_INPUT", "The playground holds only play money: no backup.");
  await owner.prove();
  const phrase = await owner.vault.keys.source.read(wallet);
  await seedOf(wallet, phrase);
  const passphrase = await askPassphrase();

  await writing(owner, (tx) => appendReceipt(tx, "wallet.exported", {}));
  const backup = await reading(owner, async ({ sql, now, profile }) => {
    return { version: MIGRATIONS.length, madeAt: now, phrase, profile, tables: await dumpTables(sql) };
  });
  const sealed = await sealBackup(backup, passphrase);
  const draft = join(dirname(path), `.${basename(path)}.${crypto.randomUUID()}`);
  try {
    writePrivateFile(draft, sealed);
    const { phrase: read, tables } = await unsealBackup(readBackupFile(draft), passphrase);
    if (read !== phrase || tables.some(({ rows }, at) => rows !== backup.tables[at]!.rows)) throw new Error("Differs");
    Deno.renameSync(draft, path);
  } catch (cause) {
    discard(draft);
    throw cannotWrite(path, cause);
  }
  return { madeAt: backup.madeAt, bytes: sealed.length };
}
