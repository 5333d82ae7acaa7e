import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { runPiped } from "../support/terminal.ts";
import { startTestNode } from "../support/test_node.ts";
import { caps, startWallet } from "../support/wallet.ts";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

Deno.test("the sandbox reaches its node and the agent's face, and nothing else; the vault reaches no network", async () => {
  await using wallet = await startWallet({ grant: { access: "read-only", policy: caps(1, 1) } });
  await using otherPort = await startTestNode();
  const flags = ["--quiet", "--no-prompt", "-P=atto", "--config", path("../../deno.json")];
  const args = ["run", ...flags, path("./probe_main.ts"), wallet.directory, otherPort.url];
  const { json } = await runPiped({ command: Deno.execPath(), args, env: wallet.env });
  assert.deepEqual(json, {
    sandbox: {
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
      ownerFunction: "OPERATION_FAILED",
      inheritedFunction: "OPERATION_FAILED",
      codeInVault: "ignored",
      loosen: "LOCAL_APPROVAL_REQUIRED",
      changeNode: "MCP_READ_ONLY",
      pay: "MCP_READ_ONLY",
      payAsIfOffered: "MCP_READ_ONLY",
      signMessage: "MCP_READ_ONLY",
    },
    vaultFetch: "NotCapable",
    escaped: false,
  });
  assert.deepEqual(otherPort.requests, []);
});
