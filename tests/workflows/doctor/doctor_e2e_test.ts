import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "../../../lib/core/clock.ts";
import { generatePhrase } from "../../../lib/protocol/phrase.ts";
import { inspectProfile } from "../../../lib/vault/profile/inspect.ts";
import { createDoctor } from "../../../lib/workflows/doctor/doctor.ts";
import { changeProfile, currentProfile, writing } from "../../../lib/vault/context.ts";
import { inProcess } from "../../support/subprocess.ts";
import { skipKeyring } from "../../support/keyring.ts";
import { bareRows, digestsOf, startOriginalHome, writeOriginal } from "../../support/original.ts";
import { runPiped } from "../../support/terminal.ts";
import { program, startAgent, startWallet, stranger, temporaryHome } from "../../support/wallet.ts";

/** Each check's status and code, by ID. Whatever is not well must say what to do. */
function outcomes({ checks }) {
  for (const { id, status, remediation } of checks) {
    if (status === "warn" || status === "fail") assert.ok(remediation.steps[0].length > 0, id);
  }
  return Object.fromEntries(
    checks.map(({ id, status, code }) => [id, status === "skipped" ? status : `${status} ${code}`]),
  );
}

function assertFinds(report, expected) {
  const found = outcomes(report);
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((id) => [id, found[id]])), expected);
}

const evidenceOf = ({ checks }, wanted) => checks.find(({ id }) => id === wanted).evidence;

/** Doctor in this thread, on a real profile, with the given stand-ins. */
async function examineWith(wallet, { inspection, settings, seconds = 1, host, ...options }, input = {}) {
  inspection ??= await inspectProfile(wallet.directory);
  Object.assign(inspection.profile.settings, settings);
  const cpu = { threads: 1, hashesPerSecond: 1e6, expectedSecondsPerBlock: seconds };
  const { url } = wallet.node;
  return await createDoctor({
    host: { inspect: () => Promise.resolve(inspection), benchmark: () => Promise.resolve({ cpu }), ...host },
    settings: inspection.profile.settings,
    endpoints: { nodeUrl: url, workerUrl: url, projectionsUrl: url },
    front: "cli",
    clock: systemClock,
    fetch,
    ...options,
  }).examine(input, new AbortController().signal);
}

Deno.test("a healthy wallet passes every check, and each trouble is then named", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const report = await agent.ok("doctor", { globalDirectory: true });
  assert.equal(report.status, "pass");
  assertFinds(report, {
    "runtime": "pass RUNTIME_SUPPORTED",
    "runtime.sandbox": "pass SANDBOX_CONFINED",
    "profile": "pass PROFILE_READABLE",
    "profile.integrity": "pass DATABASE_INTACT",
    "wallet.initialization": "pass WALLET_INITIALIZED",
    "wallet.locked": "pass WALLET_NOT_LOCKED",
    "wallet.receiving": "pass RECEIVING_CONFIGURATION",
    "wallet.mcpAccess": "pass MCP_SPENDING_APPROVED",
    "wallet.pendingPayments": "pass NO_PENDING_PAYMENTS",
    "keyring.credential": "skipped",
    "key.file": "pass KEY_FILE_MATCHED",
    "node.time": "pass NODE_TIME_OK",
    "node.account": "pass NODE_ACCOUNT_OK",
    "node.network": "pass NODE_NETWORK_MATCHED",
    "node.stream": "pass NODE_STREAM_OK",
    "worker.work": "pass WORKER_WORK_VALID",
    "work.local": "pass LOCAL_WORK_PRACTICAL",
    "usd.price": "skipped",
    "labels.directory": "skipped",
  });
  assert.deepEqual(evidenceOf(report, "runtime.sandbox"), { granted: [], hosts: [new URL(wallet.node.url).host] });
  assert.ok(evidenceOf(report, "work.local").hashesPerSecond > 0);
  assert.ok(!wallet.node.requests.includes("POST /transactions"));

  wallet.node.intercept = (request, pass) =>
    request.method === "POST" && request.url.includes("/transactions?") ? new Response(null, { status: 500 }) : pass();
  await agent.fails("PUBLICATION_UNCERTAIN", "send", { destination: stranger(), amount: "1", requestId: "a" });
  await agent.ok("address_deactivate", { index: 0 });
  await agent.ok("wallet_freeze");
  wallet.node.intercept = () => new Response(null, { status: 503 });
  const { ATTO_PASSPHRASE_FILE: _, ...env } = wallet.env;
  await using locked = await startAgent({ ...wallet.server(), env });
  const troubled = await locked.ok("doctor");
  assert.equal(troubled.status, "fail");
  assertFinds(troubled, {
    "wallet.frozen": "warn WALLET_FROZEN",
    "wallet.locked": "warn WALLET_LOCKED",
    "wallet.activeAccounts": "warn NO_ACTIVE_ACCOUNTS",
    "wallet.pendingPayments": "warn PAYMENTS_UNFINISHED",
    "key.file": "pass KEY_FILE_SEALED",
    "node.time": "fail NODE_HTTP_ERROR",
    "node.stream": "skipped",
    "worker.work": "warn WORK_FAILED",
  });
  assert.deepEqual(evidenceOf(troubled, "node.time"), { httpStatus: 503 });
});

