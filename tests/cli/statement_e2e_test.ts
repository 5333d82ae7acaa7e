import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import Papa from "papaparse";
import { fromTextCell, textCell } from "../../lib/presenters/csv.ts";
import { parseAddress, toAddress } from "../../lib/protocol/address.ts";
import { sum } from "../../lib/protocol/amount.ts";
import { pathOf, PAYER, serveChains, START_MS } from "../support/long_chains.ts";
import { changeElsewhere } from "../support/other_wallet.ts";
import { runPiped } from "../support/terminal.ts";
import { addressAt, atto, eventually, keyAt, startWallet, stranger } from "../support/wallet.ts";

const rowsOf = (text, delimiter = ",") => Papa.parse(text, { header: true, skipEmptyLines: true, delimiter }).data;
const signedRaw = ({ amount_atto: amount }) => amount.startsWith("-") ? -atto(amount.slice(1)) : atto(amount);

Deno.test("a statement names every movement of every account, and sums to the chain's balances", async () => {
  const grant = { pool: { indexes: [0, 1], consolidate: true } };
  await using wallet = await startWallet({
    funds: { 0: "123456789.123456789", 1: 5 },
    grant,
    settings: { autoReceive: true },
  });
  const { ledger } = wallet.node;
  await changeElsewhere(ledger, 0, stranger());
  const agent = await wallet.agent();
  const payee = stranger();
  await agent.ok("labels_set", { address: payee, label: 'Zoë "Café", Ltd' });
  const payment = { destination: payee, amount: "123456790", requestId: "000123", reason: "=1+1;@SUM(A1)\n\u202eok" };
  const { hash, transaction } = await agent.ok("send", payment);
  const { invoice } = await agent.ok("invoice_create", { id: "inv-1", amount: "2", memo: "+44 logo" });
  await ledger.faucet(parseAddress(invoice.address), atto(2));
  await eventually(async () => (await ledger.account(keyAt(0))).balance === atto(2));

  const path = join(wallet.home, "statement.csv");
  const written = await runPiped(wallet.server("export", "--to", path));
  assert.match(written.stdout, /Wrote 8 movements[^]*Out +123456790 ATTO[^]*Closing balance +6\.123456789 ATTO/);
  const bytes = Deno.readFileSync(path);
  assert.deepEqual([...bytes.subarray(0, 3)], [0xef, 0xbb, 0xbf]);
  const rows = rowsOf(new TextDecoder().decode(bytes));
  assert.deepEqual(rows.map((row) => [row.amount_atto, row.own_transfer, row.request_id, row.invoice_id]), [
    ["123456789.123456789", "no", "", ""],
    ["5", "no", "", ""],
    ["-0.876543211", "yes", "'000123", ""],
    ["0.876543211", "yes", "'000123", ""],
    ["-123456790", "no", "'000123", ""],
    ["2", "no", "", "inv-1"],
    ["-2", "yes", "", "inv-1"],
    ["2", "yes", "", "inv-1"],
  ]);
  assert.equal(sum(rows.map(signedRaw)), atto(2) + (await ledger.account(keyAt(1))).balance);
  const { counterparty_name: name, reason, amount_raw: raw } = rows[4];
  assert.deepEqual([name, reason, raw], [
    'Zoë "Café", Ltd',
    "'=1+1;'@SUM(A1)\\u{a}\\u{202e}ok",
    "123456790000000000 RAW",
  ]);
  assert.deepEqual([rows[4].hash, rows[5].memo, rows[5].account], [hash, "'+44 logo", invoice.address]);

  const instant = new Date(transaction.block.timestamp).toISOString();
  const period = ["--since", instant, "--until", instant];
  const printed = await runPiped(wallet.server("export", "--json", ...period));
  assert.doesNotMatch(printed.stdout, /\u202e|\n./);
  const { totals, movements } = printed.json.result;
  assert.deepEqual(Object.values(totals).map(({ atto }) => atto), [
    "123456794.123456789",
    "0",
    "123456790",
    "0",
    "0",
    "4.123456789",
  ]);
  assert.deepEqual(movements.map(({ date, requestId, reason }) => [date, requestId, reason]), [[
    instant,
    "000123",
    payment.reason,
  ]]);
  const european = rowsOf((await runPiped(wallet.server("export", "--decimal-comma", ...period))).stdout, ";");
  assert.deepEqual(european.map(({ type, amount_atto, account }) => [type, amount_atto, account]), [
    ["opening", "123456790", addressAt(0)],
    ["opening", "4,123456789", addressAt(1)],
    ["out", "-123456790", addressAt(0)],
  ]);

  for (
    const [cause, ...args] of [[/exists/, "--to", path], [/csv or json/, "--format", "xlsx"], [
      /real date/,
      "--since",
      "1/2/27",
    ]]
  ) {
    const refused = await runPiped(wallet.server("export", ...args));
    assert.deepEqual([refused.code, refused.stdout], [1, ""]);
    assert.match(refused.stderr, cause);
  }
  assert.deepEqual(Deno.readFileSync(path), bytes);
});

