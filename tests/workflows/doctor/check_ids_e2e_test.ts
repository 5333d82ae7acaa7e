import assert from "node:assert/strict";
import { join } from "node:path";
import { DAY_MS } from "../../../lib/core/clock.ts";
import { acceptTerms, TERMS } from "../../../lib/vault/grant/terms.ts";
import { changeProfile, writing } from "../../../lib/vault/context.ts";
import { VERSION } from "../../../lib/core/version.ts";
import { receiveElsewhere } from "../../support/other_wallet.ts";
import { runPiped } from "../../support/terminal.ts";
import { addressAt, program, startAgent, startWallet, temporaryHome } from "../../support/wallet.ts";

const ON_LINUX = { ignore: Deno.build.os !== "linux" };
const ORDER = "runtime profile profile.permissions wallet.initialization wallet.reset wallet.receiving " +
  "wallet.mcpAccess wallet.pendingPayments keyring.backend keyring.environment keyring.credential node.time " +
  "node.account node.representative node.network node.stream worker.work usd.price";

/** `expected` gives a check's status and code, and after them its evidence if that matters. */
function assertFinds({ checks }, expected) {
  for (const [wanted, [outcome, evidence]] of Object.entries(expected)) {
    const check = checks.find(({ id }) => id === wanted);
    assert.equal(`${check?.status} ${check?.code}`, outcome, wanted);
    if (evidence) assert.deepEqual(check.evidence, evidence, wanted);
  }
}

Deno.test(
  "doctor keeps its order and context, with no secret-tool, no clock and a broken stream",
  ON_LINUX,
  async () => {
    const settings = { representative: addressAt(9), work: "remote" };
    await using wallet = await startWallet({ grant: { access: "read-only" }, settings });
    const { url, ledger } = wallet.node;
    await receiveElsewhere(ledger, 9, 1n);
    await writing(wallet.owner, (tx) => {
      return changeProfile(tx, {
        wallet: { ...tx.profile.wallet, store: "keychain" },
        flags: { resetPending: true },
      });
    });
    wallet.node.intercept = (request, pass) =>
      request.url.includes("/instants/") || request.url.includes("/entries/")
        ? new Response(null, { status: 404 })
        : pass();
    const env = { ...wallet.env, PATH: wallet.home, XDG_RUNTIME_DIR: wallet.home };
    await using agent = await startAgent({ ...wallet.server(), env });
    const report = await agent.ok("doctor");
    assert.equal(report.checks.map(({ id }) => id).filter((id) => ORDER.split(" ").includes(id)).join(" "), ORDER);
    assertFinds(report, {
      "profile.permissions": ["pass PROFILE_PERMISSIONS_PRIVATE", {
        private: true,
        directoryMode: "700",
        databaseMode: "600",
      }],
      "wallet.reset": ["fail WALLET_RESET_REQUIRED"],
      "wallet.receiving": ["pass RECEIVING_CONFIGURATION", {
        enabled: false,
        activeAccounts: 1,
        approvedMcpAccess: "read-only",
        poolIndexes: [0],
      }],
      "wallet.mcpAccess": ["pass MCP_READ_ONLY"],
      "wallet.pendingPayments": ["pass NO_PENDING_PAYMENTS", { count: 0 }],
      "keyring.backend": ["fail SECRET_TOOL_MISSING"],
      "keyring.environment": ["pass KEYRING_ENVIRONMENT", {
        sessionBusAddressPresent: false,
        runtimeDirectoryPresent: true,
        configuredUserSocketFound: false,
      }],
      "keyring.credential": ["skipped KEYRING_BACKEND_REQUIRED"],
      "node.time": ["fail NODE_TIME_UNAVAILABLE"],
      "node.account": ["pass ACCOUNT_NOT_OPEN"],
      "node.representative": ["pass NODE_REPRESENTATIVE_OK"],
      "node.stream": ["fail NODE_STREAM_ERROR", { httpStatus: 404 }],
      "usd.price": ["skipped CHECK_PREREQUISITE_UNAVAILABLE"],
    });
    assert.partialDeepStrictEqual(report.context, {
      interface: "mcp",
      cliVersion: VERSION,
      mcpVersion: VERSION,
      directory: wallet.directory,
      network: "LOCAL",
      nodeUrl: url,
      workerUrl: url,
      settingsSource: "profile",
    });
    assert.match(report.context.platform, /^linux\/(x64|arm64)$/);
  },
);

Deno.test("on LIVE the command checks terms, price and directory, and a warning exits 0", ON_LINUX, async () => {
  await using wallet = await startWallet({ node: { network: "LIVE" }, settings: { work: "local" } });
  await writing(wallet.owner, (tx) => acceptTerms(tx, TERMS.version));
  const date = new Date(Date.now() - 5 * DAY_MS).toISOString().slice(0, 10);
  const metrics = [{ name: "price.usd", date, value: "1" }];
  wallet.node.intercept = (request, pass) => request.url.endsWith("/metrics") ? Response.json({ metrics }) : pass();
  Deno.chmodSync(wallet.directory, 0o750);
  const { code, json: { result } } = await runPiped(wallet.server("doctor", "--global-directory", "--json"));
  assertFinds(result, {
    "profile.permissions": ["warn PROFILE_PERMISSIONS_BROAD"],
    "wallet.receiving": ["pass RECEIVING_CONFIGURATION", { enabled: false, activeAccounts: 1 }],
    "usd.terms": ["pass USD_TERMS_ACCEPTED"],
    "usd.price": ["warn PRICE_STALE"],
    "labels.directory": ["warn CHECK_FAILED"],
  });
  assert.deepEqual([code, result.status, result.context.interface, result.context.mcpVersion], [
    0,
    "warn",
    "cli",
    undefined,
  ]);
});

Deno.test("a profile that cannot be entered ends the run, with the later checks skipped", async () => {
  using temporary = temporaryHome();
  const file = join(temporary.home, "file");
  Deno.writeTextFileSync(file, "");
  const { code, json: { result } } = await runPiped({
    ...program("--data-dir", file, "doctor", "--json"),
    env: temporary.env,
  });
  assert.equal(code, 1);
  assertFinds(result, { profile: ["fail PROFILE_ACCESS_DENIED"] });
  assert.equal(
    result.checks.filter(({ status }) => status === "skipped").map(({ id }) => id).join(" "),
    "keyring.credential node.time node.account node.network node.stream worker.work wallet.readiness usd.price",
  );
});
