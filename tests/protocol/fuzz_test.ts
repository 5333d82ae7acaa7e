import * as fc from "fast-check";
import assert from "node:assert/strict";
import { parseAddress, toAddress } from "../../lib/protocol/address.ts";
import { MAX_RAW, parseAmount } from "../../lib/protocol/amount.ts";
import { readBlock } from "../../lib/protocol/block.ts";
import { AttoError } from "../../lib/core/errors.ts";
import { parseExactJson, stringifyExactJson } from "../../lib/protocol/exact_json.ts";
import { parsePhrase } from "../../lib/protocol/phrase.ts";
import { readAccount, readEntry, readReceivable } from "../../lib/protocol/records.ts";
import { brokenRule, readTransaction, transactionJson } from "../../lib/protocol/transaction.ts";
import addresses from "../vectors/addresses.json" with { type: "json" };
import amounts from "../vectors/amounts.json" with { type: "json" };
import blocks from "../vectors/blocks.json" with { type: "json" };
import keys from "../vectors/keys.json" with { type: "json" };

const SEED = 20240102;
const READERS = [readBlock, readTransaction, readAccount, readEntry, readReceivable];
const NODE_REPLIES = blocks.chain.flatMap((step) =>
  Object.keys(step).filter((k) => /Json$/.test(k)).map((k) => step[k])
);
const FRAGMENTS = [...'09aF.,-+e"\\{}[]: \n\0\ufeff\u212a\ud800', "", "null", "1e999", "9".repeat(25), "__proto__"];

/** Noise, or more often a real sample with a few small edits, which reaches the later checks. */
function textLike(samples) {
  const edit = fc.tuple(fc.noBias(fc.nat(10_000)), fc.nat(2), fc.constantFrom(...FRAGMENTS));
  const edited = fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, [position, removed, added]) => {
      const at = position % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + removed);
    }, sample)
  );
  return fc.oneof({ arbitrary: edited, weight: 4 }, { arbitrary: fc.string({ unit: "binary" }), weight: 1 });
}

/** Every input is either refused with the expected kind of error or gives a sound result, and both happen. */
function fuzz(inputs, parse, checkResult, refusal = AttoError) {
  const outcomes = new Set();
  const property = fc.property(inputs, (input) => {
    let result;
    try {
      result = parse(input);
    } catch (error) {
      if (!(error instanceof refusal)) throw error;
      return void outcomes.add("refused");
    }
    outcomes.add("accepted");
    checkResult(result, input);
  });
  fc.assert(property, { seed: SEED, numRuns: 2000 });
  assert.equal(outcomes.size, 2, "Both outcomes must come up");
}

/** A real reply with one field, at either depth, replaced by anything at all. */
function replyLike(samples) {
  const value = fc.oneof(fc.anything({ withBigInt: true, maxDepth: 2 }), fc.bigInt(-1n, 2n ** 65n));
  return fc.tuple(fc.constantFrom(...samples), fc.noBias(fc.nat(1000)), value).map(([json, pick, value]) => {
    const reply = parseExactJson(json);
    const fields = [reply, reply.block ?? {}].flatMap((owner) => Object.keys(owner).map((name) => [owner, name]));
    const [owner, name] = fields[pick % fields.length];
    owner[name] = value;
    return reply;
  });
}

Deno.test("any text is an address that it spells, or a clear refusal", () => {
  fuzz(textLike(addresses.parse.map(({ input }) => input)), parseAddress, (publicKey, text) => {
    assert.ok(text.toLowerCase().includes(toAddress(publicKey).slice(7, -1)));
  });
});

Deno.test("any text is an amount within the supply, or a clear refusal", () => {
  for (const [unit, scale] of [["ATTO", 1e9], ["RAW", 1]]) {
    fuzz(textLike(amounts.parse.map(({ input }) => input)), (text) => parseAmount(text, unit), (raw, text) => {
      assert.ok(raw >= 0n && raw <= MAX_RAW);
      assert.ok(Math.abs(Number(raw) - Number(text) * scale) <= Number(raw) * 1e-12);
    });
  }
});

Deno.test("a mangled phrase is the phrase it came from, or a clear refusal", () => {
  const { mnemonic } = keys.mnemonics[0];
  fuzz(textLike([mnemonic]), parsePhrase, (phrase) => assert.equal(phrase, mnemonic));
});

Deno.test("any text is JSON as JSON.parse sees it, or a SyntaxError", () => {
  const rounded = (value) => JSON.stringify(value, (_key, item) => typeof item === "bigint" ? Number(item) : item);
  const check = (value, text) => assert.equal(rounded(value), rounded(JSON.parse(text)));
  fuzz(textLike(NODE_REPLIES), parseExactJson, check, SyntaxError);
});

Deno.test("JSON that is nested too deeply is a SyntaxError too", () => {
  assert.throws(() => parseExactJson("[".repeat(100_000) + "9".repeat(19) + "]".repeat(100_000)), SyntaxError);
});

Deno.test("any value is a record that survives being written and read, or a clear refusal", () => {
  const replies = fc.oneof(replyLike(NODE_REPLIES), fc.anything({ withBigInt: true }));
  fuzz(fc.tuple(fc.constantFrom(...READERS), replies), ([read, reply]) => read(reply), (record, [read]) => {
    assert.deepEqual(read(parseExactJson(stringifyExactJson(record))), record);
  });
});

Deno.test("a transaction that was altered and still reads is never valid", () => {
  const samples = blocks.chain.map((step) => step.transactionJson);
  fuzz(replyLike(samples), readTransaction, (transaction) => {
    if (samples.includes(transactionJson(transaction))) return;
    assert.notEqual(brokenRule(transaction, Date.UTC(2030, 0)), null);
  });
});

Deno.test("megabytes of text are refused like any other", () => {
  for (const parse of [parseAddress, parsePhrase, (text) => parseAmount(text, "ATTO")]) {
    for (const unit of ["1", "0", "a", "a ", " "]) assert.throws(() => parse(unit.repeat(1_000_000)), AttoError);
  }
});
