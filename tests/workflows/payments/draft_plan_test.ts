import assert from "node:assert/strict";
import { MAX_RAW } from "../../../lib/protocol/amount.ts";
import { headOf, sendBlock } from "../../../lib/protocol/next_block.ts";
import { DraftPlan, MAX_DRAFTS } from "../../../lib/workflows/payments/draft_plan.ts";
import { Drafts } from "../../../lib/workflows/payments/drafts.ts";
import { sharedDrafts } from "../../../lib/workflows/payments/shared_drafts.ts";

const NOW = 1_800_000_000_000;
const [PAYER, PAYEE, HEAD] = ["AA", "BB", "CC"].map((byte) => byte.repeat(32));
const START = { network: "LIVE", publicKey: PAYER, head: { hash: HEAD, height: 1n, balance: 100n, timestamp: 1 } };

/** The account after paying these amounts. */
const after = (...amounts) =>
  amounts.reduce((at, amount) => ({ ...at, head: headOf(sendBlock(at, PAYEE, amount, NOW)) }), START);
const targets = (...positions) => positions.map(({ head }) => head.hash);

function signerOn(plan) {
  const signer = {
    told: [],
    searches: () => signer.told.filter(({ priority }) => priority).map(({ order }) => order.target),
    leave: () => plan.update(listener, null),
    expect(amounts, at, signed) {
      const runs = amounts.map((amount) => ({
        outlines: [{ index: 0, receiver: PAYEE, amount }],
        priority: "payment",
      }));
      plan.update(listener, { runs, positions: at ? [{ index: 0, at }] : [], signed, now: NOW });
    },
  };
  const listener = (drafts) => signer.told = drafts;
  return signer;
}

Deno.test("signers' blocks are drafted in turns, and each looks for the work of its own", () => {
  const plan = new DraftPlan();
  const [first, second] = [signerOn(plan), signerOn(plan)];
  first.expect([1n, 2n], START);
  second.expect([3n, 4n]);
  assert.deepEqual(first.searches(), targets(START, after(1n, 3n)));
  assert.deepEqual(second.searches(), targets(after(1n), after(1n, 3n, 2n)));
  assert.ok(!JSON.stringify(second.told).includes(PAYEE));

  first.expect([2n], after(1n), HEAD);
  assert.deepEqual(first.searches(), targets(after(1n, 3n)));
  assert.deepEqual(second.searches(), targets(after(1n), after(1n, 3n, 2n)));
});

Deno.test("late news of an account moves no draft, and a signer that leaves gives up its turn", () => {
  const plan = new DraftPlan();
  const [first, second, third] = [signerOn(plan), signerOn(plan), signerOn(plan)];
  first.expect([], after(1n), HEAD);
  second.expect([2n], START);
  third.expect([3n]);
  assert.deepEqual([second.searches(), third.searches()], [targets(after(1n)), targets(after(1n, 2n))]);

  second.leave();
  assert.deepEqual(third.searches(), targets(after(1n)));
});

const runOf = (outlines) => [{ outlines, priority: "payment" }];

Deno.test("claims that would overflow a balance are not drafted, and spoil no other draft", () => {
  const plan = new DraftPlan();
  const claim = { index: 1, claim: { hash: HEAD, amount: MAX_RAW, timestamp: 1 } };
  const at = { ...START, head: { ...START.head, hash: PAYEE } };
  plan.update(() => {}, { runs: runOf([claim, claim]), positions: [{ index: 1, at }], now: NOW });
  const signer = signerOn(plan);
  signer.expect([1n, 2n], START);
  assert.deepEqual(signer.searches(), targets(START, after(1n)));
});

Deno.test("a date that is far ahead does not outlast the next forecast", () => {
  const plan = new DraftPlan();
  const signer = signerOn(plan);
  signer.expect([1n, 2n], START);
  plan.update(() => {}, { runs: [], positions: [], now: 8.64e15 });
  signer.expect([1n, 2n], START);
  assert.deepEqual(signer.told.map(({ order }) => order.timestamp), [NOW, NOW]);
  assert.deepEqual(signer.searches(), targets(START, after(1n)));
});

Deno.test("accounts that no signer names any more take up no drafts", () => {
  const plan = new DraftPlan();
  const [signer, other] = [signerOn(plan), () => {}];
  signer.expect([]);
  const positions = Array.from({ length: MAX_DRAFTS }, (_, n) => ({ index: n + 1, at: after(BigInt(n + 10)) }));
  const outlines = positions.map(({ index }) => ({ index, receiver: PAYEE, amount: 1n }));
  plan.update(other, { runs: runOf(outlines), positions, now: NOW });
  plan.update(other, null);
  signer.expect([1n, 2n], START);
  assert.deepEqual(signer.told.map(({ order }) => order.target), targets(START, after(1n)));
});

Deno.test("a sandbox keeps only one call waiting for drafts", async () => {
  const shared = sharedDrafts();
  const [earlier, later] = [shared.nextDrafts(), shared.nextDrafts()];
  assert.deepEqual(await earlier, []);
  const outline = { index: 0, receiver: PAYEE, amount: 1n };
  shared.forecast({ runs: runOf([outline, outline]), positions: [{ index: 0, at: START }], now: NOW });
  assert.equal((await later).length, 2);
  shared.forecast(null);
  assert.deepEqual(await shared.nextDrafts(), []);
});

Deno.test("a call that fails gives up its turn, though another call of its signer goes on waiting", () => {
  const [plan, timers] = [new DraftPlan(), new Set()];
  const clock = { after: (_ms, action) => (timers.add(action), () => timers.delete(action)) };
  const drafts = new Drafts({ draft() {} }, clock, () => NOW, plan);
  const [failing, waiting, signer] = [{}, {}, signerOn(plan)];
  const paying = (index) => ({ own: [{ index, receiver: PAYEE, amount: 9n }], later: [], priority: "payment" });
  drafts.update(failing, paying(0));
  drafts.update(waiting, paying(1));
  signer.expect([1n, 2n], START);
  drafts.leave(failing);
  for (const action of [...timers]) action();
  assert.deepEqual(signer.searches(), targets(START, after(1n)));
});
