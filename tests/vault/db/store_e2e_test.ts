import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { inspectProfile } from "../../../lib/vault/profile/inspect.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { adoptWallet, describeWallet } from "../../../lib/vault/accounts/create_wallet.ts";
import { readProfile } from "../../../lib/vault/db/profile_row.ts";
import { MIGRATIONS } from "../../../lib/vault/db/schema.ts";
import { DATABASE_FILE, openStore } from "../../../lib/vault/db/store.ts";
import { writing } from "../../../lib/vault/context.ts";
import { digestsOf } from "../../support/original.ts";
import { program, SEED, startAgent, temporaryHome } from "../../support/wallet.ts";

/** A profile at rest, whose key would be in the keychain, so that no key file gives the wallet away. */
async function restingProfile(home) {
  const [source, directory] = [join(home, "source"), join(home, "profile")];
  Deno.mkdirSync(directory, { mode: 0o700 });
  {
    await using vault = await openVault(source);
    const ctx = { vault, principal: { actor: "owner", client: "test" } };
    await writing(ctx, (tx) => adoptWallet(tx, describeWallet(SEED, "keychain"), SEED));
  }
  for (const { name } of Deno.readDirSync(source)) {
    if (!/-(wal|shm)$/.test(name)) Deno.copyFileSync(join(source, name), join(directory, name));
  }
  return { directory, path: join(directory, DATABASE_FILE) };
}

function execute(path, script) {
  const database = new DatabaseSync(path);
  database.exec(script);
  database.close();
}

const HARMS = {
  "replaced by garbage": (path) => Deno.writeTextFileSync(path, "garbage".repeat(5000)),
  "cut in half": (path) => Deno.truncateSync(path, Deno.statSync(path).size / 2),
  "cut to its first page": (path) => Deno.truncateSync(path, 4096),
  "emptied": (path) => Deno.truncateSync(path, 0),
  "emptied beside its log": (path) => (Deno.truncateSync(path, 0), Deno.writeTextFileSync(`${path}-wal`, "the log")),
  "deleted": (path) => Deno.removeSync(path),
  "replaced by a new one": (path) => (Deno.removeSync(path), execute(path, "PRAGMA journal_mode = WAL")),
  "without its version": (path) => execute(path, "PRAGMA user_version = 0"),
  "without its profile": (path) => execute(path, "DELETE FROM profile"),
  "of a newer format": (path) => execute(path, `PRAGMA user_version = ${MIGRATIONS.length + 1}`),
};

for (const [harm, inflict] of Object.entries(HARMS)) {
  Deno.test(`a database that is ${harm} is reported each time, and is left as it is`, async () => {
    using temporary = temporaryHome();
    const { directory, path } = await restingProfile(temporary.home);
    inflict(path);
    const before = digestsOf(directory);
    const isNewer = harm.includes("newer");
    assert.equal((await inspectProfile(directory)).failure.code, isNewer ? "STATE_VERSION" : "PROFILE_STATE_INVALID");
    assert.deepEqual(digestsOf(directory), before);
    for (const _attempt of [1, 2]) {
      await assert.rejects(openVault(directory), { code: isNewer ? "STATE_VERSION" : "INVALID_STATE" });
    }
    const after = digestsOf(directory);
    for (const name of [DATABASE_FILE, ...Object.keys(before)]) assert.equal(after[name], before[name], name);
  });
}

Deno.test("a server on a lost database refuses every tool but doctor, which says what to do", async () => {
  using temporary = temporaryHome();
  const { directory, path } = await restingProfile(temporary.home);
  Deno.removeSync(path);
  await using agent = await startAgent({ ...program("--data-dir", directory), env: temporary.env });
  await agent.fails("INVALID_STATE", "journal_list");
  const { status, checks } = await agent.ok("doctor");
  assert.equal(status, "fail");
  assert.match(checks.find(({ id }) => id === "profile").remediation.steps.join(" "), /wallet restore/);
});

Deno.test("a later release migrates once and keeps the data, and a failed migration changes nothing", async () => {
  using temporary = temporaryHome();
  const { path } = await restingProfile(temporary.home);
  const addition = "CREATE TABLE later (idx INTEGER); INSERT INTO later SELECT idx FROM addresses;";
  await assert.rejects(openStore(path, [...MIGRATIONS, `${addition} SELECT missing FROM nowhere`]));
  await (await openStore(path)).close();

  const stores = await Promise.all([1, 2].map(() => openStore(path, [...MIGRATIONS, addition])));
  assert.equal((await stores[0].read((sql) => sql.all("SELECT * FROM later"))).length, 1);
  assert.equal((await stores[1].read(readProfile)).wallet.fingerprint, describeWallet(SEED, "keychain").fingerprint);
  await Promise.all(stores.map((store) => store.close()));
  await assert.rejects(openStore(path), { code: "STATE_VERSION" });
});
