import assert from "node:assert/strict";
import { headOf, sendBlock } from "../../../lib/protocol/next_block.ts";
import { DraftPlan } from "../../../lib/workflows/payments/draft_plan.ts";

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
