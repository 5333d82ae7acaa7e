// Several servers buy at once from sellers that a seed makes misbehave, and the chain is then compared with the journal.

import assert from "node:assert/strict";
import { systemClock } from "../../../lib/core/clock.ts";
import { sum } from "../../../lib/protocol/amount.ts";
import { hashBlock } from "../../../lib/protocol/block.ts";
import { Random } from "../../simulator/random.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { BEHAVIOURS, createSeller } from "../../support/seller.ts";
import { atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";

const SITE = "https://shop.example";
const INDEXES = [0, 1, 2];
const [PURCHASES, DAILY_CAP] = [16, 12];

for (const seed of [1, 2, 3]) {
  Deno.test(`with the sellers of seed ${seed}, no ID pays twice, the cap holds and every account is freed`, async () => {
    const random = new Random(seed);
    const funds = Object.fromEntries(INDEXES.map((index) => [index, 100]));
    await using wallet = await startWallet({ funds, grant: { policy: caps(5, DAILY_CAP), sites: [SITE] } });
    const { ledger } = wallet.node;
    const accounts = () => Promise.all(INDEXES.map((index) => ledger.account(keyAt(index))));
    const representatives = async () => (await accounts()).map((account) => account.representativePublicKey);
    const before = await representatives();
    const publishedByUs = [];
    wallet.node.intercept = async (request, pass) => {
      if (new URL(request.url).pathname === "/transactions") publishedByUs.push((await request.clone().json()).block);
      return await pass();
    };

    // Each purchase has a seller of its own, and every behaviour occurs.
    const behaviours = Object.keys(BEHAVIOURS);
    const sellers = Array.from({ length: PURCHASES }, (_, at) =>
      createSeller(ledger, {
        price: atto(random.between(1, 3)),
        behaviour: behaviours[at] ?? random.pick(behaviours),
        maxTimeoutSeconds: random.between(1, 2),
      }));
    const closing = new AbortController();
    const fetchSite = async ({ url, timeoutMs: _timeoutMs, ...init }) => {
      const seller = sellers[Number(new URL(url).pathname.slice(1))];
      const response = await seller.handle(
        new Request(url, { ...init, signal: AbortSignal.any([closing.signal, AbortSignal.timeout(4000)]) }),
      );
      return { status: response.status, headers: [...response.headers], body: await response.bytes(), isWhole: true };
    };
    await using servers = new AsyncDisposableStack();
    servers.defer(() => closing.abort());
    const agents = [];
    for (const _ of [1, 2]) agents.push(servers.use(await agentOnClock(wallet, systemClock, {}, fetchSite)));

    const after = (delayMs, action) => new Promise((resolve) => setTimeout(resolve, delayMs)).then(action);
    const outcomes = await Promise.all(sellers.flatMap((seller, at) => {
      const order = { url: `${SITE}/${at}`, maxAmount: "5", requestId: `purchase-${at}` };
      const startMs = random.between(0, 3000);
      const [first, retry] = [random.pick(agents), random.pick(agents)];
      const cashes = random.chance(0.5);
      return [
        after(startMs, () => first.outcome("paid_fetch", order)),
        after(startMs + random.between(0, 2000), () => retry.outcome("paid_fetch", order)),
        after(
          startMs + random.between(500, 3000),
          () => cashes && seller.payments[0] && void seller.cash().catch(() => {}),
        ),
      ];
    }));
    assert.deepEqual(outcomes.filter((outcome) => outcome?.error?.code === "OPERATION_FAILED"), []);

    const [agent] = agents;
    await eventually(async () => (await agent.ok("limits_get")).pendingRaw === "0", 60_000);
    await eventually(async () => `${await representatives()}` === `${before}`, 60_000);
    const { items } = await agent.ok("journal_list", { limit: 100 });
    const paidRaw = [];
    for (const [at, { payments }] of sellers.entries()) {
      const hashes = [...new Set(payments.map(({ block }) => hashBlock(block)))];
      assert.ok(hashes.length <= 1, `purchase ${at} had ${hashes.length} blocks`);
      const confirmed = hashes[0] && await ledger.transaction(hashes[0]);
      assert.equal(
        items.find(({ id }) => id === `purchase-${at}`)?.status === "published",
        !!confirmed,
        `purchase ${at}`,
      );
      if (confirmed) paidRaw.push(confirmed.block.amount);
    }
    assert.ok(paidRaw.length > 0 && sum(paidRaw) <= atto(DAILY_CAP));
    assert.equal(sum((await accounts()).map(({ balance }) => balance)), atto(300) - sum(paidRaw));
    assert.deepEqual([...new Set(publishedByUs.map(({ type }) => type))], ["CHANGE"]);
    const { paused, rolling } = await agent.ok("limits_get");
    assert.deepEqual([paused, rolling[0].usedRaw], [false, `${sum(paidRaw)}`]);
    await wallet.allow({ policy: caps(5, 100) });
    for (const index of INDEXES) {
      await agent.ok("send", { destination: stranger(), amount: "1", index, requestId: `send-${index}` });
    }
  });
}
