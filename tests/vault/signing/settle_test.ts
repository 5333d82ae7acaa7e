import assert from "node:assert/strict";
import { formatAtto } from "../../../lib/protocol/amount.ts";
import { headOf } from "../../../lib/protocol/next_block.ts";
import { spentUntil } from "../../../lib/vault/grant/spending.ts";
import { findBlock, saveBlock } from "../../../lib/vault/journal/blocks.ts";
import { findPayment } from "../../../lib/vault/journal/payments.ts";
import { settle } from "../../../lib/vault/signing/settle.ts";
import { addressAt, keyAt } from "../../support/wallet.ts";
import { headAt, inProfile, NOW, PAYEE, sendOn, signedPayment } from "./fixtures.ts";

const FIRST_CALL = { rebuild: { until: NOW + 1000 } };
const rival = sendOn(0, headAt(0, 100), 7, addressAt(51));
const afterRival = sendOn(0, headOf(rival.block), 7, addressAt(51));
const twin = sendOn(0, headAt(0, 100), 2, PAYEE, NOW + 1);
const unlinked = sendOn(0, { ...headOf(rival.block), hash: keyAt(9) }, 7, addressAt(51));

/** What becomes of a payment of 2 ATTO, given each report in turn. "ours" stands for its own block. */
const CASES = [
  ["published, 2 counted", {}, [["ours"]]],
  ["published, 2 counted", {}, [["ours"], ["ours"]]],
  ["signed, 0 counted", {}, [[]]],
  ["signed, 0 counted", {}, [[afterRival]]],
  ["failed displaced, 0 counted", {}, [[rival]]],
  ["failed cancelled, 0 counted", { ...FIRST_CALL, cancelRequested: true }, [[rival]]],
  ["failed paid-elsewhere, 0 counted", FIRST_CALL, [[twin]]],
  ["reserved, 0 counted", FIRST_CALL, [[rival, afterRival]]],
  ["failed displaced, 0 counted", FIRST_CALL, [[rival, unlinked]]],
  ["failed displaced, 0 counted", { rebuild: { until: NOW } }, [[rival]]],
  ["failed displaced, 0 counted", { rebuild: { until: NOW + 3_600_000 } }, [[rival]]],
  ["published, 2 counted", {}, [[rival], ["ours"]]],
  ["published, 2 counted", {}, [["ours"], [rival]]],
];

Deno.test("the block that holds a payment's height decides it, and a paid one stays counted", async () => {
  for (const [row, [expected, details, reports]] of CASES.entries()) {
    const outcome = await inProfile({}, async (tx) => {
      const ours = await signedPayment(tx, "a", 0, 2, details);
      for (const report of reports) {
        const blocks = report.map((block) => block === "ours" ? ours : block);
        await settle(tx, { index: 0, blocks, headHash: blocks.at(-1)?.hash ?? null });
      }
      const { status, failure } = await findPayment(tx, "a");
      return `${[status, failure].filter(Boolean).join(" ")}, ${formatAtto(await spentUntil(tx, NOW + 1000))} counted`;
    });
    assert.equal(outcome, expected, `row ${row}`);
  }
});

Deno.test("a rebuilt payment names its second block, even if a node called the first confirmed", () =>
  inProfile({}, async (tx) => {
    const first = await signedPayment(tx, "a", 0, 2);
    const second = sendOn(0, headOf(rival.block), 2);
    await saveBlock(tx, { ...await findBlock(tx, first.hash), ...second });
    for (const block of [first, second, first]) await settle(tx, { index: 0, blocks: [block], headHash: block.hash });
    assert.deepEqual([(await findPayment(tx, "a")).hash, formatAtto(await spentUntil(tx, NOW + 1000))], [
      second.hash,
      "2",
    ]);
  }));
