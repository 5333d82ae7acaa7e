import assert from "node:assert/strict";
import { inspectProfile } from "../../../lib/vault/profile/inspect.ts";
import { runPiped } from "../../support/terminal.ts";
import { startWallet } from "../../support/wallet.ts";

Deno.test("a server trusts a passed integrity check for a while, and the terminal always checks", async () => {
  await using wallet = await startWallet();
  using undo = new DisposableStack();
  let now = 0;
  performance.now = () => ++now;
  undo.defer(() => delete performance.now);
  const isIntact = async () => (await inspectProfile(wallet.directory)).profile.intact;
  assert.equal(await isIntact(), true);

  await wallet.vault.database.write((sql) =>
    sql.script(`CREATE TABLE damaged (n); INSERT INTO damaged VALUES (NULL); PRAGMA writable_schema = ON;
      UPDATE sqlite_schema SET sql = 'CREATE TABLE damaged (n NOT NULL)' WHERE name = 'damaged';`)
  );
  assert.equal(await isIntact(), true);
  const { checks } = (await runPiped(wallet.server("doctor", "--json"))).json.result;
  assert.equal(checks.find(({ id }) => id === "profile.integrity").code, "DATABASE_DAMAGED");
  now += 1e6;
  assert.equal(await isIntact(), false);
});