Deno.test("the command changes nothing, on a sound, absent or broken profile, and exits 1 only on a failure", async () => {
  await using wallet = await startWallet();
  // A copy, which this process's own connection cannot touch.
  await wallet.vault.close();
  const copy = join(wallet.home, "copy");
  Deno.mkdirSync(copy, { mode: 0o700 });
  for (const { name } of Deno.readDirSync(wallet.directory)) {
    Deno.copyFileSync(join(wallet.directory, name), join(copy, name));
  }
  const before = digestsOf(copy);
  const sound = await runPiped({ ...program("--data-dir", copy, "doctor"), env: wallet.env });
  assert.equal(sound.code, 0);
  assert.match(sound.stdout, /^pass +node\.account +.*received nothing yet/m);
  assert.match(sound.stdout, /REPRESENTATIVE_NOT_OPEN[^]* --data-dir .* wallet configure --representative/);
  assert.deepEqual(digestsOf(copy), before);

  wallet.node.requests.length = 0;
  using temporary = temporaryHome(wallet.node.url);
  const directory = join(temporary.home, "profile");
  const command = {
    ...program("--data-dir", directory, "--json", "doctor"),
    env: { ...temporary.env, XDG_RUNTIME_DIR: temporary.home },
  };
  const absent = await runPiped(command);
  assertFinds(absent.json.result, {
    "profile": "pass PROFILE_READABLE",
    "wallet.initialization": "warn WALLET_NOT_INITIALIZED",
    "node.time": "skipped",
    "worker.work": "skipped",
    "usd.price": "skipped",
  });
  assert.ok(!existsSync(directory));

  Deno.mkdirSync(directory);
  Deno.writeTextFileSync(join(directory, "wallet.sqlite"), "garbage".repeat(1000));
  const garbage = digestsOf(directory);
  const broken = await runPiped(command);
  assert.equal(broken.code, 1);
  assertFinds(broken.json.result, { "profile": "fail PROFILE_STATE_INVALID", "node.time": "skipped" });
  assert.deepEqual(digestsOf(directory), garbage);
  assert.deepEqual(wallet.node.requests, []);
});

