import { rm } from "node:fs/promises";
import { join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import type { Sql } from "../../storage/database.ts";
import { CALL_LOG_FILE } from "../audit/call_log.ts";
import { SCHEDULE_FILE } from "../backup/schedule_file.ts";
import { UNFINISHED } from "../journal/payments.ts";
import { claimExclusive } from "../../storage/lease.ts";
import { markNeverImport } from "../db/import_marker.ts";
import { deletePhrase } from "../keys/phrase_store.ts";
import { newProfile, type Profile, readProfile, saveProfile } from "../db/profile_row.ts";
import { DATABASE_FILE, openStore, recreateTables, updateHasWalletFile } from "../db/store.ts";
import { type Owner, reading } from "../context.ts";
import { deleteSpareCopies } from "../keys/spare_keys.ts";

/** The profile that a reset would erase, once the owner has been proved. */
export async function reviewReset(owner: Owner): Promise<Profile> {
  const profile = await reading(owner, async ({ sql, profile }) => {
    await requireSettled(sql, profile);
    return profile;
  });
  await owner.prove();
  return profile;
}

/**
 * Erases the wallet that `reviewReset` returned. The caller closes its vault first. Cut short, it leaves the wallet
 * either whole or marked `resetPending`, and a second run finishes the job.
 */
export async function resetWallet(directory: string, reviewed: Profile): Promise<void> {
  using _alone = claimExclusive(directory);
  const database = await openStore(join(directory, DATABASE_FILE));
  try {
    await database.write(async (sql) => {
      const profile = await readProfile(sql);
      if (identityOf(profile) !== identityOf(reviewed)) {
        throw new AttoError("WALLET_CHANGED", "The wallet changed while you were deciding. Nothing was deleted.");
      }
      await requireSettled(sql, profile);
      await saveProfile(sql, { ...profile, flags: { ...profile.flags, resetPending: true } });
    });
    markNeverImport(directory);
    await deleteSpareCopies(directory, reviewed.wallet);
    if (reviewed.wallet) await deletePhrase(directory, reviewed.wallet);
    for (const name of [SCHEDULE_FILE, CALL_LOG_FILE, `${CALL_LOG_FILE}.1`]) {
      await rm(join(directory, name), { force: true });
    }
    updateHasWalletFile(directory, await database.read(readProfile));
    await database.write(async (sql) => {
      await recreateTables(sql);
      await saveProfile(sql, newProfile());
    });
    // Old rows linger in free pages and in the log, and neither can be cleared inside a transaction.
    await database.write((sql) => sql.script("COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE); BEGIN"));
  } finally {
    await database.close();
  }
}

function identityOf({ wallet, flags }: Profile): string {
  return JSON.stringify([wallet, flags.ownerPassphraseHash]);
}

/** On any network: a signed payment can still confirm, and only the journal knows of it. */
async function requireSettled(sql: Sql, { flags }: Profile): Promise<void> {
  if (flags.resetPending) return;
  if (!await sql.get(`SELECT 1 FROM payments WHERE ${UNFINISHED}`)) return;
  const message = "A payment is unfinished. Retry it, or run `atto-mcp journal cancel ID`, before a reset.";
  throw new AttoError("PUBLICATION_UNCERTAIN", message);
}
