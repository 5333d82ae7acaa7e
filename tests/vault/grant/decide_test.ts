import assert from "node:assert/strict";
import { DAY_MS } from "../../../lib/core/clock.ts";
import { setBudget } from "../../../lib/vault/grant/budgets.ts";
import { countForPace, decide } from "../../../lib/vault/grant/decide.ts";
import { addSpending } from "../../../lib/vault/grant/spending.ts";
import { inAtto } from "../../support/owner.ts";
import { atto, caps } from "../../support/wallet.ts";
import { inProfile, NOW, PAYEE } from "../signing/fixtures.ts";

const PAUSE = { pause: { at: NOW, afterSeq: 0, rolledBack: true } };
const pay = (amount, more) => ({
  kind: "payment",
  destination: PAYEE,
  amountRaw: atto(amount),
  selection: "automatic",
  ...more,
});
const change = (index, balance) => ({ kind: "representative", index, amountRaw: atto(balance) });
const from = (...indexes) => ({ plan: { indexes, steps: indexes.slice(1) }, selection: "explicit" });
const spent = (amount, agoMs) => (tx) => addSpending(tx, { ...held(amount)[0], network: "LOCAL" }, NOW - agoMs);
const held = (
  amount,
  budget,
) => [{ requestId: "held", actor: "agent", agent: "default", amountRaw: atto(amount), budget }];
const counted = (tx) => countForPace(tx, { actor: "agent", agent: "default" });
const daily = { policy: caps(10, 10) };

/** The expected ruling, the action, and the profile that it meets. */
const CASES = [
  ["allow within-limits", pay(10), { grant: daily }],
  ["deny access", pay(1), { grant: { access: "receive" } }],
  ["deny access", pay(1), { grant: { accessExpiresAt: NOW } }],
  ["deny access", pay(1), { grant: { accessExpiresAt: NOW + 1 }, flags: { timeFloor: NOW + 1 } }],
  ["allow within-limits", pay(1, { actor: "owner" }), {
    grant: { access: "read-only", askAbove: inAtto(0) },
    flags: PAUSE,
  }],
  ["deny frozen", pay(1, { actor: "owner" }), { flags: { frozen: true } }],
  ["deny paused", pay(1), { flags: PAUSE }],
  ["deny recipient", pay(1), { grant: { recipientAllowlist: [] } }],
  ["allow within-limits", pay(1), { grant: { recipientAllowlist: [PAYEE] } }],
  ["deny per-payment", pay("10.000000001", { approved: true }), { grant: { policy: caps(10, 100) } }],
  ["deny rolling", pay(5), { grant: daily, before: spent(6, DAY_MS - 1) }],
  ["allow within-limits", pay(5), { grant: daily, before: spent(6, DAY_MS) }],
  ["deny rolling", pay(5), { grant: daily, unfinished: held(6) }],
  ["allow within-limits", pay(6, { requestId: "held" }), { grant: daily, unfinished: held(6) }],
  ["deny budget", pay(1, { budget: "none" }), {}],
  ["deny budget", pay(3, { budget: "a" }), { before: (tx) => setBudget(tx, "a", atto(5)), unfinished: held(3, "a") }],
  ["allow within-limits", pay(3, { budget: "a" }), {
    before: (tx) => setBudget(tx, "a", atto(5)),
    unfinished: held(3),
  }],
  ["deny pool", pay(1, from(1)), {}],
  ["allow within-limits", pay(1, { ...from(1), actor: "owner" }), {}],
  ["deny pool", pay(1, from(0, 1)), { balances: { 0: 1, 1: 1 } }],
  ["ask ask-above", pay(2), { grant: { askAbove: inAtto(1) } }],
  ["allow within-limits", pay(1), { grant: { askAbove: inAtto(1) } }],
  ["allow approved", pay(2, { approved: true }), { grant: { askAbove: inAtto(1) } }],
  ["allow within-limits", pay(2, { hash: "AB" }), { grant: { askAbove: inAtto(1) } }],
  ["deny pace", pay(1), { grant: { paymentsPerMinute: 1 }, before: counted }],
  ["allow within-limits", pay(1), { grant: { paymentsPerMinute: 2 }, before: counted }],
  ["deny pool", change(1, 1), {}],
  ["ask ask-above", change(0, 2), { grant: { askAbove: inAtto(1) } }],
  ["deny pace", change(0, 1), { grant: { paymentsPerMinute: 1 }, before: counted }],
  ["deny paused", change(0, 1), { flags: PAUSE }],
  ["deny message", { kind: "message", index: 0 }, {}],
  ["allow within-limits", { kind: "message", index: 0 }, { grant: { messageSigningIndexes: [0] } }],
  ["allow within-limits", { kind: "receive" }, { grant: { access: "receive" }, flags: PAUSE }],
  ["deny access", { kind: "receive" }, { grant: { access: "read-only" } }],
  ["deny frozen", { kind: "receive" }, { flags: { frozen: true } }],
];

Deno.test("the ruling names the first rule that decides", async () => {
  for (const [row, [expected, action, { before, unfinished, ...profile }]] of CASES.entries()) {
    const { decision, rule } = await inProfile(profile, async (tx) => {
      await before?.(tx);
      return await decide(tx, { actor: "agent", agent: "default", approved: false, ...action }, unfinished);
    });
    assert.equal(`${decision} ${rule}`, expected, `row ${row}`);
  }
});
