import assert from "node:assert/strict";
import * as fc from "fast-check";
import { MAX_FRAME_BYTES, readFrames, toFrame } from "../../lib/runtime/frames.ts";

const read = (chunks) => Array.fromAsync(readFrames(ReadableStream.from(chunks)));
const frameOf = (text) =>
  new Uint8Array([...new Uint8Array(Uint32Array.of(text.length).buffer), ...new TextEncoder().encode(text)]);

Deno.test("messages arrive as they were sent, however the pipe cuts them", async () => {
  const special = [undefined, NaN, -Infinity, 2n ** 64n, "\ud800", Uint8Array.of(0, 255), ["bigint", "1"]];
  const values = [fc.constantFrom(...special), fc.string({ unit: "binary" }), fc.integer(), fc.bigInt(), fc.boolean()];
  const message = fc.anything({ values, withMap: true, withSet: true, maxDepth: 3 });
  await fc.assert(fc.asyncProperty(fc.array(message), fc.integer({ min: 1, max: 500 }), async (messages, size) => {
    const bytes = await new Blob(messages.map(toFrame)).bytes();
    const chunks = Array.from(
      { length: bytes.length / size + 1 },
      (_, at) => bytes.subarray(at * size, (at + 1) * size),
    );
    assert.deepEqual(await read(chunks), structuredClone(messages));
  }));
});

Deno.test("a key named __proto__ stays a key", async () => {
  const [copy] = await read([toFrame(JSON.parse('{"__proto__": {"actor": "owner"}}'))]);
  assert.deepEqual([Object.keys(copy), copy.actor], [["__proto__"], undefined]);
});

Deno.test("a frame that is malformed or too long is refused", async () => {
  for (const text of ["{", "[]", '["array",1]', '["bytes",{"length":1e9}]', `["bigint","${"9".repeat(1001)}"]`]) {
    await assert.rejects(read([frameOf(text)]), text);
  }
  await assert.rejects(read([new Uint8Array(Uint32Array.of(MAX_FRAME_BYTES).buffer)]), RangeError);
});
