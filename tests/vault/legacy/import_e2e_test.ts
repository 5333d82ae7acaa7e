import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { DAY_MS } from "../../../lib/core/clock.ts";
import { sendBlock } from "../../../lib/protocol/next_block.ts";
import { generatePhrase } from "../../../lib/protocol/phrase.ts";
import { readCheckpoint } from "../../../lib/vault/db/notes.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { markNeverImport } from "../../../lib/vault/db/import_marker.ts";
import { createOwner } from "../../../lib/vault/context.ts";
import { requestCancel } from "../../../lib/vault/profile/controls.ts";
import { originalDirectories } from "../../../lib/storage/profile_paths.ts";
import { skipKeyring } from "../../support/keyring.ts";
import * as original from "../../support/original.ts";
import { receiveElsewhere, sendElsewhere } from "../../support/other_wallet.ts";
import { assertNoSecretsIn, PHRASE } from "../../support/secrets.ts";
import { runPiped } from "../../support/terminal.ts";
import { addressAt, atto, caps, keyAt, program, stranger } from "../../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipKeyring, fn });
const THEIRS = /^(state|lifecycle)\.sqlite/;
const BEARER = "a-signed-marketplace-payment";

/** Leaves the files as a killed original does, with every commit in the log alone. */
function leaveCrashed(directory, rows) {
  const scratch = join(directory, "..", "scratch");
  using open = original.openOriginal(scratch);
  open.write(rows);
  Deno.mkdirSync(directory, { mode: 0o700 });
  for (const { name } of Deno.readDirSync(scratch)) Deno.copyFileSync(join(scratch, name), join(directory, name));
}

