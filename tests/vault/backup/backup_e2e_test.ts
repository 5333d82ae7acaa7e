import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { addAgent, issueToken, listAgents } from "../../../lib/vault/owner_api.ts";
import { join } from "node:path";
import { delay, systemClock } from "../../../lib/core/clock.ts";
import { openBackup } from "../../../lib/vault/backup/backup_file.ts";
import { dumpTables } from "../../../lib/vault/backup/backup_tables.ts";
import { INVOICE_WINDOW } from "../../../lib/vault/invoices/numbering.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { writeBackup } from "../../../lib/vault/backup/backup.ts";
import { applyChange, reviewChange } from "../../../lib/vault/profile/change_grant.ts";
import { createOwner, currentProfile } from "../../../lib/vault/context.ts";
import { restoreBackup } from "../../../lib/vault/backup/restore.ts";
import { interceptBlocks, pay, reaches } from "../../support/invoices.ts";
import { sendElsewhere } from "../../support/other_wallet.ts";
import { converse } from "../../support/owner.ts";
import { assertNoSecretsIn } from "../../support/secrets.ts";
import { runInTerminal, runPiped, skipTerminal } from "../../support/terminal.ts";
import { atto, caps, keyAt, PASSPHRASE, program, startAgent, startWallet, stranger } from "../../support/wallet.ts";

const SECRET = "backup words";

const pagesOf = ({ vault }) => vault.database.read((sql) => Array.fromAsync(dumpTables(sql)));

/** A second, empty profile beside the wallet's. */
async function otherProfile({ home, env }) {
  const directory = join(home, "restored");
  const vault = await openVault(directory);
  const owner = createOwner(vault, "test", () => Promise.resolve(PASSPHRASE));
  return {
    vault,
    owner,
    server: (...args) => ({ ...program("--data-dir", directory, ...args), env }),
    allow: async (change) => await applyChange(owner, await reviewChange(owner, change)),
    [Symbol.asyncDispose]: () => vault.close().then(() => assertNoSecretsIn(home + "/restored")),
  };
}

Deno.test("a restore is read-only, and counts and lists what was paid since", { ignore: skipTerminal }, async () => {
  const grant = {
    policy: caps(30, 50),
    askAbove: { amount: "20", unit: "ATTO" },
    budgets: { a: "40", b: "40" },
    pool: { indexes: [0, 1], consolidate: true },
  };
  await using wallet = await startWallet({ funds: { 0: 10, 1: 10 }, grant });
  const [agent, payee, file] = [await wallet.agent(), stranger(), join(wallet.home, "wallet.backup")];
  await agent.ok("labels_set", { address: payee, label: 'Zoë "the" baker' });
  const before = await agent.ok("send", { destination: payee, amount: "1", requestId: "before", budget: "a" });
  await agent.outcome("send", { destination: payee, amount: "25", requestId: "asked" });
  await agent.ok("invoice_create", { id: "old", memo: "[1, 2]" });

  Deno.writeTextFileSync(file, "precious");
  assert.equal(
    (await runPiped(wallet.server("--json", "wallet", "backup", "--to", file))).json.error.code,
    "TERMINAL_REQUIRED",
  );
  await addAgent(wallet.owner, "since-removed", { access: "spend" });
  await issueToken(wallet.owner, "since-removed");
  await using saving = await runInTerminal(wallet.server("wallet", "backup", "--to", file));
  await saving.sees(/exists. Replace it/);
  assert.equal(Deno.readTextFileSync(file), "precious");
  await saving.answer(/Type yes/, "yes");
  await saving.answer(/passphrase for the backup/, SECRET);
  await saving.answer(/again/, SECRET);
  assert.equal((await saving.ended()).code, 0);
  assert.equal(Deno.statSync(file).mode & 0o777, 0o600);

  const since = await agent.ok("send", { destination: payee, amount: "15", requestId: "since", budget: "b" });
  assert.ok(since.consolidation);
  const { invoice } = await agent.ok("invoice_create", { id: "new" });
  await pay(wallet, invoice, 100);
  await agent.ok("invoice_get", { id: "new", waitMs: 30_000 });
  await reaches(wallet, 0, 104);
  await agent.client.close();

  const unmade = join(wallet.home, "unmade");
  const mistyped = { ...program("--data-dir", unmade, "wallet", "restore", `${file}x`), env: wallet.env };
  await converse(mistyped, [], { fails: "INVALID_INPUT" });
  assert.ok(!existsSync(unmade));

  await using restored = await otherProfile(wallet);
  await using restoring = await runInTerminal(restored.server("wallet", "restore", file));
  await restoring.answer(/Passphrase of the backup/, SECRET);
  await restoring.answer(/Type yes/, "yes");
  const { code, screen } = await restoring.ended();
  assert.equal(code, 0, screen);
  assert.match(screen, new RegExp(`lost their request IDs[^]*15 ATTO +${payee} +${since.hash}`));
  const [was, is] = [await currentProfile(wallet.vault), await currentProfile(restored.vault)];
  assert.notEqual(is.wallet.keyId, was.wallet.keyId);

  await using next = await startAgent(restored.server());
  await next.fails("MCP_READ_ONLY", "send", { destination: payee, amount: "1", requestId: "x" });
  const limits = await next.ok("limits_get");
  assert.equal(limits.rolling[0].usedRaw, `${atto(16)}`);
  const budgets = await restored.vault.database.read((sql) => sql.all("SELECT balance_raw FROM budgets ORDER BY name"));
  assert.deepEqual(budgets.map((row) => row.balance_raw), [`${atto(24)}`, `${atto(25)}`]);
  const approvals = await restored.vault.database.read((sql) => sql.all("SELECT expires_at FROM approvals"));
  assert.deepEqual(approvals.map((row) => row.expires_at), [0]);
  const { items } = await next.ok("journal_list");
  assert.deepEqual(items.map(({ hash, recovered }) => [hash, recovered]), [[since.hash, true], [
    before.hash,
    undefined,
  ]]);
  assert.equal((await next.ok("audit_verify")).valid, true);

  await restored.allow({ access: "spend" });
  const named = (await listAgents(restored.owner)).find(({ name }) => name === "since-removed");
  assert.deepEqual([named.mcpAccess, named.hasToken], ["read-only", false]);
  const again = { destinationLabel: 'zoë "the" baker', amount: "1", requestId: "after" };
  assert.equal((await next.ok("send", again)).destination, payee);
  assert.equal((await next.ok("send", { destination: payee, amount: "1", requestId: "before" })).hash, before.hash);
  assert.equal((await next.ok("invoice_get", { id: "old" })).invoice.memo, "[1, 2]");
  assert.ok((await next.ok("invoice_create", { id: "next" })).invoice.index > invoice.index + INVOICE_WINDOW);
});

