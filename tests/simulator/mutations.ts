import type { Rule } from "./world.ts";

/** `guard` is text that occurs once in this file of lib/. With `broken` in its place, `rule` must be seen to break. */
export type Mutation = { rule: Rule; name: string; file: string; guard: string; broken: string };

export const MUTATIONS: Mutation[] = [{
  rule: "once",
  name: "a retry signs a published payment again",
  file: "vault/signing/pay.ts",
  guard: `if (payment.status === "published")`,
  broken: `if (payment.status === "published" && state.observations.offered.length > 0)`,
}, {
  rule: "once",
  name: "a retry may change the amount",
  file: "vault/signing/pay.ts",
  guard: "requireSameRequest(state, payment, request);",
  broken: "",
}, {
  rule: "once",
  name: "a rebuild's head need not be linked to the rival",
  file: "vault/signing/settle.ts",
  guard: "workOrderOf(block).target !== tip",
  broken: "false",
}, {
  rule: "caps",
  name: "outstanding payments hold no allowance",
  file: "vault/grant/spending.ts",
  guard: "const usedRaw = publishedRaw + reservedRaw;",
  broken: "const usedRaw = publishedRaw;",
}, {
  rule: "caps",
  name: "spending is dated by the node's clock",
  file: "vault/journal/payment_states.ts",
  guard: "Math.max(ours, node, tx.latest)",
  broken: "block.timestamp",
}, {
  rule: "caps",
  name: "a budget is never debited",
  file: "vault/journal/payment_states.ts",
  guard: "await debitBudget(tx, budget, amountRaw);",
  broken: ";",
}, {
  rule: "proof",
  name: "any error returns the allowance",
  file: "vault/signing/resume_payment.ts",
  guard: "if (payment.rebuild?.on)",
  broken: "if (payment.hash)",
}, {
  rule: "proof",
  name: "a rival's signature is not checked",
  file: "vault/signing/observe.ts",
  guard: " || !isGenuine(transaction)",
  broken: "",
}, {
  rule: "settles",
  name: "a stored block is never offered again",
  file: "vault/signing/sign.ts",
  guard: "if (state.observations.gaveUp.includes(own.hash))",
  broken: `if (state.observations.gaveUp.includes(own.hash) || own.purpose === "payment")`,
}, {
  rule: "settles",
  name: "a payment that failed on a false word is not asked after",
  file: "vault/signing/observe.ts",
  guard: "{ ...query, recheck: true }",
  broken: "query",
}, {
  rule: "settles",
  name: "a node may date a block days ahead",
  file: "vault/signing/sign.ts",
  guard: "Math.min(nodeNow, state.now + MAX_FUTURE_MS)",
  broken: "nodeNow",
}, {
  rule: "rebuild",
  name: "a rebuild passes the same payment by another wallet",
  file: "vault/signing/settle.ts",
  guard: "isTwin(block, own.block)",
  broken: "false",
}, {
  rule: "grant",
  name: "a freeze does not stop payments",
  file: "vault/grant/decide.ts",
  guard: `yield ["frozen", frozenRefusal(tx)];`,
  broken: "",
}, {
  rule: "grant",
  name: "an approval never lapses",
  file: "vault/grant/approvals.ts",
  guard: ` || row.status === "approved"`,
  broken: "",
}, {
  rule: "grant",
  name: "a grant never expires",
  file: "vault/db/grant_terms.ts",
  guard: "now >= accessExpiresAt",
  broken: "now < 0",
}, {
  rule: "grant",
  name: "the pace is not kept",
  file: "vault/grant/decide.ts",
  guard: "await paceRefusal(tx)",
  broken: "null",
}];
