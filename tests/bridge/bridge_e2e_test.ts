import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { issueToken } from "../../lib/vault/owner_api.ts";
import { ERAS } from "../mcp/clients.ts";
import { paidTo, payment } from "../support/owner.ts";
import { startService, tokenFor } from "../support/service.ts";
import { runPiped } from "../support/terminal.ts";
import { atto, eventually, program, startAgent, startWallet, temporaryHome } from "../support/wallet.ts";

const bridge = ({ env }, more, ...args) => ({ ...program("bridge", ...args), env: { ...env, ...more } });

/** Stands between the bridge and the service. `onCall` answers each tool call, and is given the service's reply. */
function startRelay(target) {
  const relay = { calls: 0, onCall: null };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (request.method === "GET") return new Response(null, { status: 405 });
    const headers = [...request.headers].filter(([name]) => name !== "host");
    const body = await request.text();
    const reply = await fetch(target, { method: request.method, headers, body });
    if (!body.includes('"tools/call"')) return reply;
    relay.calls++;
    return relay.onCall ? reply.text().then(relay.onCall) : reply;
  });
  return Object.assign(relay, {
    url: `http://127.0.0.1:${server.addr.port}`,
    [Symbol.asyncDispose]: () => server.shutdown(),
  });
}

for (const era of ERAS) {
  Deno.test(`a ${era} client pays through the bridge, which outlives a restart and a new token`, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await using service = await startService(wallet);
    using elsewhere = temporaryHome();
    const file = join(elsewhere.home, "token");
    Deno.writeTextFileSync(file, `\uFEFF${await tokenFor(wallet, "research")}\r\n`);
    await using agent = await startAgent(bridge(elsewhere, { ATTO_TOKEN_FILE: file }, service.url), { era });
    const send = payment("a");
    const { hash } = await agent.ok("send", send);
    await assert.rejects(agent.client.request({ method: "prompts/get", params: { name: "none" } }));

    const token = await issueToken(wallet.owner, "research");
    await agent.fails("AGENT_NOT_FOUND", "wallet_status");
    Deno.writeTextFileSync(file, token);
    await agent.ok("wallet_status");

    await service.stop();
    assert.match((await agent.fails("SERVER_UNAVAILABLE", "send", send)).message, /same requestId/);
    await using _again = await startService(wallet, { listen: new URL(service.url).host });
    assert.equal((await agent.ok("send", send)).hash, hash);
    assert.deepEqual(await paidTo(wallet, send.destination), [atto(1)]);
    assert.deepEqual(readdirSync(elsewhere.home), ["token"]);
  });

  Deno.test(`a ${era} call whose answer is lost fails, and is not sent again`, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await using service = await startService(wallet);
    await using relay = startRelay(service.url);
    await using agent = await startAgent(bridge(wallet, { ATTO_TOKEN: await tokenFor(wallet, "a") }, relay.url), {
      era,
    });
    const losses = [
      () => new Response("", { headers: { "content-type": "text/event-stream" } }),
      () => new Response('{"jsonrpc":', { headers: { "content-type": "application/json" } }),
      () => new Response("Bad gateway", { status: 502 }),
    ];
    for (const [position, loss] of losses.entries()) {
      relay.onCall = loss;
      const send = payment(`lost-${position}`);
      assert.match((await agent.fails("SERVER_UNAVAILABLE", "send", send)).message, /may have taken effect/);
      assert.deepEqual([relay.calls, await paidTo(wallet, send.destination)], [position + 1, [atto(1)]]);
    }
  });

  Deno.test(`a ${era} client's confirmation and cancellation cross the bridge`, async () => {
    const grant = { askAbove: { amount: "1", unit: "ATTO" }, confirmInClient: true };
    await using wallet = await startWallet({ funds: { 0: 10 }, grant });
    await using service = await startService(wallet);
    const token = await issueToken(wallet.owner, "default");
    const onForm = ({ requestedSchema }) => ({
      action: "accept",
      content: { confirmation: /^Type (.*) to confirm/.exec(requestedSchema.properties.confirmation.title)[1] },
    });
    await using agent = await startAgent(bridge(wallet, { ATTO_TOKEN: token }, service.url), { era, onForm });
    assert.ok((await agent.ok("send", payment("asked", 2))).hash);

    const [cancel, asked] = [new AbortController(), []];
    wallet.node.intercept = (request, pass) => {
      if (!request.url.includes("/transactions/ABAB")) return pass();
      asked.push(Date.now());
      return new Promise((resolve) => request.signal.onabort = () => (asked.push(Date.now()), resolve(new Response())));
    };
    const waiting = agent.outcome("transaction_get", { hash: "AB".repeat(32) }, { signal: cancel.signal });
    await eventually(() => asked.length === 1);
    cancel.abort();
    await assert.rejects(waiting);
    await eventually(() => asked.length === 2);
    assert.ok(asked[1] - asked[0] < 9000, "The lookup ran until its own time limit");
  });
}

Deno.test("the bridge refuses an unsafe URL or a missing token before it connects, and repeats neither", async () => {
  using home = temporaryHome();
  const [token, local] = [{ ATTO_TOKEN: "atto_secret" }, "http://127.0.0.1:9/mcp"];
  for (
    const [pattern, env, ...args] of [
      [/--allow-http/, token, "http://wallet.test/mcp"],
      [/--allow-http/, token, "http://127.0.0.1.wallet.test/mcp"],
      [/no login, query/, token, `${local}?token=atto_secret`],
      [/starts with https/, token, "atto_secret"],
      [/ATTO_TOKEN/, {}, local],
      [/not in both/, { ...token, ATTO_TOKEN_FILE: "file" }, local],
      [/readable file/, { ATTO_TOKEN_FILE: "atto_secret" }, local],
      [/only the token/, { ATTO_TOKEN: '{"token":"atto_secret"}' }, local],
      [/takes none/, token, local, "--playground"],
    ]
  ) {
    const { code, stdout, stderr } = await runPiped(bridge(home, env, ...args));
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, pattern);
    assert.doesNotMatch(stderr, /atto_secret/);
  }
  assert.equal((await runPiped(bridge(home, token, "http://wallet.test", "--allow-http"))).code, 0);
});
