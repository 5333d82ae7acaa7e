import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS, systemClock } from "../../../lib/core/clock.ts";
import { tryLock } from "../../../lib/storage/lease.ts";
import { FIRST_PREVIOUS, hashReceipt } from "../../../lib/vault/audit/receipts.ts";
import { verifyAudit } from "../../../lib/vault/audit/verify.ts";
import { openBackup } from "../../../lib/vault/backup/backup_file.ts";
import { readSchedule, saveSchedule, SCHEDULE_FILE } from "../../../lib/vault/backup/schedule_file.ts";
import { backUpIfDue, RETRY_MS, scheduleBackups } from "../../../lib/vault/backup/scheduled.ts";
import { resetWallet, reviewReset } from "../../../lib/vault/profile/reset.ts";
import { converse, payment, YES } from "../../support/owner.ts";
import { assertNoSecretsIn } from "../../support/secrets.ts";
import { startService } from "../../support/service.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { eventually, PASSPHRASE, PHRASE, program, startAgent, startWallet } from "../../support/wallet.ts";

const SECRET = "backup wörds";
const typing = (text) => () => Promise.resolve(text);

function folderFor({ home }) {
  const folder = join(home, "my backups");
  Deno.mkdirSync(folder);
  const files = (kind) => readdirSync(folder).filter((name) => name.endsWith(kind)).sort().map((n) => join(folder, n));
  return { folder, files };
}

/** `after` moves the vault's clock on, and runs the schedule. */
async function scheduled(wallet, keep = 2) {
  const { folder, files } = folderFor(wallet);
  await scheduleBackups(wallet.owner, { folder, everyMs: DAY_MS, keep }, typing(SECRET));
  let aheadMs = 0;
  wallet.vault.clock = { ...systemClock, now: () => Date.now() + aheadMs };
  const after = (ms, signal = new AbortController().signal) => (aheadMs += ms, backUpIfDue(wallet.vault, signal));
  return { folder, files, after };
}

Deno.test("what servers write restores with the passphrase alone", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const { folder, files } = folderFor(wallet);
  const schedule = (...args) => wallet.server("backups", "schedule", ...args);
  assert.equal((await runPiped(schedule(folder, "--json"))).json.error.code, "TERMINAL_REQUIRED");
  await converse(schedule(wallet.directory), [], { fails: "own folder" });
  const typed = { ...schedule(folder, "--every", "6 hours"), env: { ...wallet.env, ATTO_PASSPHRASE_FILE: "" } };
  await converse(typed, [[/of the key file/, PASSPHRASE], [/passphrase for the backups/, SECRET], [/again/, SECRET]]);
  const agent = await wallet.agent();
  const paid = await agent.ok("send", payment("later"));
  await agent.ok("labels_set", { address: payment("x").destination, label: "Only in the backup" });
  await using _second = await startService(wallet);
  saveSchedule(wallet.directory, { ...readSchedule(wallet.directory), backedUpAt: 0, anchoredAt: 0 });
  await eventually(() => readSchedule(wallet.directory).anchoredAt > 0, 90_000);
  assert.deepEqual([files(".backup").length, files(".anchor").length], [2, 2]);
  assert.equal((await agent.ok("doctor")).checks.find(({ id }) => id === "profile.backups").code, "BACKUP_CURRENT");
  assertNoSecretsIn(folder);
  for (const path of [join(wallet.directory, SCHEDULE_FILE), files(".backup")[1]]) {
    assert.doesNotMatch(Deno.readTextFileSync(path), /backup wörds|Only in the backup/);
  }

  const restored = (...args) => ({ ...program("--data-dir", join(wallet.home, "new"), ...args), env: wallet.env });
  await converse(restored("wallet", "restore", files(".backup")[1]), [[/Passphrase of the backup/, SECRET], YES]);
  await using reader = await startAgent(restored());
  assert.ok(JSON.stringify(await reader.ok("journal_get", { requestId: "later" })).includes(paid.hash));
  assert.match(JSON.stringify(await reader.ok("labels_list")), /Only in the backup/);
  assert.equal((await reader.ok("audit_verify", { anchor: Deno.readTextFileSync(files(".anchor")[1]) })).valid, true);
  assert.equal((await runPiped(restored("backups", "status", "--json"))).json.result.schedule, null);

  await converse(wallet.server("backups", "off"));
  assert.equal(readSchedule(wallet.directory), null);
});

