import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { startRaw } from "../support/raw_server.ts";
import { program, startAgent, startWallet, stranger, temporaryHome } from "../support/wallet.ts";

Deno.test("on a missing profile the server starts read-only with no wallet, and creates nothing", async () => {
  using home = temporaryHome();
  const directory = join(home.home, "new", "profile");
  await using agent = await startAgent({ ...program("--data-dir", directory), env: home.env });
  const status = await agent.ok("wallet_status");
  assert.deepEqual([status.directory, status.initialized, status.identity, status.mcpAccess], [
    directory,
    false,
    null,
    "read-only",
  ]);
  await agent.fails("MCP_READ_ONLY", "send", { destination: stranger(), amount: "1", requestId: "a" });
  assert.deepEqual(readdirSync(home.home), []);
});

Deno.test("the playground is funded at once, and shared between processes and runs", async () => {
  using home = temporaryHome();
  const server = { ...program("--playground"), env: home.env };
  const payment = { destination: stranger(), amount: "10", requestId: "a" };
  let hash;
  {
    const agents = await Promise.all([startAgent(server), startAgent(server, { era: "2026-07-28" })]);
    await using first = agents[0];
    await using second = agents[1];
    ({ hash } = await first.ok("send", payment));
    assert.equal((await second.ok("send", payment)).hash, hash);
    await second.fails("SPENDING_LIMIT", "send", { ...payment, amount: "11", requestId: "b" });
    await second.fails("LOCAL_APPROVAL_REQUIRED", "wallet_configure", { network: "LIVE" });
    await second.ok("wallet_freeze");
    const { message } = await first.fails("WALLET_FROZEN", "send", { ...payment, requestId: "c" });
    assert.match(message, / --playground unfreeze`/);
  }
  await using later = await startAgent(server);
  assert.equal((await later.ok("wallet_status")).playground, true);
  assert.equal((await later.ok("balances_get")).total.atto, "990");
  assert.equal((await later.ok("transaction_get", { hash })).transaction.block.amount, "10000000000");
});

Deno.test("the end of stdin ends the server even while the node is silent, after answering what it can", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 }, settings: { autoReceive: true } });
  wallet.node.intercept = (request) => new Promise((_, reject) => request.signal.addEventListener("abort", reject));
  const server = await startRaw(wallet.server());
  const call = (id, name) => server.write({ id, method: "tools/call", params: { name, arguments: {} } });
  // The last calls get one second, which a busy machine would spend on loading the wallet.
  await call(1, "wallet_status");
  await server.reply(1);
  await call(2, "balances_get");
  await call(3, "wallet_status");
  await server.endInput();
  assert.equal((await server.ended()).code, 0);
  assert.equal((await server.reply(3)).result.structuredContent.result.initialized, true);
  assert.ok(server.messages().every(({ jsonrpc }) => jsonrpc === "2.0"));
});

Deno.test("SIGTERM and SIGINT end the server cleanly", { ignore: Deno.build.os === "windows" }, async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  for (const signal of ["SIGTERM", "SIGINT"]) {
    const server = await startRaw(wallet.server());
    server.child.kill(signal);
    assert.equal((await server.ended()).code, 0);
    await server.endInput();
  }
});

Deno.test("a long call reports progress", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const agent = await wallet.agent();
  const messages = [];
  const onprogress = ({ message }) => messages.push(message);
  wallet.node.ledger.behaviour.confirmationMs = 200;
  await agent.ok("send", { destination: stranger(), amount: "1", requestId: "a" }, { onprogress });
  assert.ok(messages.includes("Waiting for the node to confirm"));
});

Deno.test("a running server stops using a profile that a later release has migrated", async () => {
  await using wallet = await startWallet();
  const agent = await wallet.agent();
  await agent.ok("address_add");
  await wallet.vault.database.write((sql) => sql.script("PRAGMA user_version = 999"));
  await agent.fails("STATE_VERSION", "address_add");
});
