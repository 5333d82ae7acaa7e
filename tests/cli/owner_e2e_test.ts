import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { phraseToSeed } from "../../lib/protocol/keys.ts";
import { changeStore } from "../../lib/vault/profile/change_store.ts";
import { anchorAudit, protect, unfreeze } from "../../lib/vault/profile/controls.ts";
import { describeWallet } from "../../lib/vault/accounts/create_wallet.ts";
import { decidePayment } from "../../lib/vault/profile/decisions.ts";
import { changeProfile, createOwner, currentProfile, writing } from "../../lib/vault/context.ts";
import { reviewReset } from "../../lib/vault/profile/reset.ts";
import { keyPath } from "../../lib/vault/keys/phrase_store.ts";
import { converse, emptyHome, inShell, keyFilesIn, paidTo, payment, phraseOn, profileIn } from "../support/owner.ts";
import { withoutPassphraseFile, YES } from "../support/owner.ts";
import { assertNoSecretsIn } from "../support/secrets.ts";
import { runPiped, skipTerminal } from "../support/terminal.ts";
import { atto, caps, keyAt, PASSPHRASE, PHRASE, startWallet } from "../support/wallet.ts";
import { isPublish } from "../support/test_node.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const RESET = [/Type reset to confirm/, "reset"];

test("a new wallet's phrase is shown on stderr only, and is the wallet's", async () => {
  using home = emptyHome();
  const create = home.server("--json", "wallet", "create", "--store", "file");
  const phrase = phraseOn(await converse(inShell(create, '"$@" > "$HOME/out"')));
  const { fingerprint } = describeWallet(await phraseToSeed(phrase), "file");
  const { result } = JSON.parse(Deno.readTextFileSync(join(home.home, "out")));
  assert.deepEqual([Object.keys(result), result.identity.fingerprint], [["identity", "store"], fingerprint]);
  await converse(create, [], { fails: "WALLET_EXISTS" });
});

test("a phrase pasted over many lines is imported unseen, and none of it reaches the shell", async () => {
  using home = emptyHome();
  const lines = PHRASE.toUpperCase().split(" ").map((word, at) => `${at + 1}. ${word}\r\n${at === 11 ? "\r\n" : ""}`);
  const launch = inShell(
    home.server("wallet", "import", "--store", "file"),
    '"$@"; echo next; read a; echo "got <$a>"',
  );
  const screen = await converse(launch, [
    [/0 of 24/, PHRASE.replace("spoon", "spoom")],
    [/Word 5 is not[^]*: 0 of 24/, lines.join("")],
    [/\nnext/, "mine"],
  ]);
  assert.match(screen, /got <mine>/);
  assert.doesNotMatch(screen, /priority|elephant|letter/i);
  assert.equal((await profileIn(home.directory)).wallet.publicKey, keyAt(0));
  assertNoSecretsIn(home.directory);
});

test("commands that ask need a terminal, and off one settings change with an agent's rights", async () => {
  await using wallet = await startWallet();
  const codeOf = async (words) => (await runPiped(wallet.server("--json", ...words.split(" ")))).json.error?.code;
  const asking = ["setup", "wallet import", "wallet backup", "wallet reset", "limits clear", "approve a", "unfreeze"];
  for (const words of asking) assert.equal(await codeOf(words), "TERMINAL_REQUIRED", words);
  assert.equal(await codeOf("wallet configure --network beta"), "LOCAL_APPROVAL_REQUIRED");
  assert.equal(await codeOf("wallet configure --node-url nowhere"), "INVALID_INPUT");
  assert.equal(await codeOf("wallet configure --min-receive-raw 7 --node-batch-size 5"), undefined);
  const { settings } = await currentProfile(wallet.vault);
  assert.deepEqual([settings.network, settings.minReceiveRaw, settings.nodeBatchSize], ["LOCAL", "7", 5]);
});

test("changing the node is reviewed, and drops access", async () => {
  await using wallet = await startWallet();
  const configure = wallet.server("wallet", "configure", "--node-url", `${wallet.node.url}/other`, "--auto-receive");
  assert.match(await converse(configure, [YES]), /Access drops to read-only/);
  const { settings, grant } = await currentProfile(wallet.vault);
  assert.deepEqual([settings.nodeUrl, settings.autoReceive], [`${wallet.node.url}/other`, true]);
  assert.equal(grant.access, "read-only");
});