Deno.test("a long history is merged by time, and one that does not add up writes nothing", async () => {
  await using wallet = await startWallet({ grant: { pool: { indexes: [0, 1], consolidate: false } } });
  const timeOf = (height) => START_MS + height * 2000;
  const chains = new Map([[keyAt(0), { height: 1800 }], [keyAt(1), { height: 700, timeOf }]]);
  wallet.node.intercept = serveChains(chains);
  const { count, totals, movements } = (await runPiped(wallet.server("export", "--format", "json"))).json;
  assert.deepEqual([count, totals.closing.raw, new Set(movements.map(({ hash }) => hash)).size], [2500, "2500", 2500]);
  assert.deepEqual(movements.map(({ date }) => date), movements.map(({ date }) => date).sort());

  const path = join(wallet.home, "statement.json");
  const faults = [
    ["STATEMENT_MISMATCH", (entry) => [entry.height === 9 ? { ...entry, previousBalance: 7 } : entry]],
    ["HISTORY_GAP", (entry) => entry.height === 9 ? [] : [entry]],
  ];
  for (const [code, alter] of faults) {
    wallet.node.intercept = serveChains(chains, { alter });
    const failed = await runPiped(wallet.server("export", ...code === "HISTORY_GAP" ? ["--to", path] : []));
    assert.deepEqual([failed.code, failed.stdout, existsSync(path)], [1, "", false]);
    assert.match(failed.stderr, new RegExp(code));
  }
});

Deno.test("a statement stops at the heads that it began with, and marks names from the public directory", async () => {
  await using wallet = await startWallet({ node: { network: "LIVE" }, settings: { work: "remote" } });
  const chain = { height: 2 };
  const chains = serveChains(new Map([[keyAt(0), chain]]), { network: "LIVE" });
  const about = { entity: "a", label: "=Shop", addedAt: "", description: "" };
  const entities = [{ ...about, organization: "", website: "", tags: [] }];
  const directory = { entities, addresses: [{ ...about, address: toAddress(PAYER) }], voters: [] };
  wallet.node.intercept = (request, pass) =>
    pathOf(request) === "/projections/addresses"
      ? Response.json(directory)
      : chains(request, pass).finally(() => chain.height++);
  const rows = rowsOf((await runPiped(wallet.server("export"))).stdout);
  assert.deepEqual(rows.map(({ height, counterparty_name: name }) => `${height} ${name}`), [
    "1 '=Shop (directory)",
    "2 '=Shop (directory)",
  ]);
});

Deno.test("text that a spreadsheet would run or convert gets an apostrophe, which reading takes away again", () => {
  for (const text of ["=A1", " +1x", "-x", "@a", "＝A1", "007", "1e5", "12345678901234567890", "3/4", "MAR1", "true"]) {
    assert.equal(textCell(text), `'${text}`);
  }
  for (const text of ["7-Eleven", "'t Hoekje", "a=b", "Smith, John", "1f0c2a9e-57b1"]) {
    assert.equal(textCell(text), text);
  }
  const awkward = fc.string({ unit: fc.constantFrom(..."'\";,=-@ 1ea", "true") });
  fc.assert(
    fc.property(awkward, (text) => {
      assert.doesNotMatch(textCell(text), /(^|[;,])[\s"]*[=@-]/);
      assert.equal(fromTextCell(textCell(text)), text);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});
