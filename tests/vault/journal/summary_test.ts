import assert from "node:assert/strict";
import { DAY_MS } from "../../../lib/core/clock.ts";
import { saveBinding } from "../../../lib/vault/journal/requests.ts";
import { savePayment } from "../../../lib/vault/journal/payments.ts";
import { summarize } from "../../../lib/vault/journal/summary.ts";
import { addressAt } from "../../support/wallet.ts";
import { inProfile, NOW } from "../signing/fixtures.ts";

const [SHOP, OTHER] = [addressAt(50), addressAt(51)];
const HUGE = 17_999_999_999_999_999_999n;
const PAYMENTS = [
  { amountRaw: HUGE },
  { amountRaw: HUGE, createdAt: NOW - 1, budget: "ads" },
  { amountRaw: 1n, destination: OTHER, actor: "owner" },
  { amountRaw: 999_999_999n, destination: OTHER, agent: "research", budget: "research::ads" },
  { amountRaw: 7n, destination: OTHER, actor: "owner", agent: "research" },
  { amountRaw: 20n, agent: "*" },
  { amountRaw: 300n, createdAt: NOW - 31 * DAY_MS },
  { amountRaw: 4000n, status: "failed" },
  { amountRaw: 50_000n, status: "unknown" },
  { amountRaw: 600_000n, network: "LIVE" },
];

Deno.test("totals are exact past 64 bits, and cover only the confirmed payments that the caller may read", () =>
  inProfile({}, async (tx) => {
    for (const [n, more] of PAYMENTS.entries()) {
      const usual = { network: "LOCAL", destination: SHOP, status: "published", actor: "agent", agent: "default" };
      await saveBinding(tx, `p${n}`, { network: "LOCAL", address: SHOP });
      await savePayment(tx, { requestId: `p${n}`, createdAt: NOW, ...usual, ...more });
    }
    const groups = async (principal, query) => {
      const summary = await summarize({ ...tx, principal: { actor: "agent", ...principal } }, query);
      assert.equal(BigInt(summary.total.raw), summary.groups.reduce((all, { total }) => all + BigInt(total.raw), 0n));
      return summary.groups.map(({ key, count, total }) => [key, count, BigInt(total.raw)]);
    };
    assert.deepEqual(await groups({}, {}), [[SHOP, 3, 2n * HUGE + 20n], [OTHER, 1, 1n]]);
    assert.deepEqual(await groups({}, { by: "day", sinceMs: 0 }), [
      ["2027-01-15", 3, HUGE + 21n],
      ["2027-01-14", 1, HUGE],
      ["2026-12-15", 1, 300n],
    ]);
    assert.deepEqual(await groups({}, { by: "budget", beforeMs: NOW }), [["ads", 1, HUGE]]);
    assert.deepEqual(await groups({ agent: "research" }, { by: "budget" }), [["ads", 1, 999_999_999n], [null, 2, 27n]]);
    assert.deepEqual(await groups({ budget: "other" }, { by: "budget" }), [[null, 3, HUGE + 21n]]);
    assert.deepEqual(await groups({ actor: "owner" }, { by: "agent" }), [
      ["default", 2, 2n * HUGE],
      ["research", 1, 999_999_999n],
      [null, 1, 20n],
      ["(owner)", 2, 8n],
    ]);
  }));
