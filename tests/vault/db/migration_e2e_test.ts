// The sample is a profile in format 1, which every later release must open. Until that format has been released,
// `deno task test tests/e2e/store_format_test.ts -- --update` makes it again.

import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { applySettings } from "../../../lib/vault/profile/change_settings.ts";
import { MIGRATIONS } from "../../../lib/vault/db/schema.ts";
import { DATABASE_FILE } from "../../../lib/vault/db/store.ts";
import { addressAt, caps, keyAt, program, startAgent, startWallet, temporaryHome } from "../../support/wallet.ts";

const SAMPLE = new URL("../../vectors/format-1.sql", import.meta.url);
const RENT = { destinationLabel: "Rent", amount: "2.5", requestId: "rent" };
const SCHEMA = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY rowid";

function dump(path) {
  const database = new DatabaseSync(path);
  const lines = database.prepare(SCHEMA).all().flatMap(({ type, name, sql }) => {
    if (type !== "table") return `${sql};`;
    const columns = database.prepare(`PRAGMA table_info(${name})`).all().map((column) => `quote(${column.name})`);
    const rows = database.prepare(`SELECT ${columns.join(" || ', ' || ")} AS row FROM ${name}`).all();
    return [`${sql};`, ...rows.map(({ row }) => `INSERT INTO ${name} VALUES (${row});`)];
  });
  database.close();
  return ["BEGIN;", ...lines, "PRAGMA user_version = 1;", "COMMIT;", ""].join("\n");
}

async function makeSample() {
  assert.equal(MIGRATIONS.length, 1, "Format 1 has been released, so its sample must not change");
  await using wallet = await startWallet({
    funds: { 0: 100 },
    grant: { policy: caps(10, 25), budgets: { food: "5" } },
  });
  const agent = await wallet.agent();
  await agent.ok("receive", { index: 0, hash: await wallet.node.ledger.faucet(keyAt(0), 7n) });
  await agent.ok("labels_set", { address: addressAt(9), label: "Rent" });
  await agent.ok("send", RENT);
  await agent.ok("invoice_create", { id: "order-1", amount: "3" });
  await agent.ok("limits_propose", { policy: caps(20, 50) });
  wallet.node.intercept = (request, pass) =>
    request.url.includes("/transactions?") ? new Response(null, { status: 500 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send", { destination: addressAt(8), amount: "1", requestId: "stuck" });
  await applySettings(wallet.owner, { nodeUrl: "http://127.0.0.1:9", workerUrl: "http://127.0.0.1:9" });
  await wallet.allow({ access: "spend" });
  Deno.writeTextFileSync(SAMPLE, dump(join(wallet.directory, DATABASE_FILE)).replaceAll(wallet.directory, "/profile"));
}

if (Deno.args.includes("--update")) await makeSample();

function load(path, script) {
  const database = new DatabaseSync(path);
  database.exec(script);
  const schema = database.prepare(SCHEMA).all();
  database.close();
  return schema;
}

Deno.test("the first migration still makes the sample's format", () => {
  assert.deepEqual(load(":memory:", MIGRATIONS[0]), load(":memory:", Deno.readTextFileSync(SAMPLE)));
});

Deno.test("a profile in format 1 opens with its limits, journal, labels and audit", async () => {
  using temporary = temporaryHome();
  load(join(temporary.home, DATABASE_FILE), Deno.readTextFileSync(SAMPLE));
  await using agent = await startAgent({ ...program("--data-dir", temporary.home), env: temporary.env });
  assert.equal((await agent.ok("wallet_status")).identity.address, addressAt(0));
  const { items } = await agent.ok("journal_list");
  assert.deepEqual(items.map(({ id, status }) => `${id} ${status}`), ["stuck unknown", "rent published"]);
  assert.equal((await agent.ok("send", RENT)).hash, items[1].hash);
  await agent.fails("REQUEST_CONFLICT", "send", { ...RENT, amount: "1" });
  const { policy, pendingRaw } = await agent.ok("limits_get");
  assert.deepEqual([policy, pendingRaw], [caps(10, 25), "1000000000"]);
  assert.equal((await agent.ok("labels_list")).items.length, 1);
  assert.equal((await agent.ok("invoice_list")).items.length, 1);
  assert.equal((await agent.ok("audit_verify")).valid, true);
});
