import assert from "node:assert/strict";
import { join } from "node:path";
import { CALL_LOG_FILE, MAX_CALL_LOG_BYTES } from "../../../lib/vault/audit/call_log.ts";
import {
  AGENT_CHANGES_PER_DAY,
  hashReceipt,
  recordChange,
  REPEATS_PER_HOUR,
} from "../../../lib/vault/audit/receipts.ts";
import { verifyAudit } from "../../../lib/vault/audit/verify.ts";
import { writing } from "../../../lib/vault/context.ts";
import { converse, payment } from "../../support/owner.ts";
import { runPiped, skipTerminal } from "../../support/terminal.ts";
import { caps, eventually, startWallet } from "../../support/wallet.ts";

Deno.test({ name: "receipts name the client, and no tampering goes unseen", ignore: skipTerminal }, async () => {
  await using wallet = await startWallet({ funds: { 0: 10 }, grant: { policy: caps(1, 5) } });
  const agent = await wallet.agent({ name: "my-agent" });
  await agent.ok("send", payment("paid"));
  await agent.fails("SPENDING_LIMIT", "send", payment("refused", 2));
  await agent.ok("wallet_freeze");
  const { items } = await agent.ok("audit_list");
  const byAgent = items.filter(({ actor, client }) => actor === "agent" && client === "my-agent");
  assert.deepEqual([...new Set(byAgent.map(({ kind }) => kind.split(".")[0]))], ["wallet", "refused", "payment"]);
  assert.deepEqual(
    (await agent.ok("audit_list", { kind: " Refused" })).items,
    items.filter(({ kind }) => kind === "refused"),
  );
  assert.ok(items.some(({ kind, actor }) => kind === "grant.changed" && actor === "owner"));

  const [anchor] = /atto-audit-v1:\S+/.exec(await converse(wallet.server("audit", "anchor")));
  const last = items[0].seq;
  const change = (body) => wallet.vault.database.write(body);
  await change((sql) => sql.script("CREATE TABLE saved AS SELECT * FROM receipts"));
  const verdicts = async (script, afterwards = () => {}) => {
    await change((sql) =>
      sql.script(
        `DELETE FROM receipts; INSERT INTO receipts SELECT * FROM saved;
         UPDATE sqlite_sequence SET seq = ${last} WHERE name = 'receipts'; ${script}`,
      ).then(() => afterwards(sql))
    );
    const results = [await agent.ok("audit_verify"), await agent.ok("audit_verify", { anchor })];
    return results.map(({ valid, problem }) => valid || problem.seq);
  };
  assert.deepEqual(await verdicts(""), [true, true]);
  const forged = anchor.replace(/.$/, (digit) => digit === "0" ? "1" : "0");
  assert.equal((await agent.ok("audit_verify", { anchor: forged })).valid, false);
  assert.deepEqual(await verdicts("UPDATE receipts SET client = 'other' WHERE seq = 3"), [3, 3]);
  assert.deepEqual(await verdicts("DELETE FROM receipts WHERE seq = 2"), [2, 2]);
  const swap = "UPDATE receipts SET seq = seq - 5 WHERE seq IN (2, 3); UPDATE receipts SET seq = -seq WHERE seq < 0";
  assert.deepEqual(await verdicts(swap), [2, 2]);
  const cut = `DELETE FROM receipts WHERE seq = ${last}`;
  assert.deepEqual(await verdicts(cut), [last, last]);
  await converse(wallet.server("audit", "anchor"), [], { fails: "INVALID_STATE" });

  // Whoever can write the file can make a whole chain, which only the anchor shows up.
  assert.deepEqual(await verdicts(`${cut}; UPDATE sqlite_sequence SET seq = seq - 1 WHERE name = 'receipts'`), [
    true,
    last,
  ]);
  const rehash = async (sql) =>
    await sql.run(
      "UPDATE receipts SET hash = ? WHERE seq = ?",
      hashReceipt(await sql.get(`SELECT * FROM receipts WHERE seq = ${last}`)),
      last,
    );
  assert.deepEqual(await verdicts(`UPDATE receipts SET actor = 'owner' WHERE seq = ${last}`, rehash), [true, last]);
  const { code, json } = await runPiped(wallet.server("--json", "audit", "verify", "--anchor", anchor));
  assert.deepEqual([code, json.result.valid], [1, false]);
});

Deno.test("a runaway client cannot grow the audit or the call log without bound", async () => {
  await using wallet = await startWallet({ grant: { access: "read-only" } });
  const log = join(wallet.directory, CALL_LOG_FILE);
  for (const path of [log, `${log}.1`]) Deno.writeTextFileSync(path, "\n".repeat(MAX_CALL_LOG_BYTES - 500));
  const agent = await wallet.agent();
  const [before, hour] = [(await agent.ok("audit_verify")).count, new Date().getUTCHours()];
  const calls = REPEATS_PER_HOUR + 20;
  for (let call = 0; call < calls; call++) await agent.fails("MCP_READ_ONLY", "send", payment("private-id"));
  const { valid, count } = await agent.ok("audit_verify");
  // The count starts again with each hour.
  if (hour === new Date().getUTCHours()) assert.deepEqual([valid, count - before], [true, REPEATS_PER_HOUR + 1]);

  const logged = () => Deno.readTextFileSync(`${log}.1`) + Deno.readTextFileSync(log);
  await eventually(() => logged().match(/"tool":"send","outcome":"MCP_READ_ONLY"/g).length === calls);
  assert.ok(logged().length < MAX_CALL_LOG_BYTES + 200 * calls && !logged().includes("private-id"));

  const clock = { now: () => 0 };
  const ctx = { vault: { ...wallet.vault, clock }, principal: { actor: "agent", client: "" } };
  const change = (by) => writing(by, (tx) => recordChange(tx, "label.set", {}));
  await writing(ctx, ({ sql }) => sql.run("REPLACE INTO quotas VALUES ('label', 0, ?)", AGENT_CHANGES_PER_DAY - 1));
  await change(ctx);
  await assert.rejects(change(ctx), { code: "RATE_LIMITED" });
  await change({ ...ctx, principal: wallet.owner.principal });
});

Deno.test("verifications that overlap read the receipts once, and a later one reads them again", async () => {
  await using wallet = await startWallet();
  let reads = 0;
  const vault = { ...wallet.vault, database: { read: (body) => (reads++, wallet.vault.database.read(body)) } };
  const alone = await verifyAudit(vault);
  const readsOfOne = reads;
  const together = await Promise.all(Array.from({ length: 10 }, () => verifyAudit(vault)));
  assert.deepEqual([together, reads], [Array(10).fill(alone), 2 * readsOfOne]);
});
