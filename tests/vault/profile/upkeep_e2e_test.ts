import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { HOUR_MS } from "../../../lib/core/clock.ts";
import { AttoError } from "../../../lib/core/errors.ts";
import { OUTAGES_PER_HOUR, recordNodeState } from "../../../lib/vault/audit/node_outages.ts";
import { writing } from "../../../lib/vault/context.ts";
import { startUpkeep } from "../../../lib/vault/profile/upkeep.ts";
import { payment } from "../../support/owner.ts";
import { startService, tokenFor } from "../../support/service.ts";
import { eventually, PASSPHRASE, startWallet } from "../../support/wallet.ts";

const nodeReceipts = async ({ vault }) =>
  (await vault.database.read((sql) => sql.all("SELECT kind FROM receipts WHERE kind GLOB 'node.*' ORDER BY seq")))
    .map(({ kind }) => kind);
const linesAbout = (pattern, { stderr }) => stderr.split("\n").filter((line) => pattern.test(line));
const logs = (output, pattern) => eventually(() => pattern.test(output.stderr), 90_000);
const unavailable = () => new Response(null, { status: 503 });

/** A stdio server whose client says nothing. */
function startIdle({ command, args, env }) {
  const [child, output] = [spawn(command, args, { env }), { stderr: "" }];
  child.stderr.setEncoding("utf8").on("data", (text) => output.stderr += text);
  const closed = once(child, "close");
  return { output, [Symbol.asyncDispose]: async () => void (child.stdin.end(), await closed) };
}

Deno.test("each server logs a dead node once and its return once, and the audit has one of each", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, settings: { autoReceive: true } });
  wallet.node.intercept = unavailable;
  await using stdio = startIdle(wallet.server());
  await using service = await startService(wallet);
  const outputs = [stdio.output, service.output];
  for (const output of outputs) await logs(output, /The node has failed. NODE_HTTP_ERROR: .*HTTP 503/);
  await eventually(async () => (await nodeReceipts(wallet)).length > 0);
  wallet.node.intercept = null;
  for (const output of outputs) await logs(output, /The node answers again/);
  await eventually(async () => (await nodeReceipts(wallet)).length > 1);
  assert.deepEqual(await nodeReceipts(wallet), ["node.down", "node.up"]);
  for (const output of outputs) assert.equal(linesAbout(/The node (has|answers)/, output).length, 2, output.stderr);
});

Deno.test("a work server and a key that fail are logged, and so is their recovery", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, settings: { work: "remote" } });
  wallet.node.intercept = (request, pass) => request.url.endsWith("/works") ? unavailable() : pass();
  Deno.writeTextFileSync(wallet.env.ATTO_PASSPHRASE_FILE, "not the passphrase");
  await using service = await startService(wallet);
  const [agent, send] = [await service.agent(await tokenFor(wallet, "a")), payment("one")];
  await agent.fails("WRONG_PASSPHRASE", "address_derive", { index: 1 });
  Deno.writeTextFileSync(wallet.env.ATTO_PASSPHRASE_FILE, PASSPHRASE);
  await agent.fails("WORK_FAILED", "send", send);
  wallet.node.intercept = null;
  await agent.ok("send", send);
  await logs(service.output, /being found again/);
  assert.match(linesAbout(/The key/, service.output).join("|"), /^[^|]*WRONG_PASSPHRASE[^|]*\|[^|]*used again[^|]*$/);
  assert.equal(linesAbout(/Proof of work (has failed|is being)/, service.output).length, 2);
  assert.deepEqual(await nodeReceipts(wallet), []);
});

Deno.test("a disk has recovered only once a write has gone through", async () => {
  await using wallet = await startWallet();
  const [{ vault, owner }, lines] = [wallet, []];
  const { write } = vault.database;
  let refusals = 0;
  const upkeep = startUpkeep(vault, (line) => lines.push(line));
  await using _stop = { [Symbol.asyncDispose]: upkeep.close };
  vault.database.write = () => (refusals++, Promise.reject(new AttoError("STORAGE_FAILED", "Its disk is full.")));
  await assert.rejects(writing(owner, () => {}));
  await eventually(() => refusals > 1);
  assert.deepEqual(lines, ["The profile's disk has failed. STORAGE_FAILED: Its disk is full."]);
  vault.database.write = write;
  await eventually(() => vault.health.states().disk.ok);
  assert.equal(lines.length, 2);
});

Deno.test("a node that flaps gets few receipts, and one that stays down gets its own in the end", async () => {
  await using wallet = await startWallet();
  const down = { code: "NODE_TIMEOUT", message: "" };
  for (let round = 0; round < 50; round++) {
    for (const state of [down, down, null, null]) await recordNodeState(wallet.owner, state);
  }
  assert.deepEqual(await nodeReceipts(wallet), Array(OUTAGES_PER_HOUR).fill(["node.down", "node.up"]).flat());
  assert.equal(await recordNodeState(wallet.owner, down), false);
  wallet.vault.clock = { ...wallet.vault.clock, now: () => Date.now() + HOUR_MS };
  assert.equal(await recordNodeState(wallet.owner, down), true);
  assert.equal((await nodeReceipts(wallet)).at(-1), "node.down");
});
