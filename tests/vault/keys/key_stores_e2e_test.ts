import assert from "node:assert/strict";
import { join } from "node:path";
import { generatePhrase } from "../../../lib/protocol/phrase.ts";
import { keychainEntry } from "../../../lib/vault/keys/phrase_store.ts";
import { skipKeyring, startKeyring } from "../../support/keyring.ts";
import { bareRows, digestsOf, sampleRows, startOriginalHome, writeOriginal } from "../../support/original.ts";
import { converse, keyFilesIn, paidTo, payment, profileIn, withoutPassphraseFile, YES } from "../../support/owner.ts";
import { assertNoSecretsIn } from "../../support/secrets.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { addressAt, atto, keyAt, PHRASE, program, startAgent, startWallet } from "../../support/wallet.ts";
import { receiveElsewhere } from "../../support/other_wallet.ts";

const ignore = skipKeyring || skipTerminal;

Deno.test("a locked wallet names the lock, not its empty balance, and uses up no request ID", async () => {
  await using wallet = await startWallet();
  const hash = await wallet.node.ledger.faucet(keyAt(0), atto(5));
  await using agent = await startAgent(withoutPassphraseFile(wallet.server()));
  const order = payment("a");
  const { decision, rule, reason } = await agent.ok("send_preview", order);
  assert.deepEqual([decision, rule, reason.code], ["deny", "locked", "WALLET_LOCKED"]);
  assert.match((await agent.fails("WALLET_LOCKED", "send", order)).message, /Ask the owner to run .* unlock/);
  await agent.fails("WALLET_LOCKED", "receive", { hash });
  await agent.fails("JOURNAL_NOT_FOUND", "journal_get", { requestId: "a" });
});

Deno.test("a backup of a key file's wallet is restored into the keychain, and pays", { ignore }, async () => {
  await using keyring = await startKeyring();
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const [file, directory] = [join(wallet.home, "wallet.backup"), join(wallet.home, "restored")];
  await converse(wallet.server("wallet", "backup", "--to", file), [[/for the backup/, "backup words"], [
    /again/,
    "backup words",
  ]]);

  const env = { ...wallet.env, XDG_RUNTIME_DIR: keyring.env.XDG_RUNTIME_DIR };
  const restored = (...args) => withoutPassphraseFile({ ...program("--data-dir", directory, ...args), env });
  await converse(restored("wallet", "restore", file, "--store", "keychain"), [[/of the backup/, "backup words"], YES]);
  assert.deepEqual([(await profileIn(directory)).wallet.store, keyFilesIn(directory)], ["keychain", []]);
  await converse(restored("limits", "set", "--access", "spend", "--daily", "5"), [YES]);
  const order = payment("a");
  assert.equal((await runPiped(restored("call", "send", "--input", JSON.stringify(order)))).code, 0);
  assert.deepEqual(await paidTo(wallet, order.destination), [atto(1)]);
  assertNoSecretsIn(directory);
});

Deno.test(
  "a reset leaves the files and the entry of @attocash/mcp, and never imports them again",
  { ignore },
  async () => {
    await using home = await startOriginalHome();
    const rows = sampleRows(home.node.url);
    writeOriginal(home.directory, { ...rows, "spending.records": rows["spending.records"].slice(0, 2) });
    const theirs = () => digestsOf(home.directory, /^state\.sqlite/);
    const secretsOf = async (service) =>
      (await home.secretTool(["search", "--all", "service", service])).match(/^secret = .*/gm);
    const status = async () => (await runPiped(home.server("wallet", "status", "--json"))).json.result;
    const before = theirs();
    assert.equal((await status()).identity.address, addressAt(0));
    assert.equal((await secretsOf("atto-mcp")).length, 1);

    assert.match(await converse(home.server("wallet", "reset"), [[/Type reset/, "reset"]]), /are untouched/);
    assert.deepEqual([await secretsOf("atto-mcp"), await secretsOf("Atto MCP")], [null, [`secret = ${PHRASE}`]]);
    assert.equal((await status()).initialized, false);
    assert.deepEqual(theirs(), before);

    writeOriginal(home.directory, rows);
    const agent = await home.agent();
    const { initialized, mcpAccess } = await agent.ok("wallet_status");
    assert.deepEqual([initialized, mcpAccess, (await agent.ok("journal_list")).items], [false, "read-only", []]);
  },
);

Deno.test(
  "each fault of the keychain has its code in a tool, and none uses up the request ID",
  { ignore },
  async () => {
    await using home = await startOriginalHome();
    await receiveElsewhere(home.node.ledger, 0, atto(5));
    writeOriginal(home.directory, bareRows(home.node.url));
    await runPiped(home.server("wallet", "status"));
    const { service, account } = keychainEntry((await profileIn(home.directory)).wallet);
    const entry = ["service", service, "account", account, "key_type", "mnemonic"];
    const store = (phrase) => home.secretTool(["store", "--label=test", ...entry], phrase);
    const [agent, order] = [await home.agent(), payment("a")];
    const faults = {
      WALLET_CREDENTIAL_MISSING: () => home.secretTool(["clear", ...entry]),
      WALLET_MISMATCH: () => store(generatePhrase()),
    };
    for (const [code, cause] of Object.entries(faults)) {
      await cause();
      await agent.fails(code, "address_add");
      assert.doesNotMatch((await agent.fails(code, "send", order)).message, /wallet (create|reset)/);
    }
    await store(PHRASE);
    await agent.ok("send", order);
    await home.keyring.lock();
    assert.equal((await runPiped(home.server("address", "add", "--json"))).json.error.code, "SECRET_STORE_UNAVAILABLE");
  },
);

// Only the server sees this /run, so the real one and its bus are out of its reach.
const IN_OWN_RUN = `mount -t tmpfs none /run && mkdir -p "/run/user/$1" && mount --bind "$2" "/run/user/$1" &&
  id=$1 && shift 2 && exec unshare --map-user="$id" --map-group="$id" "$@"`;
const inOwnRun = (runtime, ...command) => ["-rm", "sh", "-c", IN_OWN_RUN, "sh", `${Deno.uid()}`, runtime, ...command];
/** A kernel or container may forbid namespaces, and no package changes that. */
const hasNamespaces = !skipKeyring &&
  await Promise.try(() => new Deno.Command("unshare", { args: inOwnRun("/tmp", "true") }).output())
    .then(({ success }) => success, () => false);

Deno.test(
  "a server with only the variables that MCP clients pass on reaches the keyring",
  { ignore: !hasNamespaces },
  async () => {
    await using home = await startOriginalHome();
    writeOriginal(home.directory, bareRows(home.node.url));
    const { command, args, env: { HOME, PATH, DENO_DIR, DENO_NO_UPDATE_CHECK } } = home.server();
    const forSource = Deno.env.has("ATTO_BINARY") ? {} : { DENO_DIR, DENO_NO_UPDATE_CHECK };
    await using agent = await startAgent({
      command: "unshare",
      args: inOwnRun(home.keyring.env.XDG_RUNTIME_DIR, command, ...args),
      env: { HOME, PATH, LOGNAME: "owner", USER: "owner", SHELL: "/bin/sh", TERM: "dumb", ...forSource },
    });
    assert.equal((await agent.ok("address_derive", { index: 9 })).address, addressAt(9));
  },
);
