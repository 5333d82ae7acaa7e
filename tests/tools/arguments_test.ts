import assert from "node:assert/strict";
import listing from "../../lib/tools/generated/listing.json" with { type: "json" };
import { validateInput } from "../../lib/tools/validate.ts";

const payment = { destination: "atto://a", amount: "1", requestId: "r" };
const refuses = (name, input, field) =>
  assert.throws(() => validateInput(name, input), ({ code, details }) => {
    assert.deepEqual([code, details.fields], ["INVALID_INPUT", [field]]);
    return true;
  });

/** How clients fill a field that the model did not use. */
const FILLERS = {
  null: () => null,
  "empty text": () => "",
  "by type": (schema) => ({ array: [], object: {}, string: "" })[(schema.anyOf?.[0] ?? schema).type] ?? null,
  "as JSON text": (schema) => ({ array: "[]", object: "{}", string: "" })[(schema.anyOf?.[0] ?? schema).type] ?? "null",
};

function filled(name, input, fill) {
  const { properties } = listing.tools.find((tool) => tool.name === name).inputSchema;
  return { ...Object.fromEntries(Object.entries(properties).map(([key, schema]) => [key, fill(schema)])), ...input };
}

Deno.test("a call with every unused field filled means what it does without them", () => {
  const calls = [
    ["send", payment],
    ["send", { destinationLabel: "Ann", amount: "1", requestId: "r" }],
    ["journal_list", {}],
    ["history_list", { index: 0 }],
    ["labels_set", { index: 0, label: "Ann" }],
    ["message_sign", { index: 0, message: "hello" }],
    ["wallet_configure", { autoReceive: false }],
    ["limits_propose", { paymentsPerMinute: 5, tighten: true }],
    ["limits_propose", { access: "spend" }],
  ];
  for (const [style, fill] of Object.entries(FILLERS)) {
    for (const [name, input] of calls) {
      assert.deepEqual(validateInput(name, filled(name, input, fill)), validateInput(name, input), `${name}, ${style}`);
    }
  }
});

Deno.test("a placeholder changes no limit, while the same value given on purpose still does", () => {
  const noCaps = { perRequest: null, rolling: [] };
  for (
    const meant of [{ recipientAllowlist: [] }, { recipientAllowlist: null }, { askAbove: null }, { policy: noCaps }]
  ) {
    assert.deepEqual(validateInput("limits_propose", meant), meant);
    assert.deepEqual(validateInput("limits_propose", { ...meant, pool: null, access: "receive" }), {
      access: "receive",
    });
  }
  for (const recipientAllowlist of ["", "[]", "null", {}]) {
    assert.deepEqual(validateInput("limits_propose", { recipientAllowlist, tighten: true }), { tighten: true });
  }
  refuses("limits_propose", { budgets: { ops: "" } }, "budgets.ops");
  refuses(
    "limits_propose",
    { policy: { perRequest: "", rolling: [{ days: 1, amount: "1", unit: "ATTO" }] } },
    "policy.perRequest",
  );
  refuses("send", { ...payment, requestId: "" }, "requestId");
});

Deno.test("values are converted where nothing can be lost", () => {
  assert.deepEqual(validateInput("journal_list", { limit: "5", brief: "True" }), { limit: 5, brief: true });
  assert.deepEqual(
    validateInput("send", { ...payment, amount: 2, requestId: 17, unit: "raw", metadata: '{"order":1.5,"n":null}' }),
    { ...payment, amount: "2", requestId: "17", unit: "RAW", metadata: { order: 1.5, n: null } },
  );
  assert.deepEqual(validateInput("send", JSON.stringify(payment)), payment);
  assert.deepEqual(
    validateInput("limits_propose", { pool: '{"indexes":["1"],"consolidate":"false"}', budgets: { ops: 5 } }),
    { pool: { indexes: [1], consolidate: false }, budgets: { ops: "5" } },
  );
  // Text stays text in a field that takes it, and metadata is never looked into.
  const kept = { ...payment, reason: "null", metadata: { limit: "5", empty: null } };
  assert.deepEqual(validateInput("send", { ...kept, budget: null }), kept);
});

Deno.test("a number that may have been rounded is refused", () => {
  for (const amount of [1.5, 0.1, 2 ** 53, 1e21]) refuses("send", { ...payment, amount }, "amount");
  refuses("send", { ...payment, metadata: '{"order":12345678901234567890}' }, "metadata");
  refuses("limits_propose", { askAbove: '{"amount":1.5,"unit":"ATTO"}' }, "askAbove.amount");
  for (const limit of ["1.5", "1e1", "0x10", "five"]) refuses("journal_list", { limit }, "limit");
});

Deno.test("injected fields are dropped, and any other unknown one is refused even when empty", () => {
  assert.deepEqual(validateInput("send", { ...payment, wait_for_previous: true, toolCallId: "call_1" }), payment);
  for (const dryRun of [true, null, ""]) refuses("send", { ...payment, dryRun }, "dryRun");
  refuses("send", { ...payment, constructor: "a" }, "constructor");
});

Deno.test("wallet_freeze takes anything", () => {
  for (const input of [null, "now", [1], 7, { reason: "odd payments" }]) {
    assert.deepEqual(validateInput("wallet_freeze", input), {});
  }
});
