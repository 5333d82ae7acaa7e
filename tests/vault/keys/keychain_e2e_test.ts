import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { skipKeyring, startKeyring } from "../../support/keyring.ts";
import { receiveElsewhere } from "../../support/other_wallet.ts";
import { converse, emptyHome, keyFilesIn, payment, profileIn, YES } from "../../support/owner.ts";
import { assertNoSecretsIn } from "../../support/secrets.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { startTestNode } from "../../support/test_node.ts";
import { atto, PHRASE, program, startAgent } from "../../support/wallet.ts";

const ignore = skipKeyring || skipTerminal;

async function entriesIn({ env }) {
  const args = ["search", "--all", "service", "atto-mcp"];
  const { stdout } = await new Deno.Command("secret-tool", { args, env, clearEnv: true }).output();
  return new TextDecoder().decode(stdout).match(/^secret = /gm)?.length ?? 0;
}

Deno.test(
  { name: "the keychain holds the key by default, which moves to a file and back, until a reset", ignore },
  async () => {
    await using keyring = await startKeyring();
    await using node = await startTestNode();
    const { DBUS_SESSION_BUS_ADDRESS } = keyring.env;
    using home = emptyHome({ DBUS_SESSION_BUS_ADDRESS, ATTO_PROJECTIONS_URL: node.url });
    const run = (words, ...rest) => converse(home.server(...words.split(" ")), ...rest);
    const copies = async () => [await entriesIn(keyring), keyFilesIn(home.directory).length];
    await run(`wallet configure --network LOCAL --node-url ${node.url} --worker-url ${node.url}`, [YES]);
    await run("wallet import", [[/0 of 24/, PHRASE]]);
    assert.deepEqual(await copies(), [1, 0]);
    await run("limits set --access spend --daily 5", [YES]);
    await receiveElsewhere(node.ledger, 0, atto(5));

    await run("wallet store --store file", [YES]);
    assert.deepEqual(await copies(), [0, 1]);
    await run("wallet store --store keychain", [YES]);
    assert.deepEqual(await copies(), [1, 0]);
    {
      await using agent = await startAgent(home.server());
      await agent.ok("send", payment("a"));
      assertNoSecretsIn(home.directory);
    }
    await run("wallet reset", [[/Type reset/, "reset"]]);
    assert.deepEqual(await copies(), [0, 0]);
  },
);

Deno.test(
  { name: "a locked keychain is an error that loses nothing, never a reason to use a file", ignore },
  async () => {
    await using keyring = await startKeyring();
    const { DBUS_SESSION_BUS_ADDRESS } = keyring.env;
    using home = emptyHome({ DBUS_SESSION_BUS_ADDRESS });
    await keyring.lock();
    await converse(home.server("wallet", "create"), [], { fails: "SECRET_STORE_UNAVAILABLE" });
    assert.deepEqual([(await profileIn(home.directory)).wallet, keyFilesIn(home.directory)], [null, []]);

    await converse(home.server("wallet", "create", "--store", "file"));
    const { wallet } = await profileIn(home.directory);
    await converse(home.server("wallet", "store", "--store", "keychain"), [YES], { fails: "SECRET_STORE_UNAVAILABLE" });
    assert.deepEqual((await profileIn(home.directory)).wallet, wallet);
    assert.ok(keyFilesIn(home.directory).includes(`key-${wallet.keyId}.sealed`));
  },
);

Deno.test({ name: "a copied profile gets its own keychain entry, and a moved one keeps the old", ignore }, async () => {
  await using keyring = await startKeyring();
  using home = emptyHome({ DBUS_SESSION_BUS_ADDRESS: keyring.env.DBUS_SESSION_BUS_ADDRESS });
  const [copy, moved] = [`${home.directory}-copy`, `${home.directory}-moved`];
  const at = (directory, ...words) => ({ ...program("--data-dir", directory, ...words), env: home.server().env });
  const RESET = [[/Type reset/, "reset"]];
  await converse(home.server("wallet", "create"));
  cpSync(home.directory, copy, { recursive: true });
  await converse(at(copy, "wallet", "reset"), RESET);
  assert.equal(await entriesIn(keyring), 1);

  Deno.removeSync(copy, { recursive: true });
  cpSync(home.directory, copy, { recursive: true });
  assert.equal((await runPiped(at(copy, "wallet", "status"))).code, 0);
  assert.equal(await entriesIn(keyring), 2);
  await converse(home.server("wallet", "reset"), RESET);
  const spare = `${copy}-spare`;
  cpSync(copy, spare, { recursive: true });
  Deno.renameSync(copy, moved);
  await converse(at(spare, "wallet", "reset"), RESET);
  await converse(at(moved, "audit", "anchor"));
  await converse(at(moved, "wallet", "reset"), RESET);
  assert.equal(await entriesIn(keyring), 0);
});