test("a real profile is imported whole by three servers at once, and its files do not change", async () => {
  await using home = await original.startOriginalHome();
  const rows = original.sampleRows(home.node.url);
  const [rent, move, stuck] = rows["spending.records"];
  const now = Date.now();
  const oldest = (id, raw, createdAt) => ({
    id,
    index: 0,
    destination: stranger(),
    raw,
    createdAt,
    status: "published",
  });
  const [recent, longAgo] = [oldest("x".repeat(200), "1000000000", now), oldest("long-ago", "5", now - 2 * DAY_MS)];
  const { id, index, destination, raw, createdAt, status, hash, blockJson } = move;
  const quote = { usd: "1", priceUsd: "1", priceDate: "2026-01-01", source: "http://127.0.0.1/", fetchedAt: "then" };
  const lookAlikes = [{ address: stranger(), label: "Straße" }, { address: stranger(), label: "STRASSE" }];
  const allowed = [rent.destination, move.destination];
  leaveCrashed(home.directory, {
    ...rows,
    "spending.records": [
      longAgo,
      recent,
      { ...rent, publishedAt: now },
      { id, index, destination, raw, createdAt, status, hash, blockJson, publishedAt: now },
      stuck,
    ],
    "send.quote.long-ago": { ...quote, amount: { raw: "5", atto: "0.000000005" }, informational: true },
    "labels.personal.LOCAL": [...rows["labels.personal.LOCAL"], ...lookAlikes],
    "market.terms": { version: "2026-09-05", acceptedAt: "2026-10-01T00:00:00.000Z" },
    [`watch:${"a".repeat(64)}`]: { [addressAt(0)]: "3" },
    "signing.messageIndexes": [1],
    "spending.recipientAllowlist": allowed,
    "spending.externalSecrets": [BEARER],
    "receive.background": "not a receive",
  });
  original.runOriginal(home.directory)[Symbol.dispose]();
  const before = original.digestsOf(home.directory, THEIRS);
  assert.ok("state.sqlite-wal" in before && "state.sqlite-shm" in before);

  const agents = await Promise.all([home.agent(), home.agent(), home.agent()]);
  for (const each of agents) assert.deepEqual((await each.ok("wallet_status")).identity, rows.identity);
  const [agent] = agents;
  const state = await agent.ok("wallet_status");
  assert.deepEqual(state.addresses, rows.addresses);
  assert.deepEqual(state.settings, { ...rows.settings, work: "auto" });
  assert.deepEqual(state.pendingSends, [{ requestId: "stuck-1", hash: stuck.hash, status: "unknown" }]);

  const usage = await agent.ok("limits_get");
  assert.deepEqual([usage.policy, usage.mcpAccess], [rows["spending.policy"], "spend"]);
  assert.deepEqual([usage.recipientAllowlist, usage.messageSigningIndexes], [allowed, [1]]);
  assert.deepEqual([usage.rolling[0].publishedRaw, usage.rolling[0].reservedRaw], ["3500000007", "3000000000"]);
  assert.deepEqual([usage.proposal.id, usage.proposal.status], [rows["spending.proposal"].id, "approved"]);

  const { items } = await agent.ok("journal_list", { brief: false });
  assert.deepEqual(items.map((item) => item.id), ["stuck-1", "move-1", "rent.2027.01", recent.id, "long-ago"]);
  assert.partialDeepStrictEqual([items[0], items[2]], [stuck, { ...rent, publishedAt: now }]);
  assert.equal(items[4].quote.priceDate, "2026-01-01");

  // The node is down, since three servers also read accounts and its clock in the background, each in its own time.
  home.node.intercept = () => new Response(null, { status: 503 });
  home.node.requests.length = 0;
  const again = await agent.ok("send", { destinationLabel: "café RENT", amount: "2.5", requestId: rent.id });
  assert.deepEqual(again.transaction, rent.result.transaction);
  await agent.fails("ALREADY_PAID", "send", original.retryOf(move));
  await agent.fails("REQUEST_CONFLICT", "send", { destination: allowed[0], amount: "1", requestId: "over-the-cap" });
  const receive = Object.entries(rows).find(([key]) => key.startsWith("receive.LOCAL"))[1];
  const received = await agent.ok("receive", { index: 0, hash: receive.hash });
  assert.deepEqual([received.transaction, received.amount], [receive.result.transaction, receive.result.amount]);
  assert.deepEqual(home.node.requests.filter((line) => !/^(POST \/accounts$|GET \/instants\/)/.test(line)), []);
  home.node.intercept = null;

  await agent.fails("LABEL_PROTECTED", "labels_set", { address: rent.destination, label: "Mine now" });
  assert.equal((await agent.ok("labels_list")).items.length, 4);
  await agent.fails("LABEL_NOT_FOUND", "send", { destinationLabel: "strasse", amount: "1", requestId: "which" });
  assert.equal((await agent.ok("terms_get")).accepted, true);

  // The original's own reset deletes its entry.
  await home.setSecret(null);
  await agents[1].ok("message_sign", { index: 1, message: "still here" });
  assert.equal((await home.secretTool(["search", "--all", "service", "atto-mcp"])).match(/^secret = /gm).length, 1);
  const { checks } = await agent.ok("doctor");
  assert.equal(checks.find(({ id }) => id === "profile.original").code, "ORIGINAL_IGNORED");

  assert.deepEqual(original.digestsOf(home.directory, THEIRS), before);
  assertNoSecretsIn(home.directory);
  for (const name of Object.keys(original.digestsOf(home.directory, /^wallet/))) {
    assert.ok(!Deno.readTextFileSync(join(home.directory, name)).includes(BEARER));
  }
  await using vault = await openVault(home.directory);
  assert.deepEqual(await vault.database.read((sql) => readCheckpoint(sql, "a".repeat(64))), { [addressAt(0)]: "3" });
});

