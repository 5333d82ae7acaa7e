import assert from "node:assert/strict";
import { toAddress } from "../../lib/protocol/address.ts";
import { withPaging } from "../../lib/tools/paging.ts";

const range = (count) => Array.from({ length: count }, (_, at) => at);
const addressOf = (number) => toAddress(number.toString(16).toUpperCase().padStart(64, "0"));

/** Calls a tool that always has this outcome, checking the size of each reply. */
function answering(outcome) {
  const seen = { runs: 0 };
  const runtime = withPaging({ call: () => (seen.runs++, Promise.resolve(outcome)) });
  const call = async (name, input = {}) => {
    const reply = await runtime.call(name, input, {});
    assert.ok(new TextEncoder().encode(JSON.stringify(reply)).length <= 12_000);
    return reply;
  };
  return { call, seen };
}

Deno.test("a result that fits is passed on as it is", async () => {
  const outcome = { result: { addresses: range(50).map(addressOf) } };
  assert.equal(await answering(outcome).call("address_list"), outcome);
});

Deno.test("a bare list is paged with its cursor beside it, and the tool runs once", async () => {
  const watches = range(32).map((id) => ({ id, filter: { addresses: range(id === 5 ? 300 : 10).map(addressOf) } }));
  const { call, seen } = answering({ result: watches });
  const replies = [await call("watch_list")];
  while (replies.at(-1).nextCursor) replies.push(await call("watch_list", { cursor: replies.at(-1).nextCursor }));
  assert.deepEqual([replies.flatMap(({ result }) => result.map(({ id }) => id)), seen.runs], [range(32), 1]);
  const { truncated } = replies.find(({ result }) => result[0].id === 5);
  assert.deepEqual(truncated, { result: { offset: 5, total: 32 }, "0.filter.addresses": { offset: 0, total: 300 } });
});

Deno.test("a stranger's long directory text is shortened, and what the payment did is not", async () => {
  const destination = addressOf(1);
  const global = range(20).map(() => ({ label: "Shop", description: "😀".repeat(2048) }));
  const paid = { status: "published", hash: "A".repeat(64), destination, reason: "r".repeat(500) };
  const { result } = await answering({ result: { ...paid, addressLabels: { [destination]: { global } } } }).call(
    "send",
  );
  const { addressLabels, truncated, ...rest } = result;
  assert.deepEqual(rest, paid);
  assert.deepEqual(truncated[`addressLabels.${destination}.global`], { offset: 0, total: 20 });
  assert.equal(addressLabels[destination].global[0].label, "Shop");
});

Deno.test("an error with long details keeps its code and message", async () => {
  const failure = { code: "PUBLICATION_UNCERTAIN", message: "Repeat the call." };
  const details = { steps: range(200).map((id) => ({ id, hash: "A".repeat(64) })) };
  const { error, truncated } = await answering({ error: { ...failure, details } }).call("send");
  assert.deepEqual([error.code, error.message, truncated["details.steps"].total], [failure.code, failure.message, 200]);
});

Deno.test("the cursor of a result that has been dropped is refused", async () => {
  const { call } = answering({ result: { addresses: range(400).map(addressOf) } });
  const cursors = [];
  for (const _ of range(17)) cursors.push((await call("address_list")).result.nextCursor);
  assert.equal((await call("address_list", { cursor: cursors[0] })).error.code, "INVALID_CURSOR");
  assert.ok((await call("address_list", { cursor: cursors[1] })).result.addresses.length > 0);
});
