import assert from "node:assert/strict";
import { openWallet } from "../../mod.ts";
import { paidTo, payment } from "../support/owner.ts";
import { startService, tokenFor } from "../support/service.ts";
import { atto, caps, startWallet } from "../support/wallet.ts";

Deno.test("the library pays through a service as the token's agent, and goes on after a restart", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await using service = await startService(wallet);
  const [{ url }, token] = [service, await tokenFor(wallet, "research", { policy: caps(2, 5) })];
  await assert.rejects(openWallet({ url, token: "wrong" }), { name: "AttoError", code: "AGENT_NOT_FOUND" });
  await using remote = await openWallet({ url, token });
  assert.match(remote.instructions, /requestId/);
  const send = payment("a");
  const { hash } = await remote.call("send", send);
  await assert.rejects(remote.call("send", payment("b", 3)), { code: "SPENDING_LIMIT" });

  await service.stop();
  await assert.rejects(remote.call("send", send), { code: "SERVER_UNAVAILABLE" });
  await assert.rejects(openWallet({ url, token }), { code: "SERVER_UNAVAILABLE" });
  await using _again = await startService(wallet, { listen: new URL(url).host });
  assert.equal((await remote.call("send", send)).hash, hash);
  assert.deepEqual(await paidTo(wallet, send.destination), [atto(1)]);
});

Deno.test("options that a service cannot honour are refused", async () => {
  const [url, token] = ["http://127.0.0.1:9", "token"];
  const mistakes = [{ url, token, budget: "a" }, { url }, { url: undefined, token }, { token }, {
    url: "http://a.test",
    token,
  }];
  for (const options of mistakes) await assert.rejects(openWallet(options), { code: "INVALID_INPUT" });
});
