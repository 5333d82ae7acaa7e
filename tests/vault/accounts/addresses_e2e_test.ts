import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { deriveAddress } from "../../../lib/vault/accounts/addresses.ts";
import { applySettings } from "../../../lib/vault/profile/change_settings.ts";
import { startTestNode } from "../../support/test_node.ts";
import { addressAt, keyAt, program, startAgent, startWallet, stranger, temporaryHome } from "../../support/wallet.ts";

const withoutNames = ({ addressLabels: _, globalDirectory: __, ...result }) => result;
const savedAt = (index, active) => ({ index, address: addressAt(index), publicKey: keyAt(index), active });

Deno.test("a server on a new profile has no wallet, no access and the default settings", async () => {
  using home = temporaryHome();
  const directory = join(home.home, "new");
  await using agent = await startAgent({ ...program("--data-dir", directory), env: home.env });
  const { settings: { representative, ...settings }, ...status } = await agent.ok("wallet_status");
  const gateway = "https://gatekeeper.live.application.atto.cash";
  const defaults = { network: "LIVE", nodeUrl: gateway, workerUrl: gateway, autoReceive: true, minReceiveRaw: "1" };
  assert.partialDeepStrictEqual(settings, defaults);
  assert.ok(representative in status.addressLabels);
  assert.deepEqual([status.addresses, status.pendingSends, status.messageSigningIndexes], [[], [], []]);
  assert.partialDeepStrictEqual(status, {
    directory,
    initialized: false,
    identity: null,
    mcpAccess: "read-only",
    pool: { indexes: [0], consolidate: false },
    resetPending: false,
    effectiveNodeBatchSize: 5,
    autoReceive: { running: false, lastError: null },
    backgroundReceive: { state: "stopped", lastError: null },
  });
  const changes = {
    wallet_configure: { autoReceive: false },
    address_add: {},
    address_derive: {},
    address_activate: { index: 0 },
    address_deactivate: { index: 0 },
  };
  for (const [tool, input] of Object.entries(changes)) await agent.fails("MCP_READ_ONLY", tool, input);
  await agent.fails("ADDRESS_NOT_DERIVED", "labels_set", { index: 0, label: "Mine" });
});

Deno.test("addresses are saved, activated and capped without touching the chain", async () => {
  await using wallet = await startWallet({ grant: { access: "receive" } });
  const agent = await wallet.agent();
  const call = async (tool, index) => withoutNames(await agent.ok(tool, { index }));
  const fingerprint = createHash("sha256").update(keyAt(0)).digest("hex");
  assert.deepEqual((await agent.ok("wallet_status")).identity, { address: addressAt(0), fingerprint });
  assert.deepEqual(await call("address_derive"), savedAt(0, true));
  assert.deepEqual(await call("address_derive", 5), savedAt(5, false));
  assert.deepEqual(await call("address_add"), savedAt(6, true));
  assert.deepEqual(await call("address_activate", 2), savedAt(2, true));
  for (const _ of [1, 2]) assert.deepEqual(await call("address_deactivate", 6), savedAt(6, false));
  assert.deepEqual(await call("address_list"), {
    addresses: [savedAt(0, true), savedAt(2, true), savedAt(5, false), savedAt(6, false)],
  });
  await agent.fails("ADDRESS_NOT_DERIVED", "address_deactivate", { index: 1 });
  for (const index of [-1, 2 ** 31, 1.5, "one"]) await agent.fails("INVALID_INPUT", "address_derive", { index });

  for (const index of [0, 2]) await call("address_deactivate", index);
  assert.deepEqual(await agent.ok("balances_get"), { balances: [], total: { raw: "0", atto: "0" } });
  assert.deepEqual(await agent.ok("receivables_list"), { items: [], timedOut: false });
  const added = await Promise.all(Array.from({ length: 96 }, () => call("address_add")));
  assert.equal(new Set(added.map(({ index }) => index)).size, 96);
  await agent.fails("INDEX_LIMIT", "address_add");
  for (let count = 0; count < 4; count++) await deriveAddress(wallet.owner, "next", true);
  await agent.fails("ACTIVE_ADDRESS_LIMIT", "address_activate", { index: 0 });
  assert.deepEqual(await call("address_activate", 7), savedAt(7, true));
  await call("address_deactivate", 7);
  assert.deepEqual(wallet.node.requests, []);

  delete wallet.env.ATTO_PASSPHRASE_FILE;
  const keyless = await wallet.agent();
  assert.equal((await keyless.ok("address_activate", { index: 5 })).active, true);
  await keyless.fails("WALLET_LOCKED", "address_derive", { index: 5000 });
});

Deno.test("an agent changes settings but not endpoints, and a server follows the owner's change of node", async () => {
  await using second = await startTestNode();
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const agent = await wallet.agent({ era: "2026-07-28" });
  const configure = async (change) => withoutNames(await agent.ok("wallet_configure", change));
  const { settings: before } = await agent.ok("wallet_status");
  assert.deepEqual(await configure({ network: "LOCAL", nodeUrl: `${before.nodeUrl}/` }), before);
  const change = { representative: stranger(), autoReceive: true, minReceiveRaw: "5", nodeBatchSize: 7 };
  assert.deepEqual(await configure(change), { ...before, ...change });
  assert.partialDeepStrictEqual(await agent.ok("wallet_status"), {
    effectiveNodeBatchSize: 7,
    autoReceive: { running: true },
    backgroundReceive: { state: "running" },
  });
  const settled = await configure({ nodeBatchSize: null, autoReceive: false });
  assert.equal((await agent.ok("wallet_status")).effectiveNodeBatchSize, 1000);

  await agent.fails("INVALID_AMOUNT", "wallet_configure", { minReceiveRaw: "0" });
  await agent.fails("INVALID_ADDRESS", "wallet_configure", { representative: "nobody" });
  for (const input of [{}, { nodeBatchSize: 0 }, { nodeUrl: `${second.url}?a` }, { other: 1 }]) {
    await agent.fails("INVALID_INPUT", "wallet_configure", input);
  }
  const endpoints = {
    "--network": { network: "DEV" },
    "--node-url": { nodeUrl: second.url },
    "--worker-url": { workerUrl: second.url },
  };
  for (const [flag, endpoint] of Object.entries(endpoints)) {
    const { details } = await agent.fails("LOCAL_APPROVAL_REQUIRED", "wallet_configure", {
      ...endpoint,
      minReceiveRaw: "9",
    });
    assert.match(details.command, new RegExp(`wallet configure ${flag} .?${Object.values(endpoint)}`));
  }
  assert.deepEqual((await agent.ok("wallet_status")).settings, settled);

  await applySettings(wallet.owner, { nodeUrl: second.url });
  assert.equal((await agent.ok("wallet_status")).mcpAccess, "read-only");
  assert.equal((await agent.ok("balances_get")).balances[0].found, false);
  assert.ok(second.requests.includes("POST /accounts"));
});
