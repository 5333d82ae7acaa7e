import assert from "node:assert/strict";
import { parseAddress } from "../../lib/protocol/address.ts";
import { REPRESENTATIVES } from "../../lib/protocol/representatives.ts";
import { changeProfile, writing } from "../../lib/vault/context.ts";
import { VERSION } from "../../lib/core/version.ts";
import { inAtto } from "../support/owner.ts";
import { addressAt, caps, startWallet, stranger } from "../support/wallet.ts";

const HASH = "0".repeat(64);
const ADDRESS = stranger();
const LETTERS = { R: "readOnlyHint", D: "destructiveHint", I: "idempotentHint", O: "openWorldHint" };

/** Each tool of @attocash/mcp, with its hints and a valid input. A `$` marks those that read-only access refuses. */
const TOOLS = {
  wallet_status: ["RI", {}],
  wallet_configure: ["DI$", { autoReceive: false }],
  address_add: ["$", {}],
  address_derive: ["I$", {}],
  address_list: ["RIO", {}],
  address_activate: ["I$", { index: 0 }],
  address_deactivate: ["I$", { index: 0 }],
  account_get: ["RIO", {}],
  balances_get: ["RIO", {}],
  transaction_get: ["RIO", { hash: HASH }],
  entry_get: ["RIO", { hash: HASH }],
  representative_weight: ["RIO", { address: ADDRESS }],
  history_list: ["RIO", {}],
  receivables_list: ["RIO", { timeoutMs: 100 }],
  send: ["DIO$", { destination: ADDRESS, amount: "1", requestId: "a" }],
  receive: ["O$", { hash: HASH }],
  receive_all: ["O$", {}],
  representative_change: ["DO$", { representative: ADDRESS }],
  pool_get: ["RIO", {}],
  journal_list: ["RI", {}],
  journal_get: ["RI", { requestId: "a" }],
  spending_summary: ["RI", {}],
  limits_get: ["RIO", {}],
  limits_propose: ["D", { policy: caps(1, 2) }],
  labels_set: ["DI", { address: ADDRESS, label: "Shop" }],
  labels_remove: ["DI", { address: ADDRESS }],
  labels_get: ["RIO", { address: ADDRESS }],
  labels_list: ["RIO", {}],
  metrics_get: ["RIO", {}],
  price_quote: ["RIO", { amount: "1" }],
  terms_get: ["RI", {}],
  terms_accept: ["$", { version: "a", accepted: true }],
  watch_start: ["O", { event: "account" }],
  watch_list: ["RI", {}],
  watch_read: ["RI", { id: "a" }],
  watch_stop: ["I", { id: "a" }],
  doctor: ["RIO", {}],
  message_sign: ["O$", { index: 0, message: "" }],
  message_verify: ["RIO", { address: ADDRESS, message: "", signature: "0".repeat(128) }],
};

const text = (length) => "1".repeat(length);
const count = (length) => Array.from({ length }, (_, at) => at);
const nested = (levels) => levels === 0 ? 1 : { a: nested(levels - 1) };
const window = (days) => ({ perRequest: null, rolling: [{ days, ...inAtto(1) }] });
const pool = (indexes) => ({ indexes, consolidate: false });
const paddedUrl = (length) => "http://127.0.0.1:9/".padEnd(length, "a");

/** A tool's field, values at its bounds, and values past them. */
const BOUNDS = [
  ["send", "requestId", [text(128)], ["", text(129), undefined]],
  ["send", "amount", [text(80)], [text(81), 1.5]],
  ["send", "unit", ["ATTO", "RAW", "USD"], ["EUR"]],
  ["send", "index", [0, 2 ** 31 - 1], [-1, 2 ** 31]],
  ["send", "waitMs", [0, 40_000], [-1, 40_001]],
  ["send", "metadata", [{ [text(128)]: 1 }], [{ "": 1 }, { [text(129)]: 1 }, [1], "a"]],
  ["send", "metadata", [{ a: "é".repeat(2044) }], [{ a: `${"é".repeat(2044)}x` }]],
  ["send", "metadata", [{ a: count(254) }, nested(5)], [{ a: count(255) }, nested(6)]],
  ["receive", "hash", ["a".repeat(64)], [text(63), "g".repeat(64), undefined]],
  ["receive_all", "limit", [1, 1000], [0, 1001]],
  ["receive_all", "timeoutMs", [100, 30_000], [99, 30_001]],
  ["representative_change", "representative", [text(128)], ["", text(129), undefined]],
  ["wallet_configure", "network", ["LIVE", "BETA", "DEV", "LOCAL"], ["MAIN"]],
  ["wallet_configure", "nodeBatchSize", [1, 1000, null], [0, 1001]],
  ["wallet_configure", "workerUrl", [paddedUrl(2048)], [paddedUrl(2049), "ftp://127.0.0.1", "http://127.0.0.1/#a"]],
  ["wallet_configure", "nodeUrl", ["https://127.0.0.1:9"], ["http://me@127.0.0.1", "http://127.0.0.1/?a"]],
  ["balances_get", "addresses", [Array(100).fill(ADDRESS)], [Array(101).fill(ADDRESS)]],
  ["history_list", "fromHeight", [text(40)], [text(41), "-1", 1.5]],
  ["history_list", "cursor", [text(16_384)], [text(16_385)]],
  ["history_list", "event", ["entry", "transaction"], ["account"]],
  ["journal_list", "limit", [1, 100], [0, 101]],
  ["journal_list", "status", ["reserved", "signed", "published", "unknown", "failed"], ["paid"]],
  ["labels_list", "search", [text(4096)], [text(4097)]],
  ["watch_read", "cursor", [0], [-1, "one"]],
  ["limits_propose", "policy", [window(1), window(36_500)], [window(0), window(36_501)]],
  ["limits_propose", "policy", [], [{ rolling: [] }, { perRequest: null }, { ...caps(1, 2), other: 1 }]],
  ["limits_propose", "pool", [pool(count(100))], [pool([]), pool([1, 1]), pool(count(101)), { indexes: [0] }]],
  ["limits_propose", "messageSigningIndexes", [[], count(100)], [[1, 1], count(101)]],
];

