import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openBackup } from "../../../lib/vault/backup/backup_file.ts";
import { restoreBackup } from "../../../lib/vault/backup/restore.ts";
import { createOwner } from "../../../lib/vault/context.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { PASSPHRASE, PHRASE, program, startAgent, temporaryHome } from "../../support/wallet.ts";

const SAMPLES = fileURLToPath(new URL("../../vectors/format-1/", import.meta.url));
const SCHEMA = "SELECT name, sql FROM sqlite_schema ORDER BY name";
/** A restore leaves these as they were. It withdraws the rights in the others. */
const KEPT = ["addresses", "requests", "spending", "budgets", "labels", "invoices", "invoice_sends"];

Deno.test("a backup in format 1 restores to what its profile migrates to", async () => {
  using temporary = temporaryHome();
  const [migratedPath, restoredPath] = ["migrated", "restored"].map((name) => join(temporary.home, name));
  cpSync(join(SAMPLES, "profile"), migratedPath, { recursive: true });
  await using migrated = await openVault(migratedPath);
  await using restored = await openVault(restoredPath);
  const passphrase = () => Promise.resolve(PASSPHRASE);
  const backup = await openBackup(join(SAMPLES, "wallet.backup"), passphrase);
  assert.deepEqual([backup.version, backup.phrase], [1, PHRASE]);
  await restoreBackup(createOwner(restored, "test", passphrase), backup, { store: "file", passphrase: PASSPHRASE });

  const records = [
    "SELECT network, idx, head, work FROM accounts",
    "SELECT request_id, status, amount_raw FROM payments",
    "SELECT hash, state, block FROM blocks",
  ];
  for (const query of ["PRAGMA user_version", SCHEMA, ...records, ...KEPT.map((table) => `SELECT * FROM ${table}`)]) {
    const [ours, theirs] = await Promise.all(
      [restored, migrated].map((vault) => vault.database.read((sql) => sql.all(query))),
    );
    assert.deepEqual(ours, theirs, query);
  }
  await using agent = await startAgent({ ...program("--data-dir", restoredPath), env: temporary.env });
  assert.equal((await agent.ok("audit_verify")).valid, true);
  assert.ok((await agent.ok("journal_list")).items.some(({ status }) => status === "unknown"));
});
