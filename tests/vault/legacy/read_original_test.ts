import assert from "node:assert/strict";
import { join } from "node:path";
import { parseAddress } from "../../../lib/protocol/address.ts";
import { sendBlock } from "../../../lib/protocol/next_block.ts";
import { currentProfile } from "../../../lib/vault/context.ts";
import { convertJournal } from "../../../lib/vault/legacy/convert.ts";
import { readOriginal } from "../../../lib/vault/legacy/read_original.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import * as original from "../../support/original.ts";
import { addressAt, atto, caps, keyAt, SEED, stranger, temporaryHome } from "../../support/wallet.ts";

const { reservedRecord } = original;

Deno.test("a block or plan that is not what its record says is never imported", async () => {
  using temporary = temporaryHome();
  const head = { hash: "B".repeat(64), height: 1n, balance: atto(100), timestamp: 1 };
  const [here, there] = [0, 1].map((index) => ({ network: "LOCAL", publicKey: keyAt(index), head }));
  const reserved = reservedRecord("a", 1);
  const payee = parseAddress(reserved.destination);
  const blockOf = (at, to, amount) => original.storedForm(sendBlock(at, to, atto(amount), Date.now()));
  const record = { ...reserved, status: "unknown", ...blockOf(here, payee, 1) };
  const step = {
    id: "s",
    kind: "send",
    index: 1,
    sourceAddress: addressAt(1),
    destination: addressAt(0),
    raw: record.raw,
  };
  const planned = (change) => ({
    ...reservedRecord("a", 1),
    plan: { indexes: [0, 1], steps: [{ ...step, status: "planned", ...change }] },
  });
  const forgeries = [
    { ...record, ...blockOf(here, payee, 2) },
    { ...record, ...blockOf(here, keyAt(2), 1) },
    { ...record, ...blockOf(there, payee, 1) },
    { ...record, ...blockOf({ ...here, network: "LIVE" }, payee, 1) },
    { ...record, hash: "A".repeat(64) },
    { ...record, blockJson: undefined },
    { ...record, destinationBinding: { network: "LOCAL", address: stranger() } },
    planned({ destination: stranger() }),
    planned({ status: "unknown" }),
    planned({ status: "unknown", ...blockOf(there, payee, 1) }),
  ];
  const convert = async (records) => {
    original.writeOriginal(temporary.home, { ...original.bareRows("http://127.0.0.1:9"), "spending.records": records });
    return convertJournal(await readOriginal(temporary.home), SEED);
  };
  for (const forged of forgeries) await assert.rejects(convert([forged]), { code: "INVALID_STATE" });
  await assert.rejects(convert([record, { ...record, id: "b" }]), /share a block/);
  for (const sound of [record, planned({})]) assert.equal((await convert([sound])).payments.length, 1);
});

Deno.test("damaged or unknown data is refused before any secret is read, and is left as it was", async () => {
  const rows = original.sampleRows("http://127.0.0.1:9");
  const [rent] = rows["spending.records"];
  const path = (directory) => join(directory, "state.sqlite");
  const change = (changed) => (directory) => original.writeOriginal(directory, changed);
  const run = (statement) => (directory) => {
    using open = original.openOriginal(directory);
    open.database.exec(statement);
  };
  const harms = [
    ["INVALID_STATE", (directory) => Deno.writeTextFileSync(path(directory), "garbage".repeat(1000))],
    ["INVALID_STATE", (directory) => Deno.truncateSync(path(directory), 8192)],
    ["INVALID_STATE", run("UPDATE settings SET value = '[{' WHERE key = 'spending.records'")],
    ["INVALID_STATE", change({ "spending.records": [rent, rent] })],
    ["INVALID_STATE", change({ "spending.records": [{ ...rent, raw: 1 }] })],
    ["INVALID_STATE", change({ "spending.policy": caps("1,5", 2) })],
    ["INVALID_STATE", change({ "spending.recipientAllowlist": ["nobody"] })],
    ["INVALID_STATE", change({ identity: undefined })],
    ["INVALID_STATE", (directory) => Deno.truncateSync(path(directory), 0)],
    ["INVALID_STATE", run("PRAGMA user_version = 0")],
    ["STATE_VERSION", run("PRAGMA user_version = 2")],
  ];
  for (const [code, harm] of harms) {
    using temporary = temporaryHome();
    original.writeOriginal(temporary.home, rows);
    harm(temporary.home);
    const before = original.digestsOf(temporary.home, /^state/);
    await assert.rejects(openVault(temporary.home), { code });
    assert.deepEqual(original.digestsOf(temporary.home, /^state/), before);
  }
});

Deno.test("a profile that never had a wallet still brings its settings and limits, once", async () => {
  using temporary = temporaryHome();
  const { settings } = original.sampleRows("http://127.0.0.1:9");
  original.writeOriginal(temporary.home, { settings, "spending.policy": caps(1, 2) });
  await using vault = await openVault(temporary.home);
  const profile = await currentProfile(vault);
  assert.deepEqual([profile.wallet, profile.settings.nodeUrl, profile.grant.policy], [
    null,
    settings.nodeUrl,
    caps(1, 2),
  ]);
  original.writeOriginal(temporary.home, { "spending.policy": caps(10, 20) });
  await using again = await openVault(temporary.home);
  assert.deepEqual((await currentProfile(again)).grant.policy, caps(1, 2));
});
