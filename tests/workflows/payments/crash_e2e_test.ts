import assert from "node:assert/strict";
import { join } from "node:path";
import { DATABASE_FILE } from "../../../lib/vault/db/store.ts";
import { holdNextPublish, killDuringSends, paidTo, processIdOf, suspendBetweenWrites } from "../../support/chaos.ts";
import { atto, startWallet, stranger } from "../../support/wallet.ts";

Deno.test("servers killed at random moments pay each request exactly once", async () => {
  const { kills, payments } = await killDuringSends({ kills: 5, servers: 2, seed: 1 });
  assert.equal(kills, 5);
  assert.ok(payments > kills);
});

Deno.test({
  name: "a server that is suspended or killed in the middle of a payment holds nobody up",
  ignore: Deno.build.os === "windows",
  async fn() {
    await using wallet = await startWallet({ funds: { 0: 20 } });
    const [holder, other] = await Promise.all([wallet.agent(), wallet.agent()]);
    const destination = stranger();
    const order = (amount) => ({ destination, amount, requestId: amount });

    const first = holdNextPublish(wallet);
    const suspended = holder.ok("send", order("1"));
    await first.arrived;
    await suspendBetweenWrites(wallet, holder);
    await other.ok("send", order("2")).finally(() => Deno.kill(processIdOf(holder), "SIGCONT"));
    first.release();
    assert.equal((await suspended).hash, (await other.ok("send", order("1"))).hash);

    const second = holdNextPublish(wallet);
    const killed = assert.rejects(holder.ok("send", order("3")), /closed/i);
    await second.arrived;
    Deno.kill(processIdOf(holder), "SIGKILL");
    await killed;
    await other.ok("send", order("4"));
    second.release();
    assert.deepEqual(await paidTo(wallet, destination), [1, 2, 3, 4].map(atto));
    assert.equal((await other.ok("limits_get")).pendingRaw, "0");
  },
});

Deno.test("a process killed inside a database write leaves neither its lock nor its changes", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  const agent = await wallet.agent();
  const script = `
    const { openDatabase } = await import("${import.meta.resolve("../../../lib/storage/database.ts")}");
    await (await openDatabase(Deno.args[0])).write(async (sql) => {
      await sql.run("DELETE FROM profile");
      console.log("writing");
      await Deno.stdin.read(new Uint8Array(1));
      Deno.exit(1);
    });`;
  const args = ["eval", script, join(wallet.directory, DATABASE_FILE)];
  await using writer = new Deno.Command(Deno.execPath(), { args, stdin: "piped", stdout: "piped" }).spawn();
  for await (const chunk of writer.stdout) {
    assert.match(new TextDecoder().decode(chunk), /writing/);
    break;
  }
  const paying = agent.ok("send", { destination: stranger(), amount: "1", requestId: "a" });
  assert.equal((await agent.ok("wallet_status")).initialized, true);
  writer.kill("SIGKILL");
  assert.equal((await paying).status, "published");
  await writer.stdin.close();
});
