import assert from "node:assert/strict";
import { atto, eventually, keyAt, startWallet, stranger } from "../support/wallet.ts";

// DEV's work takes some 43 million hashes, so it is found by the work threads and only after the server has failed.
Deno.test("with the work server down, a payment is received and sent on this machine's own work", async () => {
  await using wallet = await startWallet({ node: { network: "DEV" } });
  wallet.node.intercept = (request, pass) =>
    request.url.endsWith("/works") ? new Response(null, { status: 503 }) : pass();
  const agent = await wallet.agent();
  const patiently = (tool, input) =>
    eventually(async () => {
      const { result, error } = await agent.outcome(tool, input);
      assert.equal(error?.code ?? "WORK_TIMEOUT", "WORK_TIMEOUT");
      return result;
    }, 300_000);
  await patiently("receive", { hash: await wallet.node.ledger.faucet(keyAt(0), atto(3)) });
  await patiently("send", { destination: stranger(), amount: "1", requestId: "a" });
  assert.equal((await wallet.node.ledger.account(keyAt(0))).balance, atto(2));
  assert.ok(wallet.node.requests.includes("POST /works"));
});
