import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pathOf } from "../../support/long_chains.ts";
import { payment } from "../../support/owner.ts";
import { startService, tokenFor } from "../../support/service.ts";
import { startWallet } from "../../support/wallet.ts";

const AGENTS = 12;

Deno.test("agents that pay from one account at once do not all ask for the same proof of work", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, settings: { work: "remote" } });
  wallet.node.intercept = (request, pass) => sleep(pathOf(request) === "/works" ? 200 : 0).then(() => pass());
  await using service = await startService(wallet);
  const agents = [];
  while (agents.length < AGENTS) agents.push(await service.agent(await tokenFor(wallet, `agent-${agents.length}`)));
  await Promise.all(agents.map((agent) => agent.ok("send", payment("a"))));
  const asked = wallet.node.requests.filter((request) => request === "POST /works").length;
  // The last payer, the next one and the background work may each ask for a block's.
  assert.ok(asked <= 3 * (AGENTS + 1), `${asked} requests for work`);
});
