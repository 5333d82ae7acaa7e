import assert from "node:assert/strict";
import * as keychain from "../../../lib/vault/keys/keychain.ts";
import { skipKeyring, startKeyring } from "../../support/keyring.ts";
import { inProcess, OTHER_PHRASE, PHRASE, temporaryDirectory } from "../../support/subprocess.ts";

const IS_LINUX = Deno.build.os === "linux";
const MODULE = "vault/keys/keychain.ts";
const FLAGS = ["-R", "-E", "--allow-sys=uid", "--allow-run=secret-tool"];
const entry = { service: "atto-mcp test", account: crypto.randomUUID() };
const input = { entry, phrase: PHRASE, otherPhrase: OTHER_PHRASE };

const read = ({ readKeychain }, { entry }) => readKeychain(entry);
const write = ({ writeKeychain }, { entry, phrase }) => writeKeychain(entry, phrase);
const remove = ({ deleteKeychain }, { entry }) => deleteKeychain(entry);
const describe = ({ describeKeychain }) => describeKeychain();
const run = (body, env) => inProcess(MODULE, body, { input, env, flags: FLAGS });
const unavailable = (reason) => ({ code: "SECRET_STORE_UNAVAILABLE", details: { reason }, message: /--store file/ });

async function lifeOfAnEntry({ readKeychain, writeKeychain, deleteKeychain }, { entry, phrase, otherPhrase }) {
  const seen = [await readKeychain(entry)];
  try {
    await writeKeychain(entry, phrase);
    seen.push(await readKeychain(entry), await readKeychain({ ...entry, account: `${entry.account}-other` }));
    await writeKeychain(entry, otherPhrase);
    seen.push(await readKeychain(entry));
  } finally {
    await deleteKeychain(entry);
  }
  await deleteKeychain(entry);
  return [...seen, await readKeychain(entry)];
}
const LIFE = [null, PHRASE, null, OTHER_PHRASE, null];

/** An environment whose secret-tool is this shell script, and whose bus does not exist. */
function withFakeTool(directory, script) {
  Deno.writeTextFileSync(`${directory}/secret-tool`, `#!/bin/sh\n${script}`, { mode: 0o700 });
  return {
    PATH: `${directory}:/usr/bin:/bin`,
    HOME: directory,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${directory}/bus`,
  };
}

Deno.test("the macOS or Windows keychain stores, replaces and deletes a phrase", { ignore: IS_LINUX }, async () => {
  assert.deepEqual(await lifeOfAnEntry(keychain, input), LIFE);
  assert.match((await keychain.describeKeychain()).backend, /^(macos|windows)-/);
});

Deno.test("GNOME keyring", { ignore: skipKeyring }, async (t) => {
  await using keyring = await startKeyring();
  const { DBUS_SESSION_BUS_ADDRESS: _, ...withoutAddress } = keyring.env;

  await t.step("stores, replaces and deletes a phrase, also when LD_LIBRARY_PATH is set", async () => {
    assert.deepEqual(await run(lifeOfAnEntry, { ...keyring.env, LD_LIBRARY_PATH: keyring.env.HOME }), LIFE);
  });

  await t.step("gives up an entry that was stored as the original stores it", async () => {
    const attributes = ["service", entry.service, "account", entry.account, "key_type", "mnemonic"];
    const args = ["store", `--label=${entry.service}`, ...attributes];
    const tool = new Deno.Command("secret-tool", { args, clearEnv: true, env: keyring.env, stdin: "piped" }).spawn();
    await new Blob([`${PHRASE}\n`]).stream().pipeTo(tool.stdin);
    assert.ok((await tool.status).success);
    assert.equal(await run(read, keyring.env), PHRASE);
  });

  await t.step("is found and described without its address", async () => {
    assert.equal(await run(read, withoutAddress), PHRASE);
    const { executable, ...rest } = await run(describe, withoutAddress);
    assert.match(executable, /^\/.*secret-tool$/);
    assert.deepEqual(rest, {
      backend: "secret-service",
      sessionBusAddressPresent: false,
      runtimeDirectoryPresent: true,
      configuredUserSocketFound: true,
    });
  });

  await t.step("when locked is unavailable, and never taken for empty", async () => {
    await keyring.lock();
    await assert.rejects(run(read, keyring.env), unavailable("locked"));
    await assert.rejects(run(write, keyring.env), { code: "SECRET_STORE_UNAVAILABLE" });
    await assert.rejects(run(remove, keyring.env), { code: "SECRET_STORE_UNAVAILABLE" });
  });
});

Deno.test("with no variables, the bus is the user's own socket under their ID", { ignore: !IS_LINUX }, async () => {
  using root = temporaryDirectory();
  const find = (base) => inProcess("vault/keys/session_bus.ts", (m, base) => m.findSessionBus(base), { input: base });
  const base = `${root.path}/a;b`;
  const socket = `${base}/${Deno.uid()}/bus`;
  Deno.mkdirSync(`${base}/${Deno.uid()}`, { recursive: true });
  Deno.writeTextFileSync(socket, "");
  assert.equal(await find(base), null);
  Deno.removeSync(socket);
  using _listener = Deno.listen({ transport: "unix", path: socket });
  assert.equal(await find(base), `unix:path=${encodeURIComponent(socket)}`);
  // Only root can give a file away.
  if (Deno.uid() !== 0) return;
  Deno.chownSync(socket, 1, 1);
  assert.equal(await find(base), null);
});

Deno.test("a missing tool, a missing session and a dead bus each say so", { ignore: skipKeyring }, async () => {
  using empty = temporaryDirectory();
  const env = { PATH: Deno.env.get("PATH"), XDG_RUNTIME_DIR: empty.path };
  await assert.rejects(run(read, { ...env, PATH: empty.path }), unavailable("tool-missing"));
  await assert.rejects(run(read, env), unavailable("no-session"));
  const deadBus = { ...env, DBUS_SESSION_BUS_ADDRESS: `unix:path=${empty.path}/bus` };
  await assert.rejects(run(write, deadBus), unavailable("failed"));
});

Deno.test("the phrase travels on stdin alone, and a store that drops it fails", { ignore: !IS_LINUX }, async () => {
  using directory = temporaryDirectory();
  const script = `echo "$@" >> ~/seen; env >> ~/seen; [ "$1" = store ] && cat > ~/stdin`;
  await assert.rejects(run(write, withFakeTool(directory.path, script)), unavailable("not-kept"));
  assert.equal(Deno.readTextFileSync(`${directory.path}/stdin`), PHRASE);
  assert.ok(!Deno.readTextFileSync(`${directory.path}/seen`).includes(PHRASE));
});

Deno.test("a keychain that never answers is given up on", { ignore: !IS_LINUX }, async () => {
  using directory = temporaryDirectory();
  const impatient = ({ readKeychain }, { entry }) => readKeychain(entry, AbortSignal.timeout(300));
  await assert.rejects(run(impatient, withFakeTool(directory.path, "exec sleep 600")), unavailable("timeout"));
});