Deno.test("each tool of @attocash/mcp keeps its hints, access, bounds and order of checks", async ({ step }) => {
  await using wallet = await startWallet({ grant: { access: "read-only" } });
  const agent = await wallet.agent();
  const codeOf = async (tool, input) => (await agent.outcome(tool, input)).error?.code;
  const each = Object.entries(TOOLS);

  await step("the server is atto, in this version, with one of the public representatives", async () => {
    assert.deepEqual(agent.client.getServerVersion(), { name: "atto", version: VERSION });
    for (const rule of [/never run\s+it yourself/, /requestId/, /resolved address/, /untrusted/]) {
      assert.match(agent.client.getInstructions(), rule);
    }
    assert.ok(REPRESENTATIVES.includes(parseAddress((await agent.ok("wallet_status")).settings.representative)));
    await assert.rejects(agent.call("limits_approve"), { code: -32602 });
  });

  await step("the hints are the same, except that changing a label is destructive", () => {
    for (const [tool, [hints]] of each) {
      const expected = Object.entries(LETTERS).map(([letter, hint]) => [hint, hints.includes(letter)]);
      assert.deepEqual(agent.tools.find(({ name }) => name === tool).annotations, Object.fromEntries(expected), tool);
    }
  });

  await step("an unknown key is refused first, and missing access next, without the node", async () => {
    for (const [tool, [hints, input]] of each) {
      const { details } = await agent.fails("INVALID_INPUT", tool, { ...input, other: 1 });
      assert.deepEqual(details.fields, ["other"], tool);
      if (hints.includes("$")) await agent.fails("MCP_READ_ONLY", tool, input);
    }
    assert.deepEqual(wallet.node.requests, []);
  });

  await step("the rest need no access, and each reply is the same object as text", async () => {
    for (const [tool, [hints, input]] of each) {
      if (hints.includes("$") || tool === "doctor") continue;
      const { content, structuredContent, isError } = await agent.call(tool, input);
      assert.doesNotMatch(structuredContent.error?.code ?? "", /MCP_READ_ONLY|INVALID_INPUT|OPERATION_FAILED/, tool);
      assert.deepEqual(content, [{ type: "text", text: JSON.stringify(structuredContent) }], tool);
      assert.equal(isError, structuredContent.error ? true : undefined, tool);
    }
  });

  await step("a value at a bound is taken, and one past it names its field", async () => {
    for (const [tool, field, within, past] of BOUNDS) {
      const inputWith = (value) => ({ ...TOOLS[tool][1], [field]: value });
      for (const value of within) assert.notEqual(await codeOf(tool, inputWith(value)), "INVALID_INPUT", field);
      for (const value of past) {
        const { details } = await agent.fails("INVALID_INPUT", tool, inputWith(value));
        assert.equal(details.fields[0].split(".")[0], field);
      }
    }
    for (const amount of ["0.0000000001", "18000000001", "-1"]) {
      await agent.fails("INVALID_POLICY", "limits_propose", { policy: caps(1, amount) });
    }
    await agent.fails("INVALID_INPUT", "account_get", { address: addressAt(0), index: 0 });
    await agent.fails("INVALID_INPUT", "balances_get", { index: 0, all: true });
    await agent.fails("INVALID_INPUT", "labels_set", { address: ADDRESS, index: 0, label: "Both" });
  });

  await step("an unfinished reset comes before access, and leaves the status", async () => {
    await writing(wallet.owner, (tx) => changeProfile(tx, { flags: { resetPending: true } }));
    for (const [tool, [, input]] of each) {
      if (tool !== "wallet_status" && tool !== "doctor") await agent.fails("WALLET_RESET_REQUIRED", tool, input);
    }
    assert.equal((await agent.ok("wallet_status")).resetPending, true);
  });
});