test("stuck payments are finished by their IDs, or cancelled", async () => {
  await using home = await original.startOriginalHome();
  const { ledger } = home.node;
  for (const index of [0, 1, 2, 3, 4]) await receiveElsewhere(ledger, index, atto(10));
  const single = await original.stuck(ledger, original.reservedRecord("single", 3));
  const unwanted = await original.stuck(ledger, original.reservedRecord("unwanted", 4, { index: 1 }));
  const unbuilt = original.reservedRecord("unbuilt", 1, { index: 4 });
  const transfer = { sourceAddress: addressAt(3), destination: addressAt(2), raw: `${atto(5)}` };
  const passed = sendBlock(await original.positionOf(ledger, 3), keyAt(2), atto(5), Date.now());
  const steps = [
    { id: "consolidate-3", kind: "send", index: 3, ...transfer, status: "unknown", ...original.storedForm(passed) },
    {
      id: "consolidate-3-receive",
      kind: "receive",
      index: 2,
      ...transfer,
      sourceStepId: "consolidate-3",
      status: "planned",
    },
  ];
  const merged = {
    ...original.reservedRecord("merged", 15, { index: 2 }),
    status: "unknown",
    plan: { indexes: [2, 3], steps },
  };
  original.writeOriginal(home.directory, {
    ...original.bareRows(home.node.url),
    "spending.pool": { indexes: [0, 1, 2, 3, 4], consolidate: true },
    "spending.records": [single, unwanted, unbuilt, merged],
  });
  const before = original.digestsOf(home.directory, THEIRS);
  const first = await runPiped(home.server("call", "wallet_status"));
  assert.match(first.stderr, /Imported .* cannot see payments made here/);

  const agent = await home.agent();
  const needingItsAccount = { ...original.retryOf(single), index: 0, requestId: "new" };
  assert.deepEqual((await agent.fails("POOL_BUSY", "send", needingItsAccount)).details, { heldBy: ["single"] });
  assert.equal((await agent.ok("send", original.retryOf(single))).hash, single.hash);
  assert.equal((await agent.ok("send", original.retryOf(merged))).consolidation[0].hash, steps[0].hash);
  await agent.ok("send", original.retryOf(unbuilt));
  await using vault = await openVault(home.directory);
  await requestCancel(createOwner(vault, "test", null), "unwanted");
  const { details } = await agent.fails("REQUEST_FAILED", "send", original.retryOf(unwanted));
  assert.equal(details.failure, "cancelled");
  assert.deepEqual(original.digestsOf(home.directory, THEIRS), before);

  // The original's files are never read again.
  Deno.writeTextFileSync(join(home.directory, "state.sqlite"), "garbage");
  assert.equal((await runPiped(home.server("call", "wallet_status"))).stderr, "");
  for (const record of [single, merged, unbuilt]) {
    await agent.ok("send", original.retryOf(record));
    await original.assertPaid(ledger, record);
  }
  await original.assertPaid(ledger, unwanted, 0);
  assert.deepEqual((await agent.ok("wallet_status")).pendingSends, []);
  assert.equal((await agent.ok("journal_list")).items.length, 4);
});