Deno.test("a restored wallet signs nothing until it has caught up, and pays no unfinished payment twice", async () => {
  await using wallet = await startWallet({ funds: { 0: 10, 1: 10 }, grant: { policy: caps(10, 20) } });
  const [agent, file] = [await wallet.agent(), join(wallet.home, "wallet.backup")];
  const orders = [0, 1].map((index) => ({ destination: stranger(), amount: "2", requestId: `p${index}`, index }));
  interceptBlocks(wallet, () => new Response(null, { status: 503 }));
  for (const order of orders) await agent.fails("PUBLICATION_UNCERTAIN", "send", order);
  await writeBackup(wallet.owner, file, () => Promise.resolve(SECRET));
  wallet.node.intercept = null;
  // The first goes through as it was signed, and the second as another block.
  const hashes = [(await agent.ok("send", orders[0])).hash];
  await agent.client.close();
  await delay(systemClock, 2);
  hashes.push(await sendElsewhere(wallet.node.ledger, 1, orders[1].destination, atto(2)));

  const backup = await openBackup(file, () => Promise.resolve(SECRET));
  const keeping = { store: "file", passphrase: PASSPHRASE };
  await assert.rejects(restoreBackup(wallet.owner, backup, keeping), { code: "WALLET_EXISTS" });
  await using restored = await otherProfile(wallet);
  const empty = await pagesOf(restored);
  const foreign = { ...backup, pages: () => [...backup.pages(), { name: "other", columns: ["a"], rows: "[]" }] };
  await assert.rejects(restoreBackup(restored.owner, foreign, keeping), { code: "INVALID_STATE" });
  assert.deepEqual(await pagesOf(restored), empty);
  await restoreBackup(restored.owner, backup, keeping);
  await restored.allow({ access: "spend" });

  wallet.node.intercept = (request, pass) =>
    request.url.includes("/transactions") ? new Response(null, { status: 503 }) : pass();
  const recover = async () => (await runPiped(restored.server("--json", "wallet", "recover"))).json;
  assert.match((await recover()).error.message, /signs nothing until/);
  await using next = await startAgent(restored.server());
  await next.fails("RECOVERY_REQUIRED", "send", { destination: stranger(), amount: "1", requestId: "new" });
  await next.fails("RECOVERY_REQUIRED", "send", orders[1]);

  wallet.node.intercept = null;
  const { result } = await recover();
  assert.deepEqual(result.recoveredPayments, []);
  assert.deepEqual(result.unfinishedPayments.map(({ status }) => status), ["published", "published"]);
  for (const [at, order] of orders.entries()) assert.equal((await next.ok("send", order)).hash, hashes[at]);
  assert.equal((await next.ok("limits_get")).rolling[0].usedRaw, `${atto(4)}`);
  assert.equal((await wallet.node.ledger.chain(keyAt(1))).length, 2);
});
