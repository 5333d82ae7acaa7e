import assert from "node:assert/strict";
import { startRaw } from "../support/raw_server.ts";
import { eventually, startWallet, stranger } from "../support/wallet.ts";

const MIB = 1024 * 1024;
/** Each thread's heap. Holding any one of the inputs below would end the process. */
const HEAP_CAP = "--max-old-space-size=96";
const MAX_PEAK_MIB = 400;

const endless = (type) => {
  const chunk = new TextEncoder().encode("1".repeat(MIB));
  return new Response(new ReadableStream({ pull: (stream) => stream.enqueue(chunk) }), {
    headers: { "content-type": type },
  });
};

Deno.test("under a memory cap, oversized input from a client or a node is refused and the server goes on", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  const server = await startRaw({ ...wallet.server(), env: { ...wallet.env, DENO_V8_FLAGS: HEAP_CAP } });
  const request = (id, name, input) =>
    `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${input}}}\n`;
  const codeOf = async (id, name, input = "{}") => {
    await server.writeText(request(id, name, input));
    const { error, result } = await server.reply(id);
    return error?.code ?? result.structuredContent.error?.code;
  };
  const sendWith = (metadata) => `{"destination":"${stranger()}","amount":"1","requestId":"a","metadata":${metadata}}`;

  await server.writeText('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":"');
  for (let sent = 0; sent < 500; sent++) await server.writeText("x".repeat(MIB));
  await server.writeText('"}\n');
  assert.equal((await server.reply(1)).error.code, -32600);
  assert.equal(await codeOf(2, "send", sendWith(`{"a":"${"x".repeat(MIB / 2)}"}`)), "INVALID_INPUT");
  assert.equal(await codeOf(3, "send", sendWith(`${'{"a":'.repeat(100_000)}1${"}".repeat(100_000)}`)), "INVALID_INPUT");

  wallet.node.intercept = (incoming) => endless(incoming.headers.get("accept"));
  assert.equal(await codeOf(4, "balances_get"), "INVALID_NODE_RESPONSE");
  assert.match(await codeOf(5, "receivables_list"), /^(INVALID_NODE_RESPONSE|NODE_STREAM_ERROR)$/);

  const held = Promise.withResolvers();
  wallet.node.intercept = (_incoming, pass) => held.promise.then(() => pass());
  const flood = Array.from({ length: 3000 }, (_, n) => request(100 + n, "account_get", "{}"));
  await server.writeText(flood.join(""));
  const answered = () => server.messages().filter(({ id }) => id >= 100);
  await eventually(() => answered().length >= flood.length - 256);
  held.resolve();
  await eventually(() => answered().length === flood.length);
  assert.ok(answered().filter(({ result }) => result?.structuredContent.result).length <= 256);

  assert.equal(await codeOf(6, "wallet_freeze"), undefined);
  if (Deno.build.os === "linux") {
    const peakKib = /VmHWM:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${server.child.pid}/status`))[1];
    assert.ok(peakKib / 1024 < MAX_PEAK_MIB, `The server's memory peaked at ${peakKib} KiB`);
  }
  await server.endInput();
  assert.equal((await server.ended()).code, 0);
});
