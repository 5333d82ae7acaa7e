import assert from "node:assert/strict";
import { changeProfile, writing } from "../../../lib/vault/context.ts";
import { findPayment } from "../../../lib/vault/owner_api.ts";
import { paidTo } from "../../support/chaos.ts";
import { sendElsewhere } from "../../support/other_wallet.ts";
import { converse, payment, YES } from "../../support/owner.ts";
import { startSeller } from "../../support/seller.ts";
import { runInTerminal, skipTerminal } from "../../support/terminal.ts";
import { atto, caps, eventually, keyAt, startWallet, stranger } from "../../support/wallet.ts";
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

const inTerminal = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });

/** Leaves a payment signed, and unknown to the node. */
async function abandon(wallet, order) {
  await using agent = await wallet.agent();
  wallet.node.intercept = (request, pass) => isPublish(request) ? new Response(null, { status: 400 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send", order);
  wallet.node.intercept = null;
}

for (const isCashed of [false, true]) {
  inTerminal(`the owner cancels a purchase whose block the seller has ${isCashed ? "used" : "kept"}`, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 }, grant: { policy: caps(5, 5) } });
    await using seller = startSeller(wallet.node, { price: atto(2), behaviour: "hold" });
    await wallet.allow({ sites: [seller.url] });
    const before = await wallet.node.ledger.account(keyAt(0));
    const order = { url: `${seller.url}/report`, maxAmount: "2", requestId: "a" };
    {
      await using agent = await wallet.agent();
      agent.outcome("paid_fetch", order).catch(() => {});
      await eventually(() => seller.payments.length > 0);
    }
    if (isCashed) await seller.cash();
    await using terminal = await runInTerminal(wallet.server("journal", "cancel", "a"));
    await terminal.answer(...YES);
    const { screen } = await terminal.ended();
    assert.match(screen, /For +⟦GET http:\S+\/report⟧/);
    assert.match(screen, isCashed ? /Not cancelled/ : /Cancelled: the rival block won/);

    await seller.cash().catch(() => {});
    const after = await wallet.node.ledger.account(keyAt(0));
    const paidRaw = isCashed ? atto(2) : 0n;
    assert.deepEqual([after.balance, after.representativePublicKey], [
      before.balance - paidRaw,
      before.representativePublicKey,
    ]);
    const agent = await wallet.agent();
    assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, `${paidRaw}`);
    if (!isCashed) {
      assert.equal((await agent.fails("REQUEST_FAILED", "paid_fetch", order)).details.failure, "cancelled");
    }
    await agent.ok("send", payment("b"));
  });
}

inTerminal("a cancel does not say that nothing was paid when another copy has made the payment", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const order = payment("a");
  await abandon(wallet, order);
  await sendElsewhere(wallet.node.ledger, 0, order.destination, atto(1));
  const screen = await converse(wallet.server("journal", "cancel", "a"), [YES]);
  assert.match(screen, /another copy of this wallet has paid/);
  assert.doesNotMatch(screen, /nothing was paid/i);
});

inTerminal("a payment that is signed for another network is not cancelled from this one", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await abandon(wallet, payment("a"));
  // An imported profile can be like this. The settings themselves refuse the change.
  await writing(wallet.owner, (tx) => changeProfile(tx, { settings: { ...tx.profile.settings, network: "BETA" } }));
  await converse(wallet.server("journal", "cancel", "a"), [YES], { fails: "NETWORK_MISMATCH" });
  assert.equal((await findPayment(wallet.owner, "a")).isUnfinished, true);
});
