import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pathOf } from "../../support/long_chains.ts";
import { payment } from "../../support/owner.ts";
import { startService, tokenFor } from "../../support/service.ts";
import { startWallet } from "../../support/wallet.ts";

const AGENTS = 12;

Deno.test("agents that pay from one account at once find their work together, and each its own", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, settings: { work: "remote" } });
  const open = new Set();
  let mostOpen = 0;
  wallet.node.intercept = async (request, pass) => {
    if (pathOf(request) !== "/works") return await pass();
    const { target } = await request.clone().json();
    mostOpen = Math.max(mostOpen, open.add(target).size);
    await sleep(1000);
    open.delete(target);
    return await pass();
  };
  await using service = await startService(wallet);
  const agents = [];
  while (agents.length < AGENTS) agents.push(await service.agent(await tokenFor(wallet, `agent-${agents.length}`)));
  await Promise.all(agents.map((agent) => agent.ok("send", payment("a"))));
  const asked = wallet.node.requests.filter((request) => request === "POST /works").length;
  assert.ok(mostOpen >= 4, `the work of ${mostOpen} blocks was looked for at once`);
  // Drafts go wrong while the agents are still arriving.
  assert.ok(asked <= 3 * (AGENTS + 1), `${asked} requests for work`);
});
