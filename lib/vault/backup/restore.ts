import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { createWallet, type NewWallet, requireNoWallet } from "../accounts/create_wallet.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { changeProfile, currentProfile, type Owner, reading, type Tx } from "../context.ts";
import { markNeverImport } from "../db/import_marker.ts";
import { readProfile } from "../db/profile_row.ts";
import { dropAccess } from "../grant/access.ts";
import { liveAgents, saveAgent } from "../grant/agent_grants.ts";
import { markImported } from "../invoices/numbering.ts";
import { UNFINISHED } from "../journal/payments.ts";
import { beginCatchUp } from "../journal/restore_state.ts";
import { type Backup, notABackup } from "./backup_file.ts";
import { loadTables } from "./backup_tables.ts";

export async function requireEmptyProfile(tx: Tx): Promise<void> {
  requireNoWallet(tx.profile);
  await requireNoRecords(tx);
}

async function requireNoRecords({ sql }: Tx): Promise<void> {
  if (!await sql.get("SELECT 1 FROM labels UNION ALL SELECT 1 FROM payments")) return;
  const message =
    "This profile holds labels or payments that a restore would replace. Use another with --profile NAME.";
  throw new AttoError("WALLET_EXISTS", message);
}

/** Fills an empty profile in one transaction. The wallet signs nothing until it has caught up with the chain. */
export async function restoreBackup(owner: Owner, backup: Backup, keeping: Omit<NewWallet, "phrase">): Promise<void> {
  const { vault } = owner;
  await reading(owner, requireEmptyProfile);
  await createWallet(owner, { ...keeping, phrase: backup.phrase }, async (tx) => {
    // With its own key ID, so that resetting either profile leaves the other its key.
    const { wallet } = tx.profile;
    await requireNoRecords(tx);
    await loadTables(tx.sql, backup);
    tx.profile = await readProfile(tx.sql);
    if (tx.profile.wallet?.publicKey !== wallet!.publicKey) throw notABackup();
    await changeProfile(tx, { wallet });
    await withdrawRights(tx);
    await markImported(tx);
    await beginCatchUp(tx, backup.madeAt);
    await appendReceipt(tx, "wallet.restored", { backedUpAt: backup.madeAt, store: wallet!.store });
    markNeverImport(vault.directory);
  });
  await vault.keys.unlock(await currentProfile(vault), backup.phrase);
}

/** The owner may have taken back any of it since the backup. */
async function withdrawRights(tx: Tx): Promise<void> {
  await dropAccess(tx);
  for (const { name, limits, revision } of liveAgents(tx.profile)) {
    const access = name === DEFAULT_AGENT ? limits.access : "read-only";
    await saveAgent(tx, { name, revision, limits: { ...limits, ...(access && { access }) } });
  }
  await tx.sql.script(`
    UPDATE payments SET details = json_remove(details, '$.rebuild') WHERE details ->> 'rebuild' IS NOT NULL;
    UPDATE payments SET details = json_set(details, '$.actor', 'agent', '$.approved', json('false'),
      '$.withdrawal', NULL)
    WHERE ${UNFINISHED};
    UPDATE blocks SET attended_until = 0 WHERE state = 'signed';
  `);
}
