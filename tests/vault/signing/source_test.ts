import assert from "node:assert/strict";
import { formatAtto } from "../../../lib/protocol/amount.ts";
import { chooseSource } from "../../../lib/vault/signing/source.ts";
import { loadSigningState } from "../../../lib/vault/signing/state.ts";
import { addressAt, atto } from "../../support/wallet.ts";
import { inProfile, NOW, PAYEE, signedPayment } from "./fixtures.ts";

const MERGING = { pool: { indexes: [0, 1, 2], consolidate: true } };
const stuck = (index) => (tx) => signedPayment(tx, "stuck", index, 1);
const publishing = (index) => (tx) => signedPayment(tx, "publishing", index, 1, { publishLeaseUntil: NOW + 1000 });

/** The expected choice for a payment from accounts that hold 3, 5 and 4 ATTO. */
const CASES = [
  ["1 pays", { amount: 2 }],
  ["1 pays", { amount: 5 }],
  ["0 pays", { amount: 2, index: 0 }],
  ["2 pays", { amount: 2, destination: addressAt(1) }],
  ["SELF_SEND", { amount: 2, index: 1, destination: addressAt(1) }],
  ["2 pays", { amount: 2, before: stuck(1) }],
  ["wait for 1", { amount: 5, before: stuck(1) }],
  ["wait for 0", { amount: 6, before: publishing(0) }],
  ["read 0,1,2", { amount: 6, read: [] }],
  ["read 2", { amount: 2, read: [], before: (tx) => tx.vault.checked.delete(2) }],
  ["CONSOLIDATION_REQUIRED", { amount: 6 }],
  ["1 pays after 1 from 2", { amount: 6, grant: MERGING }],
  ["1 pays after 4 from 2, 3 from 0", { amount: 12, grant: MERGING }],
  ["wait for 2", { amount: 12, grant: MERGING, before: stuck(2) }],
  ["INSUFFICIENT_BALANCE", { amount: 13, grant: MERGING }],
  ["INSUFFICIENT_BALANCE", { amount: 4, index: 0, grant: MERGING }],
];

function describe({ read, busy, source, plan }) {
  if (read) return `read ${read.map(({ index }) => index)}`;
  if (busy) return `wait for ${busy.map(({ index }) => index)}`;
  const parts = plan.steps.filter(({ kind }) => kind === "send").map(({ raw, index }) =>
    `${formatAtto(BigInt(raw))} from ${index}`
  );
  return `${source.index} pays${parts.length > 0 ? ` after ${parts.join(", ")}` : ""}`;
}

Deno.test("the richest free account pays, and others pass it only the shortfall", async () => {
  for (const [row, [expected, { amount, grant, before, read = [0, 1, 2], ...wanted }]] of CASES.entries()) {
    const choice = await inProfile({ grant, balances: { 0: 3, 1: 5, 2: 4 } }, async (tx) => {
      await before?.(tx);
      const state = await loadSigningState(tx, { read, offered: [], gaveUp: [] });
      return await chooseSource(state, { destination: PAYEE, amountRaw: atto(amount), ...wanted }).then(
        describe,
        ({ code }) => code,
      );
    });
    assert.equal(choice, expected, `row ${row}`);
  }
});