test("the owner's passphrase is needed to loosen and reveal, but not to tighten, and no file supplies it", async () => {
  await using wallet = await startWallet({ grant: { policy: caps(5, 10) } });
  const [right, wrong] = [PASSPHRASE, "not the passphrase"].map((text) => [/Owner's passphrase/, text]);
  await converse(wallet.server("wallet", "protect"), [[/New owner's/, PASSPHRASE], [/Type it again/, PASSPHRASE]]);
  await converse(wallet.server("limits", "set", "--daily", "8"), [YES]);
  await converse(wallet.server("limits", "set", "--daily", "9"), [YES, wrong], { fails: "WRONG_PASSPHRASE" });
  assert.deepEqual((await currentProfile(wallet.vault)).grant.policy, caps(5, 8));
  const impostor = createOwner(wallet.vault, "test", () => Promise.reject(new Error("asked")));
  const approve = (owner) => decidePayment(owner, "any", "approved");
  const move = (owner) => changeStore(owner, () => ({ store: "keychain" }));
  for (const act of [approve, move, unfreeze, anchorAudit, reviewReset, (owner) => protect(owner, null)]) {
    await assert.rejects(act(impostor), /asked/);
  }
  await wallet.allow({ pool: { indexes: [0, 5000], consolidate: false } });
  const screen = await converse(wallet.server("wallet", "backup"), [YES, right]);
  assert.equal(phraseOn(screen), PHRASE);
  assert.match(screen, /would not reach them: 5000\./);
  await converse(wallet.server("wallet", "protect", "--remove"), [YES, right]);
  assert.equal((await currentProfile(wallet.vault)).flags.ownerPassphraseHash, undefined);
});

test("a new key-file passphrase replaces the old, also after a move that was cut short", async () => {
  await using wallet = await startWallet();
  const before = (await currentProfile(wallet.vault)).wallet;
  const write = () => Promise.reject(new Error("power cut"));
  const doomed = { ...wallet.owner, vault: { ...wallet.vault, database: { ...wallet.vault.database, write } } };
  await assert.rejects(changeStore(doomed, () => ({ store: "file", passphrase: "abandoned" })), /power cut/);
  assert.deepEqual((await currentProfile(wallet.vault)).wallet, before);

  const store = withoutPassphraseFile(wallet.server("wallet", "store"));
  const renew = [[/New passphrase/, "another one"], [/Type it again/, "another one"]];
  await converse(store, [YES, [/Passphrase of the key file/, PASSPHRASE], ...renew]);
  const after = (await currentProfile(wallet.vault)).wallet;
  assert.deepEqual(keyFilesIn(wallet.directory), [`key-${after.keyId}.sealed`]);
  await converse(wallet.server("wallet", "backup"), [YES], { fails: "WRONG_PASSPHRASE" });
  Deno.writeTextFileSync(wallet.env.ATTO_PASSPHRASE_FILE, "another one");
  assert.equal(phraseOn(await converse(wallet.server("wallet", "backup"), [YES])), PHRASE);
});

test("a reset wants its word, the profile to itself, and the wallet that it showed", async () => {
  await using wallet = await startWallet();
  const reset = wallet.server("wallet", "reset");
  await converse(reset, [[RESET[0], "yes"]], { fails: "CANCELLED" });
  await converse(reset, [RESET], { fails: "WALLET_BUSY" });
  const meanwhile = async (terminal) => {
    await terminal.sees(RESET[0]);
    await writing(wallet.owner, (tx) => changeProfile(tx, { wallet: { ...tx.profile.wallet, keyId: "other" } }));
    await wallet.vault.close();
  };
  await converse(reset, [meanwhile, RESET], { fails: "WALLET_CHANGED" });
  assert.equal(keyFilesIn(wallet.directory).length, 1);
});

test("a reset that was cut short blocks everything else, and is finished by the next", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  const agent = await wallet.agent();
  await agent.ok("send", payment("a-memorable-id"));
  await writing(wallet.owner, (tx) => changeProfile(tx, { flags: { resetPending: true } }));
  await agent.fails("WALLET_RESET_REQUIRED", "send", payment("b"));
  assert.ok(existsSync(keyPath(wallet.directory, (await currentProfile(wallet.vault)).wallet)));
  await agent.client.close();
  await wallet.vault.close();
  Deno.writeTextFileSync(join(wallet.directory, "notes.txt"), "not ours");

  await converse(wallet.server("wallet", "reset"), [RESET]);
  const names = [...Deno.readDirSync(wallet.directory)].filter(({ isFile }) => isFile).map(({ name }) => name);
  assert.deepEqual(names.filter((name) => !name.startsWith("wallet.sqlite")).sort(), [
    "in-use.lock",
    "never-import",
    "notes.txt",
    "passphrase-file.lock",
  ]);
  for (const name of names) assert.doesNotMatch(Deno.readTextFileSync(join(wallet.directory, name)), /memorable/, name);
  const { wallet: none, grant, flags } = await profileIn(wallet.directory);
  assert.deepEqual([none, grant.access, flags.resetPending], [null, "read-only", false]);
  await converse(wallet.server("wallet", "create", "--store", "file"));
  assert.equal((await runPiped(wallet.server("--json", "audit", "verify"))).json.result.valid, true);
});

test("a stuck payment blocks a reset until it is cancelled, and the owner is told which block won", async () => {
  await using wallet = await startWallet({ funds: { 0: 5, 1: 5 } });
  const agent = await wallet.agent();
  const [stuck, late] = [payment("stuck", 1, { index: 0 }), payment("late", 2, { index: 1 })];
  let held;
  wallet.node.intercept = async (request, pass) => {
    if (!isPublish(request)) return await pass();
    held = new Request(request.url, { method: "POST", headers: request.headers, body: await request.text() });
    return new Response(null, { status: 500 });
  };
  for (const each of [stuck, late]) await agent.fails("PUBLICATION_UNCERTAIN", "send", each);
  await agent.ok("wallet_freeze");
  wallet.node.intercept = null;
  await converse(wallet.server("wallet", "reset"), [], { fails: "PUBLICATION_UNCERTAIN" });

  const screen = await converse(wallet.server("journal", "cancel", "stuck"), [YES]);
  const { account } = await agent.ok("account_get", { index: 0 });
  assert.match(screen, /the rival block won[^]*representative of index 0 to atto:/);
  assert.deepEqual([account.balance, await paidTo(wallet, stuck.destination)], [`${atto(5)}`, []]);

  await (await wallet.node.ledger.handle(held)).text();
  await converse(wallet.server("journal", "cancel", "late"), [YES], { fails: "Not cancelled" });
  assert.deepEqual(await paidTo(wallet, late.destination), [atto(2)]);
});