test("a profile that cannot be imported says why, stays shut, and is tried again later", async () => {
  await using home = await original.startOriginalHome();
  const { directory } = home;
  const rows = original.sampleRows(home.node.url);
  const [rent, move, stuck] = rows["spending.records"];
  const refused = async (code, advice) => {
    const { error } = (await runPiped(home.server("--json", "call", "wallet_status"))).json;
    assert.equal(error?.code, code);
    assert.match(error.message, advice);
  };
  original.writeOriginal(directory, rows);
  {
    using _running = original.runOriginal(directory);
    const agent = await home.agent();
    await agent.fails("WALLET_BUSY", "wallet_status");
    const { checks } = await agent.ok("doctor");
    const failed = checks.filter(({ status }) => status === "fail").map(({ code }) => code);
    assert.deepEqual(failed, ["WALLET_BUSY", "RESTART_REQUIRED"]);
    assert.equal(checks.find(({ id }) => id === "node.time").status, "skipped");
  }
  await home.setSecret(generatePhrase());
  await refused("WALLET_MISMATCH", /does not hold this wallet's phrase/);
  await home.setSecret(null);
  await refused("WALLET_CREDENTIAL_MISSING", /use the old path/);
  await home.setSecret(PHRASE);

  const elsewhere = sendBlock(
    { network: "LOCAL", publicKey: keyAt(0), head: { hash: move.hash, height: 3n, balance: atto(9), timestamp: 1 } },
    parseAddress(stranger()),
    atto(3),
    Date.now(),
  );
  original.writeOriginal(directory, {
    "spending.records": [rent, move, { ...stuck, ...original.storedForm(elsewhere) }],
  });
  await refused("INVALID_STATE", /block does not match its record/);
  original.writeOriginal(directory, { ...rows, "wallet.reset": { startedAt: "2027-01-01T00:00:00.000Z" } });
  await refused("WALLET_RESET_REQUIRED", /atto wallet reset/);
  original.writeOriginal(directory, { "wallet.reset": undefined });
  assert.equal(await home.secretTool(["search", "--all", "service", "atto-mcp"]), "");

  const { result } = (await runPiped(home.server("--json", "doctor"))).json;
  assert.deepEqual(result.checks.filter(({ status }) => status === "warn").map(({ code }) => code), [
    "ORIGINAL_NOT_IMPORTED",
  ]);
  assert.deepEqual(home.node.requests, []);
  assert.equal((await runPiped(home.server("--json", "call", "journal_list"))).json.result.items.length, 3);
});

test("a locked keychain imports nothing, and the marker stops every attempt", async () => {
  await using home = await original.startOriginalHome();
  original.writeOriginal(home.directory, original.sampleRows(home.node.url));
  await home.keyring.lock();
  const { error } = (await runPiped(home.server("--json", "call", "wallet_status"))).json;
  assert.deepEqual([error.code, error.details.reason], ["SECRET_STORE_UNAVAILABLE", "locked"]);
  markNeverImport(home.directory);
  assert.equal((await runPiped(home.server("--json", "call", "wallet_status"))).json.result.initialized, false);
});

test("a damaged profile.json in the CLI's directory is named, and once it is restored the import goes on", async () => {
  await using home = await original.startOriginalHome();
  const { env } = home.server();
  const { standardCli } = originalDirectories({ os: Deno.build.os, home: env.HOME, variable: (name) => env[name] });
  original.writeOriginal(standardCli, original.bareRows(home.node.url));
  const account = createHash("sha256").update(standardCli).digest("hex");
  const entry = ["service", "Atto CLI", "account", account, "key_type", "mnemonic"];
  await home.secretTool(["store", "--label=Atto CLI", ...entry], PHRASE);
  const path = join(standardCli, "profile.json");
  const statusWith = async (metadata) => {
    Deno.writeTextFileSync(path, metadata);
    const { json } = await runPiped({ ...program("--data-dir", standardCli, "--json", "wallet", "status"), env });
    assert.equal(Deno.readTextFileSync(path), metadata);
    return json;
  };
  for (const damaged of ['{"version":1,', '{"version":2,"credentialService":"Atto CLI"}']) {
    const { error } = await statusWith(damaged);
    assert.deepEqual([error.code, error.message.includes(path)], ["PROFILE_METADATA", true]);
  }
  const { result } = await statusWith('{"version":1,"credentialService":"Atto CLI"}');
  assert.equal(result.identity.address, addressAt(0));
});

test("a long journal is imported and counted, and a later payment by the original pauses the agents", async () => {
  await using home = await original.startOriginalHome();
  const { ledger } = home.node;
  await receiveElsewhere(ledger, 0, atto(10));
  await sendElsewhere(ledger, 0, stranger(), atto(1));
  const [destination, now] = [stranger(), Date.now()];
  const record = (_, at) => ({
    id: `${at}`,
    index: 0,
    destination,
    raw: "5",
    createdAt: now - at % 7,
    status: "published",
  });
  original.writeOriginal(home.directory, {
    ...original.bareRows(home.node.url),
    "spending.policy": caps(10, 100),
    "spending.records": Array.from({ length: 5000 }, record),
  });
  const agent = await home.agent();
  assert.equal((await agent.ok("limits_get")).rolling[0].publishedRaw, "25000");
  await agent.ok("send", { destination, amount: "1", requestId: "here" });
  await sendElsewhere(ledger, 0, stranger(), atto(2));
  await (await home.agent()).fails("WALLET_PAUSED", "send", { destination, amount: "1", requestId: "after" });
});
