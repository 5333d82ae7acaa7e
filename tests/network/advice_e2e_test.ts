// What a caller and doctor are told when the node fails in each of the ways that a real one does.

import assert from "node:assert/strict";
import { fakeClock } from "../support/clock.ts";
import { agentOnClock } from "../support/in_process.ts";
import { paidTo, payment } from "../support/owner.ts";
import { runPiped } from "../support/terminal.ts";
import { isPublish } from "../support/test_node.ts";
import { atto, eventually, startWallet } from "../support/wallet.ts";

const findingOf = ({ checks }, id) => checks.find((check) => check.id === id);
const verdictOf = (report, id) => `${findingOf(report, id).status} ${findingOf(report, id).code}`;

Deno.test("each status of a publish has its own cause, which doctor reports until a block is confirmed", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const order = payment("a");
  const cases = [
    [400, /refused the block/, "fail NODE_REFUSES_BLOCKS"],
    [403, /denies access/, "fail NODE_REFUSES_BLOCKS"],
    [429, /dropped the block.*in 60 s/, "warn NODE_OVERLOADED"],
    [500, /no decision/, "warn NODE_PUBLISH_UNDECIDED"],
    [503, /no quorum/, "fail NETWORK_NO_QUORUM"],
  ];
  for (const [status, cause, verdict] of cases) {
    wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status }) : pass();
    const { message } = await agent.fails("PUBLICATION_UNCERTAIN", "send", order);
    assert.match(message, cause);
    assert.doesNotMatch(message, /doctor/);
    const report = await agent.ok("doctor");
    assert.equal(verdictOf(report, "node.publish"), verdict);
    assert.match(findingOf(report, "node.publish").message, new RegExp(`HTTP ${status}`));
  }
  const { json } = await runPiped(wallet.server("doctor", "--json"));
  assert.equal(verdictOf(json.result, "node.publish"), "fail NETWORK_NO_QUORUM");
  wallet.node.intercept = null;
  await agent.ok("send", order);
  assert.equal(verdictOf(await agent.ok("doctor"), "node.publish"), "pass NODE_PUBLISH_OK");
});

Deno.test("after a 429 an early retry from any process is told when to come back, and the advised one pays", async () => {
  // The wallet's funds are dated by the real clock, so the fake one starts after them.
  const clock = fakeClock(Date.now() + 30_000);
  await using wallet = await startWallet({ funds: { 0: 10 }, node: { clock } });
  await using first = await agentOnClock(wallet, clock);
  await using second = await agentOnClock(wallet, clock);
  const offers = () => wallet.node.requests.filter((line) => line === "POST /transactions").length;
  const order = payment("a");
  wallet.node.ledger.behaviour.queueFull = true;
  assert.equal((await first.outcome("send", order)).error.details.retryAfterMs, 60_000);
  wallet.node.ledger.behaviour.queueFull = false;

  await clock.advance(10_000);
  const early = second.outcome("send", order);
  await eventually(() => offers() === 2);
  await clock.advance(3000);
  const { error } = await early;
  assert.deepEqual([error.code, error.details.retryAfterMs], ["PUBLICATION_UNCERTAIN", 47_000]);
  assert.match(error.message, /still ignoring it.*47 s/);

  await clock.advance(47_000);
  assert.equal((await second.ok("send", order)).status, "published");
  assert.deepEqual(await paidTo(wallet, order.destination), [atto(1)]);
});

Deno.test("doctor names a node that stores no entries, and one that only votes", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 }, node: { votingOnly: "open" } });
  const agent = await wallet.agent();
  assert.equal(verdictOf(await agent.ok("doctor"), "node.stream"), "fail NODE_STORES_NO_ENTRIES");
  wallet.node.ledger.behaviour.votingOnly = "closed";
  assert.match(findingOf(await agent.ok("doctor"), "node.time").remediation.steps[0], /only votes/);
});

Deno.test("a payment sits out a gateway's short Retry-After", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 }, settings: { work: "remote" } });
  const agent = await wallet.agent();
  const turnedAwayAt = new Map();
  wallet.node.intercept = (request, pass) => {
    if (!isPublish(request) && !request.url.endsWith("/works")) return pass();
    if (turnedAwayAt.has(request.url)) {
      return Date.now() - turnedAwayAt.get(request.url) >= 990 ? pass() : Response.error();
    }
    turnedAwayAt.set(request.url, Date.now());
    return new Response(null, { status: 429, headers: { "retry-after": "1" } });
  };
  assert.equal((await agent.ok("send", payment("a"))).status, "published");
  assert.equal(turnedAwayAt.size, 2);
});
