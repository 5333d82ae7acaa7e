import assert from "node:assert/strict";
import { MAX_MESSAGE_BYTES, MAX_REQUESTS_IN_FLIGHT } from "../../lib/mcp/limits.ts";
import { startRaw, toolCall } from "./raw_client.ts";

Deno.test("oversized, malformed and deeply nested messages are each answered, and serving goes on", async () => {
  await using server = startRaw();
  const refusal = async (text) => await server.ask(text).then(({ id, error }) => [id, error.code]);
  const filler = "x".repeat(8 * MAX_MESSAGE_BYTES);
  assert.deepEqual(await refusal(toolCall("big", "send", { filler })), ["big", -32600]);
  assert.deepEqual(await refusal(`{"method":"a","params":{"filler":"${filler}","id":7}}\n`), [undefined, -32600]);
  assert.deepEqual(await refusal("\r\nnot json\n"), [undefined, -32700]);
  assert.deepEqual(await refusal('{"id":4,"method":5}\n'), [4, -32600]);

  const payment = toolCall(5, "send", { destination: "a", requestId: "r", metadata: { deep: "HERE" } });
  const deep = await server.ask(payment.replace('"HERE"', "[".repeat(200_000) + "]".repeat(200_000)));
  assert.match(deep.result.structuredContent.error.message, /metadata must nest at most 5 levels/);
  const windowsLine = toolCall(6, "watch_list", {}).replace("\n", "\r\n");
  assert.deepEqual((await server.ask(windowsLine)).result.structuredContent, { result: [] });
});

Deno.test("requests past the limit in flight are refused, and a cancelled one frees its place", async () => {
  await using server = startRaw();
  for (let id = 1; id <= MAX_REQUESTS_IN_FLIGHT; id++) server.stdin.write(toolCall(id, "watch_stop", { id: "600000" }));
  assert.equal((await server.ask(toolCall("over", "watch_list", {}))).error.code, -32000);
  assert.equal((await server.ask(toolCall(1, "watch_list", {}))).error.code, -32600);
  server.stdin.write('{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}\n');
  assert.deepEqual((await server.ask(toolCall("next", "watch_list", {}))).result.structuredContent, { result: [] });
});

Deno.test("no progress follows a reply", async () => {
  await using server = startRaw();
  server.stdin.write(toolCall(1, "watch_stop", { id: "0" }, { _meta: { progressToken: 0 } }));
  const opening = [await server.next(), await server.next(), await server.next()];
  assert.deepEqual(opening.map(({ id, params }) => id ?? params.message), ["first", "second", 1]);
  assert.equal((await server.ask(toolCall(2, "watch_stop", { id: "20" }))).id, 2);
});

Deno.test("at the end of stdin a short call is still answered and a long one does not hold the server", async () => {
  await using server = startRaw();
  await server.ask(toolCall(0, "watch_list", {}));
  server.stdin.end(toolCall(1, "watch_stop", { id: "600000" }) + toolCall(2, "watch_stop", { id: "10" }));
  assert.equal((await server.next()).id, 2);
  assert.equal(await server.exited, 0);
});

Deno.test("close answers the call in flight and ends the service while stdin is open", async () => {
  await using server = startRaw();
  assert.equal((await server.ask(toolCall(1, "audit_verify", {}))).result.structuredContent.result.valid, true);
  assert.equal(await server.exited, 0);
});
