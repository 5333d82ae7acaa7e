import assert from "node:assert/strict";
import { paidTo } from "../../support/chaos.ts";
import { runInTerminal, skipTerminal } from "../../support/terminal.ts";
import { atto, caps, startWallet, stranger } from "../../support/wallet.ts";
import { isPublish } from "../../support/test_node.ts";

/** The node keeps the payment's block back until its rival has come too, and then votes on this type first. */
function stageRace({ node }, winner) {
  const [payment, rival, decided] = Array.from({ length: 3 }, () => Promise.withResolvers());
  node.intercept = async (request, pass) => {
    if (!isPublish(request)) return await pass();
    const body = await request.text();
    const { type } = JSON.parse(body).block;
    (type === "SEND" ? payment : rival).resolve();
    await (type === winner ? rival : decided).promise;
    return await pass(new Request(request.url, { method: "POST", headers: request.headers, body }))
      .finally(decided.resolve);
  };
  return payment.promise;
}

const ENDINGS = {
  SEND: { says: /Not cancelled/, exitCode: 1, status: "published", paid: [atto(4)], usedRaw: `${atto(4)}` },
  CHANGE: { says: /Cancelled: the rival block won/, exitCode: 0, status: "failed", paid: [], usedRaw: "0" },
};

for (const [winner, ending] of Object.entries(ENDINGS)) {
  Deno.test({
    name: `a cancel that races its own payment tells the truth when the ${winner} wins`,
    ignore: skipTerminal,
    async fn() {
      await using wallet = await startWallet({ funds: { 0: 10 }, grant: { policy: caps(5, 5) } });
      const agent = await wallet.agent();
      const order = { destination: stranger(), amount: "4", requestId: "raced" };
      const offered = stageRace(wallet, winner);
      const sending = agent.outcome("send", order);
      await offered;
      await agent.ok("wallet_freeze");

      await using terminal = await runInTerminal(wallet.server("journal", "cancel", "raced"));
      await terminal.answer(/Cancel this payment/, "yes");
      const { code, screen } = await terminal.ended();
      assert.match(screen, ending.says);
      assert.equal(code, ending.exitCode);

      for (const { result, error } of [await sending, await agent.outcome("send", order)]) {
        assert.equal(result?.status ?? error.code, winner === "SEND" ? "published" : "REQUEST_FAILED");
      }
      assert.equal((await agent.ok("journal_get", { requestId: "raced" })).record.status, ending.status);
      assert.deepEqual(await paidTo(wallet, order.destination), ending.paid);
      assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, ending.usedRaw);
    },
  });
}
