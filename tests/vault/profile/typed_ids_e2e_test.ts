import assert from "node:assert/strict";
import { typedId } from "../../../lib/core/prefix.ts";
import { completeId } from "../../../lib/vault/owner_api.ts";
import { startWallet, stranger } from "../../support/wallet.ts";

Deno.test("a payment is found by its ID as a printed command spells it", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const agent = await wallet.agent();
  const ids = ["Miete für März 2027 und Garage", "a⟦b⟧", "as\\u{20}typed"];
  for (const requestId of ids) await agent.ok("send", { destination: stranger(), amount: "1", requestId });
  for (const id of ids) assert.equal(await completeId(wallet.owner, "payment", typedId(id)), id);
  const twin = typedId(ids[0]);
  await agent.ok("send", { destination: stranger(), amount: "1", requestId: twin });
  assert.equal(await completeId(wallet.owner, "payment", twin), twin);
  assert.equal(await completeId(wallet.owner, "payment", "\\u{ffffff}"), "\\u{ffffff}");
});
