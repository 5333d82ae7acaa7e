// The sample was written by the release that had format 1, and every later release must open it. Never change it.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { MINUTE_MS, systemClock } from "../../../lib/core/clock.ts";
import { sendBlock } from "../../../lib/protocol/next_block.ts";
import { createOwner, reading } from "../../../lib/vault/context.ts";
import { MIGRATIONS } from "../../../lib/vault/db/schema.ts";
import { DATABASE_FILE } from "../../../lib/vault/db/store.ts";
import { decidePayment } from "../../../lib/vault/profile/decisions.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { approvedWork } from "../../../lib/vault/signing/pay_approved.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { publishElsewhere } from "../../support/other_wallet.ts";
import { payment } from "../../support/owner.ts";
import { PASSPHRASE } from "../../support/secrets.ts";
import { startTestNode } from "../../support/test_node.ts";
import { addressAt, atto, caps, keyAt, temporaryHome } from "../../support/wallet.ts";

const SAMPLE = fileURLToPath(new URL("../../vectors/format-1/", import.meta.url));
const RENT = { destinationLabel: "Rent", amount: "2.5", requestId: "rent" };

function inDatabase(path, action) {
  const database = new DatabaseSync(path);
  try {
    return action(database);
  } finally {
    database.close();
  }
}

/** A copy of the sample profile and its ledger, five minutes after they were written. */
async function openSample() {
  await using opening = new AsyncDisposableStack();
  const { home, env } = opening.use(temporaryHome());
  const directory = join(home, "profile");
  cpSync(join(SAMPLE, "profile"), directory, { recursive: true });
  const path = join(directory, DATABASE_FILE);
  const writtenAt = inDatabase(path, (database) => database.prepare("SELECT max(at) AS at FROM receipts").get().at);
  const offsetMs = writtenAt + 5 * MINUTE_MS - Date.now();
  const clock = { ...systemClock, now: () => Date.now() + offsetMs };
  const node = opening.use(await startTestNode({ clock }));
  for (const body of Deno.readTextFileSync(join(SAMPLE, "ledger.ndjson")).trim().split("\n")) {
    const reply = await fetch(`${node.url}/transactions`, {
      method: "POST",
      body,
      headers: { "content-type": "application/json" },
    });
    assert.equal(reply.status, 200, await reply.text());
  }
  // The node was on another port then.
  inDatabase(
    path,
    (database) =>
      database.prepare("UPDATE profile SET settings = json_set(settings, '$.nodeUrl', ?1, '$.workerUrl', ?1)").run(
        node.url,
      ),
  );
  const vault = opening.use(await openVault(directory, { askKeyPassphrase: () => Promise.resolve(PASSPHRASE) }));
  // Under the sample's ID, each copy would look like a rollback of the one before.
  await vault.database.write((sql) =>
    sql.run("UPDATE profile SET flags = json_set(flags, '$.profileId', ?)", crypto.randomUUID())
  );
  const opened = opening.move();
  return { vault, node, directory, clock, env, home, [Symbol.asyncDispose]: () => opened.disposeAsync() };
}

Deno.test("the first migration still makes the sample's format", () => {
  using temporary = temporaryHome();
  const schemaOf = (database) =>
    database.prepare("SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY rowid").all();
  const path = join(temporary.home, DATABASE_FILE);
  cpSync(join(SAMPLE, "profile", DATABASE_FILE), path);
  assert.deepEqual(
    inDatabase(":memory:", (database) => (database.exec(MIGRATIONS[0]), schemaOf(database))),
    inDatabase(path, schemaOf),
  );
});

Deno.test("a used profile in format 1 opens whole and goes on, and its earlier history is no alarm", async () => {
  await using sample = await openSample();
  await using agent = await agentOnClock(sample, sample.clock);
  const { items } = await agent.ok("journal_list");
  assert.deepEqual(items.map(({ id, status }) => `${id} ${status}`), [
    "stuck unknown",
    "lunch published",
    "rent published",
  ]);
  assert.equal((await agent.ok("send", RENT)).hash, items[2].hash);
  assert.equal((await agent.outcome("send", { ...RENT, amount: "1" })).error.code, "REQUEST_CONFLICT");
  const limits = await agent.ok("limits_get");
  assert.deepEqual([limits.policy, limits.pendingRaw], [caps(10, 25), `${atto(1)}`]);
  assert.deepEqual([limits.budgets[0].remaining.atto, limits.proposal.status], ["3", "pending"]);
  assert.deepEqual(limits.awaitingApproval.map(({ requestId, reason }) => [requestId, reason]), [["waiting", "Books"]]);
  assert.equal((await agent.ok("labels_list")).items.length, 1);
  const invoices = (await agent.ok("invoice_list")).items;
  assert.deepEqual(invoices.map(({ id, status }) => `${id} ${status}`), ["order-2 open", "order-1 paid"]);

  // What was approved before approving paid is listed, and is left to the agent's repeat.
  assert.deepEqual(limits.approvedUnpaid.map(({ requestId }) => requestId), ["approved"]);
  const server = { vault: { ...sample.vault, clock: sample.clock }, principal: { actor: "agent", client: "" } };
  assert.deepEqual((await reading(server, approvedWork)).payable, []);

  const stuck = await agent.ok("send", { destination: addressAt(8), amount: "1", requestId: "stuck" });
  assert.equal(stuck.hash, items[0].hash);
  const approved = await agent.ok("send", { destination: addressAt(5), amount: "4", requestId: "approved" });
  assert.equal(approved.reason, "Office coffee");
  const { paused, rolling } = await agent.ok("limits_get");
  assert.deepEqual([paused, rolling[0].usedRaw], [false, `${atto(9.5)}`]);
  const anchor = Deno.readTextFileSync(join(SAMPLE, "anchor.txt"));
  assert.equal((await agent.ok("audit_verify", { anchor })).valid, true);

  await publishElsewhere(sample.node.ledger, 1, (at) => sendBlock(at, keyAt(6), atto(1), sample.clock.now() + 5000));
  assert.equal((await agent.outcome("send", payment("after"))).error.code, "WALLET_PAUSED");
});

Deno.test("a question from format 1 kept no metadata or source, so the agent's repeat supplies them", async () => {
  await using sample = await openSample();
  await using agent = await agentOnClock(sample, sample.clock);
  const metadata = { order: 7 };
  const approved = { destination: addressAt(5), amount: "4", requestId: "approved", metadata };
  assert.deepEqual((await agent.ok("send", approved)).metadata, metadata);

  const [{ destination, amount }] = (await agent.ok("limits_get")).awaitingApproval;
  const waiting = { destination, amount: amount.atto, requestId: "waiting", metadata };
  await agent.fails("APPROVAL_REQUIRED", "send", waiting);
  const owner = createOwner({ ...sample.vault, clock: sample.clock }, "test", () => Promise.resolve(PASSPHRASE));
  await decidePayment({ ...owner, prove: () => Promise.resolve() }, "waiting", "approved");
  assert.deepEqual((await reading(owner, approvedWork)).payable, []);
  assert.deepEqual((await agent.ok("send", waiting)).metadata, metadata);
});
