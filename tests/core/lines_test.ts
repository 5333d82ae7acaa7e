import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EDGE_BYTES, splitLines } from "../../lib/core/lines.ts";

const MAX_BYTES = 4096;
const RUNS = { seed: 1869902945, numRuns: 1000 };
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const encode = (text) => new TextEncoder().encode(text);

function split(bytes, chunkSizes, onOverflow?) {
  const chunks = [new Uint8Array()];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
    chunks.push(bytes.subarray(at, at + chunkSizes[chunks.length % chunkSizes.length]));
  }
  return Array.fromAsync(splitLines(ReadableStream.from(chunks), MAX_BYTES, onOverflow));
}

Deno.test("lines come back whole wherever chunks split them, inside characters too", async () => {
  const texts = fc.array(fc.string({ unit: "binary" }).map((text) => JSON.stringify({ text })));
  const property = fc.asyncProperty(texts, sizes, async (texts, sizes) => {
    const lines = await split(encode(texts.map((text) => `${text}\n`).join("")), sizes);
    assert.deepEqual(lines, texts.map((text) => ({ text })));
  });
  await fc.assert(property, RUNS);
});

Deno.test("arbitrary bytes give what splitting the whole text gives, with an unterminated end marked", async () => {
  const bytes = fc.array(fc.oneof(fc.constant(10), fc.nat(255)), { maxLength: 200, size: "max" });
  const property = fc.asyncProperty(bytes.map((list) => Uint8Array.from(list)), sizes, async (bytes, sizes) => {
    const lines = new TextDecoder().decode(bytes).split("\n").map((text) => ({ text }));
    const last = lines.pop();
    assert.deepEqual(await split(bytes, sizes), last.text ? [...lines, { ...last, unterminated: true }] : lines);
  });
  await fc.assert(property, RUNS);
});

Deno.test("the limit is on one line, however it is chunked, and of a longer one the ends are kept", async () => {
  const text = "x".repeat(MAX_BYTES);
  const [head, tail] = ["a".repeat(EDGE_BYTES), "z".repeat(EDGE_BYTES)];
  for (const size of [7, MAX_BYTES, 4 * MAX_BYTES]) {
    const lines = await split(encode(`${text}\n${head}${text}${tail}\n${text}\n`), [size]);
    assert.deepEqual(lines, [{ text }, { head, tail }, { text }]);
    await assert.rejects(split(encode(`${text}x`), [size], () => assert.fail("overflow")), /overflow/);
  }
});
