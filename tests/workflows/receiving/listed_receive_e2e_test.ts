import assert from "node:assert/strict";
import { balanceAt, claimElsewhere } from "../../support/invoices.ts";
import { atto, keyAt, startWallet, stranger } from "../../support/wallet.ts";

Deno.test("a payment that was just listed is received without a second look, unless that listing is wrong", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const { ledger, requests } = wallet.node;
  const agent = await wallet.agent();
  const streams = () => requests.filter((line) => line.includes("receivables")).length;
  const listed = async (amount) => {
    const hash = await ledger.faucet(keyAt(0), atto(amount));
    assert.deepEqual((await agent.ok("receivables_list", { limit: 1 })).items.map((item) => item.hash), [hash]);
    return hash;
  };

  const hash = await listed(1);
  await agent.ok("address_derive", { index: 1 });
  await agent.fails("RECEIVABLE_LOOKUP_TIMEOUT", "receive", { index: 1, hash });
  const before = streams();
  const received = await agent.ok("receive", { hash: hash.toLowerCase() });
  assert.deepEqual([received.amount.atto, streams()], ["1", before]);
  assert.deepEqual(await agent.ok("receive", { hash }), received);

  const taken = await listed(2);
  await claimElsewhere(wallet, 0);
  await agent.fails("RECEIVABLE_LOOKUP_TIMEOUT", "receive", { hash: taken });
  await agent.ok("send", { destination: stranger(), amount: "4", requestId: "after" });
  assert.equal(await balanceAt(wallet, 0), atto(9));
});