Deno.test("wrong or silent hosts, a lost key file and open permissions are told apart", async () => {
  await using wallet = await startWallet({ funds: { 0: 1 } });
  Deno.removeSync(join(wallet.directory, `key-${(await currentProfile(wallet.vault)).wallet.keyId}.sealed`));
  const today = new Date().toISOString().slice(0, 10);
  const replies = {
    "/projections/metrics": { metrics: [{ name: "price.usd", date: today, value: "0.00004" }] },
    "/projections/addresses": { entities: [], addresses: [], voters: [] },
    "/works": { work: "nonsense" },
  };
  wallet.node.intercept = (request, pass) => {
    const reply = replies[new URL(request.url).pathname];
    return reply ? Response.json(reply) : pass();
  };
  const live = await examineWith(wallet, { settings: { network: "LIVE" }, seconds: 100 }, { globalDirectory: true });
  assertFinds(live, {
    "key.file": "fail KEY_FILE_MISSING",
    "usd.terms": "warn USD_TERMS_REQUIRED",
    "node.network": "fail NETWORK_MISMATCH",
    "worker.work": "fail INVALID_WORK",
    "work.local": "pass LOCAL_WORK_SLOW",
    "usd.price": "pass USD_PRICE_AVAILABLE",
    "labels.directory": "pass DIRECTORY_AVAILABLE",
  });
  assert.deepEqual(evidenceOf(live, "node.network"), { configured: "LIVE", observed: "LOCAL" });

  const slow = { ...systemClock, now: () => Date.now() - 120_000 };
  assertFinds(await examineWith(wallet, { settings: { work: "remote" }, clock: slow }), {
    "node.time": "warn CLOCK_SKEW",
    "worker.work": "fail INVALID_WORK",
  });
  assertFinds(await examineWith(wallet, { settings: { work: "local" }, seconds: 100 }), {
    "worker.work": "skipped",
    "work.local": "warn LOCAL_WORK_SLOW",
  });

  // Nothing here ever answers or heeds a signal, and time runs a thousand times faster.
  const never = () => new Promise(() => {});
  const clock = { ...systemClock, after: (delayMs, callback) => systemClock.after(delayMs / 1000, callback) };
  assertFinds(await examineWith(wallet, { clock, fetch: never, host: { benchmark: never } }), {
    "node.time": "fail CHECK_TIMEOUT",
    "worker.work": "fail CHECK_TIMEOUT",
    "work.local": "warn CHECK_TIMEOUT",
  });
  assertFinds(await examineWith(wallet, { clock, host: { inspect: never } }), { "profile": "fail CHECK_TIMEOUT" });

  if (Deno.build.os === "windows") return;
  Deno.chmodSync(wallet.directory, 0o755);
  const open = await examineWith(wallet, {});
  assert.deepEqual(evidenceOf(open, "profile.permissions"), {
    private: false,
    directoryMode: "755",
    databaseMode: "600",
  });
});

Deno.test({
  name: "the keychain is reached without D-Bus variables, and each of its faults has a code",
  ignore: skipKeyring,
  async fn() {
    await using home = await startOriginalHome();
    writeOriginal(home.directory, bareRows(home.node.url));
    const agent = await home.agent();
    const report = await agent.ok("doctor");
    assertFinds(report, {
      "keyring.backend": "pass KEYRING_BACKEND_FOUND",
      "keyring.credential": "pass KEYRING_CREDENTIAL_MATCHED",
    });
    assert.equal(evidenceOf(report, "keyring.environment").sessionBusAddressPresent, false);

    const { credentialService, credentialAccount } = report.context;
    const entry = ["service", credentialService, "account", credentialAccount, "key_type", "mnemonic"];
    const faults = {
      KEYRING_CREDENTIAL_MISSING: () => home.secretTool(["clear", ...entry]),
      KEYRING_CREDENTIAL_INVALID: () => home.secretTool(["store", "--label=test", ...entry], "not a phrase"),
      KEYRING_CREDENTIAL_MISMATCH: () => home.secretTool(["store", "--label=test", ...entry], generatePhrase()),
      KEYRING_UNAVAILABLE: () => home.keyring.lock(),
    };
    for (const [code, cause] of Object.entries(faults)) {
      await cause();
      assertFinds(await agent.ok("doctor"), { "keyring.credential": `fail ${code}` });
    }
  },
});

Deno.test("a keychain that never answers is named, and the other checks go on", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  await using wallet = await startWallet();
  await writing(wallet.owner, (tx) => changeProfile(tx, { wallet: { ...tx.profile.wallet, store: "keychain" } }));
  const { home, directory } = wallet;
  Deno.writeTextFileSync(join(home, "secret-tool"), "#!/bin/sh\nexec sleep 600", { mode: 0o700 });
  const env = { PATH: `${home}:/usr/bin:/bin`, DBUS_SESSION_BUS_ADDRESS: `unix:path=${home}/bus` };
  // In a process of its own, where the keychain's 15 s pass in a fiftieth of the time.
  const inspectInHaste = ({ inspectProfile }, path) => {
    const later = setTimeout;
    globalThis.setTimeout = (callback, delayMs) => later(callback, delayMs / 50);
    return inspectProfile(path);
  };
  const inspection = await inProcess("vault/profile/inspect.ts", inspectInHaste, { input: directory, env });
  assertFinds(await examineWith(wallet, { inspection }), {
    "keyring.backend": "pass KEYRING_BACKEND_FOUND",
    "keyring.credential": "fail KEYRING_TIMEOUT",
    "node.time": "pass NODE_TIME_OK",
  });
});
