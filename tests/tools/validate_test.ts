import assert from "node:assert/strict";
import { TOOLS } from "../../lib/tools/generated/catalogue.ts";
import { validateInput } from "../../lib/tools/validate.ts";

const payment = { destination: "atto://a", amount: "1", requestId: "r" };
const nested = (levels) => levels ? { a: nested(levels - 1) } : 1;

function refusal(name, input) {
  try {
    validateInput(name, input);
  } catch (error) {
    assert.equal(error.code, "INVALID_INPUT");
    return error;
  }
  assert.fail(`${name} accepted the input`);
}

function assertRefused(name, input, fields, rule) {
  const { details, message } = refusal(name, input);
  assert.deepEqual(details.fields, fields);
  assert.match(message, rule);
}

Deno.test("defaults are filled in, except where leaving a field out means something", () => {
  assert.deepEqual(validateInput("receive_all", undefined), { index: 0, limit: 100 });
  assert.deepEqual(validateInput("receivables_list", {}), { minAmountRaw: "0", limit: 100 });
  assert.deepEqual(validateInput("send", payment), payment);
  assert.deepEqual(validateInput("limits_propose", { askAbove: null }), { askAbove: null });
});

Deno.test("an error names the field and the rule", () => {
  assertRefused("send", { ...payment, amount: 1.5 }, ["amount"], /amount must be a string/);
  assertRefused("send", { destination: "a" }, ["requestId"], /requestId is required/);
  assertRefused("send", { ...payment, unit: "EUR" }, ["unit"], /ATTO or RAW or USD/);
  assertRefused("send", { ...payment, waitMs: 40_001 }, ["waitMs"], /at most 40000/);
  assertRefused("send", { ...payment, index: 0.5 }, ["index"], /whole number/);
  assertRefused("send", { ...payment, memo: "a" }, ["memo"], /not known.*reason/);
  assertRefused("send", [1], ["input"], /must be an object/);
  assertRefused("terms_accept", { version: "1", accepted: false }, ["accepted"], /must be true/);
  assertRefused("limits_propose", { pool: { indexes: [1, 1], consolidate: true } }, ["pool.indexes"], /twice/);
  assertRefused("limits_propose", { budgets: { "": "1" } }, ["budgets"], /names of 1 to 64/);
  const policy = { perRequest: null, rolling: [{ days: 0, amount: "1", unit: "ATTO" }] };
  assertRefused("limits_propose", { policy }, ["policy.rolling.0.days"], /at least 1/);
});

Deno.test("no tool's error repeats a value or a key that could be a secret, or grows with the input", () => {
  const secret = "abandon ability able about above absent";
  const keys = Array.from({ length: 5000 }, (_, at) => [`${secret} ${at}`, secret]);
  const input = { ...Object.fromEntries(keys), index: secret, hash: secret, unit: secret, budgets: { [secret]: 1 } };
  for (const name of Object.keys(TOOLS).filter((name) => !TOOLS[name].ignoresInput)) {
    const { message, details } = refusal(name, input);
    assert.doesNotMatch(message + JSON.stringify(details), /abandon/, name);
    assert.ok(message.length < 1000, name);
  }
});

Deno.test("amounts and addresses reach their parsers as they were typed", () => {
  const typed = { ...payment, destination: " ATTO://ABC ", amount: "1,000" };
  assert.deepEqual(validateInput("send", typed), typed);
});

Deno.test("rules between fields hold, and a switch that is off selects nothing", () => {
  const destinations = ["destination", "destinationIndex", "destinationLabel"];
  assertRefused("send", { requestId: "r" }, destinations, /exactly one/);
  assertRefused("send", { ...payment, destinationIndex: 0 }, destinations, /exactly one/);
  assertRefused("balances_get", { index: 0, all: true }, ["index", "addresses", "all"], /at most one/);
  assertRefused("watch_start", { event: "receivable", networkWide: true }, ["event", "networkWide"], /together/);
  assert.match(refusal("wallet_configure", {}).message, /at least one/);
  validateInput("balances_get", { index: 0, all: false });
  validateInput("watch_start", { event: "entry", networkWide: true });
  validateInput("wallet_configure", { autoReceive: false });
  validateInput("wallet_configure", { nodeBatchSize: null });
});

Deno.test("a label is trimmed, counted in code points, and free of invisible characters", () => {
  const label = (text) => validateInput("labels_set", { index: 0, label: text }).label;
  assert.equal(label("  Café Noir "), "Café Noir");
  assert.equal(label("می\u200cخواهم"), "می\u200cخواهم");
  assert.equal(label("😀".repeat(128)).length, 256);
  for (const text of ["   ", "a".repeat(129), "a\nb", "a\tb", "a\u200db", "\u202ea", "a\u2028b", "\ud800"]) {
    assertRefused("labels_set", { index: 0, label: text }, ["label"], /label (has|is empty)/);
  }
});

Deno.test("metadata passes at each limit and fails just past it", () => {
  const limits = [
    [(over) => ({ a: "é".repeat(2044) + "x".repeat(over) }), /4096 bytes/],
    [(over) => ({ a: Array(254 + over).fill(0) }), /256 values/],
    [(over) => nested(5 + over), /5 levels/],
    [(over) => ({ ["k".repeat(128 + over)]: 1 }), /keys of 1 to 128/],
  ];
  for (const [build, rule] of limits) {
    assert.deepEqual(validateInput("send", { ...payment, metadata: build(0) }).metadata, build(0));
    assertRefused("send", { ...payment, metadata: build(1) }, ["metadata"], rule);
  }
  for (const metadata of [[1], 1, "a"]) assertRefused("send", { ...payment, metadata }, ["metadata"], /an object/);
  const text = '{"__proto__":{"a":1}}';
  assert.equal(JSON.stringify(validateInput("send", { ...payment, metadata: JSON.parse(text) }).metadata), text);
});

Deno.test("hashes, heights, URLs and messages are checked", () => {
  assert.equal(validateInput("entry_get", { hash: "ab".repeat(32) }).hash, "AB".repeat(32));
  assertRefused("entry_get", { hash: "g".repeat(64) }, ["hash"], /hexadecimal/);
  assertRefused("history_list", { fromHeight: "-1" }, ["fromHeight"], /digits/);
  assert.equal(validateInput("wallet_configure", { nodeUrl: " http://[::1]:80/a " }).nodeUrl, "http://[::1]:80/a");
  for (const nodeUrl of ["ftp://a", "http://u:p@a", "http://a?b", "http://a#b", "a", "http://:"]) {
    assertRefused("wallet_configure", { nodeUrl }, ["nodeUrl"], /http or https/);
  }
  for (const message of ["", " a ", "é".repeat(32_768)]) {
    assert.equal(validateInput("message_sign", { index: 0, message }).message, message);
  }
  assertRefused("message_sign", { index: 0, message: "é".repeat(32_769) }, ["message"], /65536 UTF-8/);
  assertRefused("message_sign", { index: 0, message: "\ud800" }, ["message"], /well-formed/);
  assertRefused("message_sign", { index: 0, messageHex: "abc" }, ["messageHex"], /whole bytes/);
});