Deno.test("only what is due is written, by one process, and only its own old files are pruned", async () => {
  await using wallet = await startWallet();
  const { folder, files, after } = await scheduled(wallet);
  const [first] = files(".backup");
  const others = ["atto-00000000-20200101T000000Z.backup", "mine.backup"].map((name) => join(folder, name));
  for (const path of others) Deno.writeTextFileSync(path, "");
  await after(DAY_MS / 2);
  {
    using _another = tryLock(join(wallet.directory, "backup-schedule.lock"), "exclusive");
    await after(DAY_MS);
  }
  await after(0, AbortSignal.abort());
  assert.equal(readdirSync(folder).length, 4);
  for (let day = 0; day < 3; day++) assert.equal(await after(DAY_MS), null);
  assert.deepEqual([readdirSync(folder).length, [first, ...others].map(existsSync)], [6, [false, true, true]]);
  assert.equal((await verifyAudit(wallet.vault, Deno.readTextFileSync(files(".anchor")[1]))).valid, true);

  const newest = files("Z.backup").at(-1);
  assert.equal((await openBackup(newest, typing(SECRET))).phrase, PHRASE);
  await assert.rejects(openBackup(newest, typing("other")), { code: "WRONG_PASSPHRASE" });
  Deno.truncateSync(newest, Deno.statSync(newest).size - 44);
  await assert.rejects(openBackup(newest, typing(SECRET)), { code: "INVALID_STATE" });
});

Deno.test("a missing folder is logged and shown by doctor, and tried again", async () => {
  await using wallet = await startWallet();
  const { folder, files, after } = await scheduled(wallet);
  Deno.removeSync(folder, { recursive: true });
  assert.match((await after(DAY_MS)).message, /is missing/);
  const { checks } = (await runPiped(wallet.server("doctor", "--json"))).json.result;
  assert.partialDeepStrictEqual(checks.find(({ id }) => id === "profile.backups"), { code: "BACKUP_FAILED" });
  await using service = await startService(wallet);
  await eventually(() => /scheduled backup has failed.*is missing/.test(service.output.stderr));
  await service.stop();
  Deno.mkdirSync(folder);
  assert.equal(await after(RETRY_MS), null);
  assert.equal(files(".backup").length, 1);
});

Deno.test("a rewritten audit is backed up, but gets no anchor and loses none", async () => {
  await using wallet = await startWallet();
  const { files, after } = await scheduled(wallet, 1);
  const [backups, anchors] = [files(".backup"), files(".anchor")];
  await wallet.vault.database.write(async (sql) => {
    let previous = FIRST_PREVIOUS;
    for (const row of await sql.all("SELECT * FROM receipts ORDER BY seq")) {
      const hash = hashReceipt({ ...row, client: "forged", previous });
      await sql.run(
        "UPDATE receipts SET client = 'forged', previous = ?, hash = ? WHERE seq = ?",
        previous,
        hash,
        row.seq,
      );
      previous = hash;
    }
  });
  assert.equal((await verifyAudit(wallet.vault)).valid, true);
  assert.match((await after(DAY_MS)).message, /not anchored/);
  assert.deepEqual(files(".anchor"), anchors);
  assert.notDeepEqual(files(".backup"), backups);
});

Deno.test("a reset removes the schedule, which holds the sealed phrase", async () => {
  await using wallet = await startWallet();
  await scheduled(wallet);
  const reviewed = await reviewReset(wallet.owner);
  await wallet.vault.close();
  await resetWallet(wallet.directory, reviewed);
  assert.equal(readSchedule(wallet.directory), null);
});
