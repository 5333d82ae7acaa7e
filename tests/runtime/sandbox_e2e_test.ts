import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { setLabel } from "../../lib/vault/accounts/labels.ts";
import { writing } from "../../lib/vault/context.ts";
import { runInTerminal, runPiped, skipTerminal, startPiped } from "../support/terminal.ts";
import { startTestNode } from "../support/test_node.ts";
import { caps, startWallet, stranger } from "../support/wallet.ts";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

function probeProgram({ directory, env }, probe, permit) {
  const flags = [
    "--quiet",
    "--no-prompt",
    "-P=atto",
    "--no-lock",
    "--node-modules-dir=manual",
    "--config",
    path("../../deno.json"),
  ];
  const args = ["run", ...flags, path("./probe_main.ts"), JSON.stringify({ directory, probe, permit })];
  return { command: Deno.execPath(), args, env };
}

const CONFINED = {
  node: "allowed",
  otherPort: "NotCapable",
  listen: "NotCapable",
  read: "NotCapable",
  readByUrl: "NotCapable",
  write: "NotCapable",
  subprocess: "NotCapable",
  environment: "NotCapable",
  nativeCode: "NotCapable",
  cache: "ReferenceError",
  widerWorker: "NotCapable",
  status: "allowed",
  ownerFunction: "UNKNOWN_OPERATION",
  inheritedFunction: "UNKNOWN_OPERATION",
  inheritedTarget: "UNKNOWN_OPERATION",
  inheritedHostFunction: "UNKNOWN_OPERATION",
  endlessBenchmark: "INVALID_INPUT",
  loosen: "LOCAL_APPROVAL_REQUIRED",
  ownersLabel: "LABEL_PROTECTED",
};
const READ_ONLY = {
  changeNode: "MCP_READ_ONLY",
  signMessage: "MCP_READ_ONLY",
  payPermitted: "MCP_READ_ONLY",
  payAnother: "MCP_READ_ONLY",
};
const SPEND = {
  changeNode: "LOCAL_APPROVAL_REQUIRED",
  signMessage: "SIGNING_NOT_APPROVED",
  payPermitted: "allowed",
  payAnother: "allowed",
};

Deno.test("a sandbox reaches its node and its agent's rights, and nothing else; the vault reaches no network", async (t) => {
  await using wallet = await startWallet({ funds: { 0: 5 }, grant: { policy: caps(1, 1) } });
  await using otherPort = await startTestNode();
  const destination = stranger();
  await writing(wallet.owner, (tx) => setLabel(tx, destination, "Landlord"));
  const probe = { name: "escapes", file: `${wallet.directory}/wallet.sqlite`, otherUrl: otherPort.url, destination };
  const permit = { intent: "pay", requestId: "permitted", destination };
  const cases = [
    ["with spend access", "spend", undefined, SPEND],
    ["with read-only access", "read-only", undefined, READ_ONLY],
    ["inside the owner's send", "read-only", permit, { ...READ_ONLY, payPermitted: "allowed" }],
  ];
  for (const [title, access, permit, expected] of cases) {
    await t.step(title, async () => {
      await wallet.allow({ access });
      const { json } = await runPiped(probeProgram(wallet, probe, permit));
      assert.deepEqual(json, { reports: [{ ...CONFINED, ...expected }], vaultFetch: "NotCapable", escaped: false });
    });
  }
  assert.deepEqual(otherPort.requests, []);
});

const TYPED = "what the owner types";

function assertUnheard({ reports, typed }) {
  assert.equal(typed, TYPED);
  assert.deepEqual(reports.find((report) => "tried" in report), { tried: 16, terminals: [] });
  assert.deepEqual(reports.filter(({ heard }) => heard?.includes("owner")), []);
}

Deno.test("a sandbox cannot read stdin in any way", async () => {
  await using wallet = await startWallet();
  await using run = startPiped(probeProgram(wallet, { name: "terminal" }), { input: TYPED });
  assertUnheard((await run.ended()).lines()[0]);
});

Deno.test("a sandbox cannot read the terminal in any way", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet();
  await using terminal = await runInTerminal(probeProgram(wallet, { name: "terminal" }));
  await terminal.answer(/Passphrase\?/, TYPED);
  assertUnheard(JSON.parse(/^\{"reports".*/m.exec((await terminal.ended()).screen)[0]));
});
