import assert from "node:assert/strict";
import { join } from "node:path";
import { ensurePlayWallet } from "../../lib/vault/profile/playground.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { AttoError, openWallet } from "../../mod.ts";
import { stranger, temporaryHome } from "../support/wallet.ts";

Deno.test("the library calls tools, with an agent's rights and limits", async () => {
  using home = temporaryHome();
  const dataDir = join(home.home, "play");
  {
    await using vault = await openVault(dataDir);
    await ensurePlayWallet(vault);
  }
  await using wallet = await openWallet({ dataDir, client: "my-program" });
  const payment = { destination: stranger(), amount: "2", requestId: "a" };
  assert.equal((await wallet.call("send", payment)).status, "published");
  assert.equal((await wallet.call("balances_get")).total.atto, "998");
  await assert.rejects(
    wallet.call("send", { ...payment, amount: "11", requestId: "b" }),
    (error) => error instanceof AttoError && error.code === "SPENDING_LIMIT",
  );
  const { items: [receipt] } = await wallet.call("audit_list", { limit: 1 });
  assert.deepEqual([receipt.kind, receipt.client], ["refused", "my-program"]);
});
