import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "../../../lib/core/clock.ts";
import { changeProfile, reading, writing } from "../../../lib/vault/context.ts";
import { resumeAgents, reviewPause } from "../../../lib/vault/grant/pause.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { changeElsewhere, sendElsewhere } from "../../support/other_wallet.ts";
import { converse, paidTo, payment, YES } from "../../support/owner.ts";
import { runPiped } from "../../support/terminal.ts";
import { atto, caps, program, startAgent, startWallet, stranger } from "../../support/wallet.ts";

/** A wallet with a daily cap and a budget of 20, whose folder has been copied. `putBack` needs every server closed. */
async function copiedWallet(options = {}) {
  const wallet = await startWallet({
    funds: { 0: 100 },
    grant: { policy: caps(10, 20), budgets: { ops: "20" } },
    ...options,
  });
  const copy = join(wallet.home, "copy");
  await wallet.vault.close();
  cpSync(wallet.directory, copy, { recursive: true });
  const putBack = () => {
    Deno.removeSync(wallet.directory, { recursive: true });
    cpSync(copy, wallet.directory, { recursive: true });
  };
  return { ...wallet, copy, putBack };
}

const inFreshHome = (launch, home) => ({
  ...launch,
  env: { ...launch.env, XDG_STATE_HOME: join(home, crypto.randomUUID()) },
});

for (const home of ["the same", "a fresh"]) {
  Deno.test(`a profile that is put back in ${home} home pays nothing twice, and waits for the owner`, async () => {
    await using wallet = await copiedWallet();
    const bills = ["one", "two"].map((id) => payment(id, 10, { budget: "ops" }));
    {
      await using agent = await startAgent(wallet.server());
      for (const bill of bills) await agent.ok("send", bill);
    }
    wallet.putBack();
    const launch = (...args) =>
      home === "a fresh" ? inFreshHome(wallet.server(...args), wallet.home) : wallet.server(...args);
    await using agent = await startAgent(launch());
    for (const bill of bills) await agent.fails("WALLET_PAUSED", "send", bill);
    assert.equal((await agent.ok("wallet_status")).paused, true);
    assert.equal((await agent.ok("doctor")).checks.find(({ id }) => id === "wallet.paused").status, "fail");

    const screen = await converse(launch("resume"), [YES]);
    for (const { destination } of bills) assert.ok(screen.includes(destination), screen);
    const { rolling, budgets, paused } = await agent.ok("limits_get");
    assert.deepEqual([rolling[0].remainingRaw, budgets[0].remaining.raw, paused], ["0", "0", false]);
    await agent.fails("SPENDING_LIMIT", "send", bills[0]);

    await converse(launch("limits", "set", "--daily", "100", "--budget", "ops=100"), [YES]);
    assert.match((await agent.fails("APPROVAL_REQUIRED", "send", bills[0])).message, /may be paid already/);
    await agent.ok("send", payment("three", 10));
    for (const { destination } of bills) assert.deepEqual(await paidTo(wallet, destination), [atto(10)]);
  });
}

Deno.test("a lost freeze comes back although no payment followed, and invoices move on to new addresses", async () => {
  await using wallet = await copiedWallet();
  let lost;
  {
    await using agent = await startAgent(wallet.server());
    lost = (await agent.ok("invoice_create", { id: "lost", amount: "1" })).invoice;
    await agent.ok("wallet_freeze");
  }
  wallet.putBack();
  const { json } = await runPiped(wallet.server("--json", "doctor"));
  assert.equal(json.result.checks.find(({ id }) => id === "wallet.paused").code, "WALLET_PAUSED");
  await using agent = await startAgent(wallet.server());
  const { frozen, paused } = await agent.ok("wallet_status");
  assert.deepEqual([frozen, paused], [true, true]);
  assert.ok((await agent.ok("invoice_create", { id: "next", amount: "1" })).invoice.index > lost.index);
});

Deno.test("a profile that is moved goes on, and a copy that has fallen behind it is paused", async () => {
  await using wallet = await copiedWallet();
  const moved = join(wallet.home, "moved");
  Deno.renameSync(wallet.directory, moved);
  Deno.mkdirSync(wallet.directory);
  const serve = (directory) => startAgent({ ...program("--data-dir", directory), env: wallet.env });
  await using first = await serve(moved);
  await using second = await serve(wallet.copy);
  await first.ok("send", payment("a"));
  await second.fails("WALLET_PAUSED", "send", payment("a"));
  await first.ok("send", payment("b"));
});

Deno.test("a send from another account is found before the next payment, and the owner can turn the pause off", async () => {
  await using wallet = await startWallet({ funds: { 0: 100, 1: 50 }, grant: { policy: caps(10, 20) } });
  await using agent = await agentOnClock(wallet, systemClock);
  const codeOf = async (order) => (await agent.outcome("send", order)).error?.code;
  await agent.ok("send", payment("a", 1, { index: 0 }));
  await sendElsewhere(wallet.node.ledger, 1, stranger(), atto(5));
  assert.equal(await codeOf(payment("b", 1, { index: 0 })), "WALLET_PAUSED");

  const shown = await reading(wallet.owner, reviewPause);
  await sendElsewhere(wallet.node.ledger, 1, stranger(), atto(5));
  await agent.ok("pool_get");
  await assert.rejects(resumeAgents(wallet.owner, shown), { code: "WALLET_CHANGED" });
  await resumeAgents(wallet.owner, await reading(wallet.owner, reviewPause));

  await converse(wallet.server("wallet", "shared", "yes"), [YES]);
  await sendElsewhere(wallet.node.ledger, 1, stranger(), atto(5));
  assert.equal(await codeOf(payment("c", 5, { index: 0 })), "SPENDING_LIMIT");
  assert.equal(await codeOf(payment("d", 4, { index: 0 })), undefined);
});

Deno.test("a long history from before an import is no alarm, and a send deep among later blocks is", async () => {
  await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(10, 20) } });
  const { ledger } = wallet.node;
  for (let count = 0; count < 3; count++) await sendElsewhere(ledger, 0, stranger(), atto(9));
  for (let count = 0; count < 210; count++) await changeElsewhere(ledger, 0, stranger());
  await writing(wallet.owner, (tx) => changeProfile(tx, { flags: { watchedSince: tx.now } }));
  const hash = await sendElsewhere(ledger, 0, stranger(), atto(2));
  for (let count = 0; count < 210; count++) await changeElsewhere(ledger, 0, stranger());
  await using agent = await agentOnClock(wallet, systemClock);
  assert.equal((await agent.outcome("send", payment("a"))).error.code, "WALLET_PAUSED");
  assert.deepEqual((await reading(wallet.owner, reviewPause)).sends.map((send) => send.hash), [hash]);
  assert.equal((await agent.ok("limits_get")).rolling[0].usedRaw, `${atto(2)}`);
});
