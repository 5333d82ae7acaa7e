import assert from "node:assert/strict";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { applySettings } from "../../lib/vault/owner_api.ts";
import { bill, pay } from "../support/invoices.ts";
import { payment } from "../support/owner.ts";
import { startService, tokenFor } from "../support/service.ts";
import { eventually, startWallet } from "../support/wallet.ts";
import { ERAS } from "./clients.ts";

const [ACTIVITY, INVOICES] = ["atto-mcp://activity", "atto-mcp://invoices"];

/** Returns a list that grows by the URI of each update. */
async function subscribe(era, { client }, uri) {
  const updated = [];
  const method = era === "2025" ? ResourceUpdatedNotificationSchema : "notifications/resources/updated";
  client.setNotificationHandler(method, ({ params }) => void updated.push(params.uri));
  await (era === "2025" ? client.subscribeResource({ uri }) : client.listen({ resourceSubscriptions: [uri] }));
  return updated;
}

for (const era of ERAS) {
  for (const transport of ["stdio", "HTTP"]) {
    Deno.test(`a ${era} client on ${transport} hears of the resource that it subscribed to, and of no other`, async () => {
      await using wallet = await startWallet({ funds: { 0: 10 } });
      await using service = transport === "HTTP" ? await startService(wallet) : null;
      const agent = await (service ? service.agent(await tokenFor(wallet, "shop"), { era }) : wallet.agent({ era }));
      const updated = await subscribe(era, agent, INVOICES);
      await agent.ok("send", payment("a"));
      await pay(wallet, await bill(agent, "order-1", "2"), 2);
      await eventually(() => updated.length > 0);
      assert.deepEqual(new Set(updated), new Set([INVOICES]));
      const { result } = JSON.parse((await agent.client.readResource({ uri: INVOICES })).contents[0].text);
      assert.equal(result.items[0].status, "paid");
    });
  }
}

Deno.test("a 2025 subscription on stdio outlives its sandbox", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  await assert.rejects(agent.client.subscribeResource({ uri: "atto-mcp://phrase" }), /not found/i);
  const updated = await subscribe("2025", agent, ACTIVITY);
  await applySettings(wallet.owner, { workerUrl: `${wallet.node.url}/moved` });
  await eventually(async () => (await agent.outcome("wallet_status")).result && updated.length > 0);
});
