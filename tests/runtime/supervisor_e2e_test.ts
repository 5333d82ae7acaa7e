import assert from "node:assert/strict";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";
import { ERAS } from "../mcp/clients.ts";
import { processIdOf } from "../support/chaos.ts";
import { receiveElsewhere } from "../support/other_wallet.ts";
import { startTestNode } from "../support/test_node.ts";
import { atto, eventually, startWallet, stranger } from "../support/wallet.ts";

const needsPs = { ignore: Deno.build.os === "windows" };

/** The live processes, each as [pid, parent's pid]. */
function processes() {
  const { stdout } = new Deno.Command("ps", { args: ["-A", "-o", "pid=,ppid=,state="] }).outputSync();
  return new TextDecoder().decode(stdout).trim().split("\n").map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z")).map((row) => row.map(Number));
}

const supervisorOf = (agent) => eventually(() => processes().find(([, parent]) => parent === processIdOf(agent))?.[0]);

for (const era of ERAS) {
  Deno.test(`a ${era} session outlives its sandbox, and a payment in flight is made once`, needsPs, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    const agent = await wallet.agent({ era, name: "survivor" });
    const payment = { destination: stranger(), amount: "1", requestId: "a" };
    const publishing = Promise.withResolvers();
    wallet.node.intercept = (request, pass) => {
      if (request.method !== "POST" || !request.url.includes("/transactions")) return pass();
      publishing.resolve();
      return new Promise((_, reject) => request.signal.addEventListener("abort", reject));
    };
    const interrupted = agent.fails("CALL_INTERRUPTED", "send", payment);
    await publishing.promise;
    wallet.node.intercept = undefined;
    Deno.kill(await supervisorOf(agent), "SIGKILL");
    assert.match((await interrupted).message, /may have gone through: retry with the same requestId/);

    const { record } = await agent.ok("journal_get", { requestId: "a" });
    assert.equal((await agent.ok("send", payment)).hash, record.hash);
    assert.equal((await agent.ok("balances_get")).total.atto, "9");
    await agent.ok("labels_set", { address: stranger(), label: "After" });
    assert.equal((await agent.ok("audit_list", { limit: 1 })).items[0].client, "survivor");
  });

  Deno.test(`a ${era} session follows a change of node without noticing`, async () => {
    await using second = await startTestNode();
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await receiveElsewhere(second.ledger, 0, atto(7));
    const agent = await wallet.agent({ era });
    assert.equal((await agent.ok("balances_get")).total.atto, "10");
    await applySettings(wallet.owner, { nodeUrl: second.url, workerUrl: second.url });
    const balances = await Promise.all([1, 2, 3].map(() => agent.ok("balances_get")));
    assert.deepEqual(balances.map(({ total }) => total.atto), ["7", "7", "7"]);
  });
}

Deno.test("an idle server moves its background work to the new node", async () => {
  await using second = await startTestNode();
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  await (await wallet.agent()).ok("wallet_status");
  await applySettings(wallet.owner, { nodeUrl: second.url, workerUrl: second.url });
  await wallet.allow({ access: "receive" });
  await eventually(() => second.requests.some((request) => request.includes("receivables")));
});

Deno.test("the supervisor ends with a server that is killed", needsPs, async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  const agent = await wallet.agent();
  await agent.ok("wallet_status");
  const supervisor = await supervisorOf(agent);
  Deno.kill(processIdOf(agent), "SIGKILL");
  await eventually(() => !processes().some(([pid]) => pid === supervisor));
});

Deno.test("calls at once from two clients each get their own receipts", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  wallet.node.ledger.behaviour.confirmationMs = 50;
  const agent = await wallet.agent({ era: "2026-07-28" });
  const names = ["alice", "bob"];
  await Promise.all(names.map((name) =>
    agent.client.callTool({
      name: "send",
      arguments: { destination: stranger(), amount: "1", requestId: name },
      _meta: { "io.modelcontextprotocol/clientInfo": { name, version: "1" } },
    })
  ));
  const { items } = await agent.ok("audit_list", { kind: "payment.signed" });
  assert.deepEqual(items.map(({ client, data }) => [client, data.requestId]).sort(), names.map((name) => [name, name]));
});
