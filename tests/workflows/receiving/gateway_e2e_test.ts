import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createInvoice } from "../../../lib/vault/invoices/create.ts";
import { startGateway } from "../../support/gateway.ts";
import { ask, bill, pay, reaches } from "../../support/invoices.ts";
import { atto, eventually, keyAt, startWallet } from "../../support/wallet.ts";

const IDLE_MS = 20_000;

async function issue(wallet, count) {
  const invoices = [];
  for (let number = 0; number < count; number++) invoices.push(await createInvoice(wallet.owner, { id: `i${number}` }));
  return invoices;
}

const lastError = async (agent) => (await agent.ok("wallet_status")).autoReceive.lastError;

for (const allowsNetwork of [true, false]) {
  const where = `where the whole network's stream is ${allowsNetwork ? "allowed" : "refused"}`;
  Deno.test(`three idle servers make under one request in 2 s and notice payments, ${where}`, async () => {
    await using wallet = await startWallet({ settings: { autoReceive: true } });
    using gateway = await startGateway(wallet, { allowsNetwork });
    const invoices = await issue(wallet, 60);
    const agents = await Promise.all([wallet.agent(), wallet.agent(), wallet.agent()]);
    await eventually(() => gateway.streams.size >= 3);
    const before = gateway.requests.length;
    await sleep(IDLE_MS);
    assert.ok(gateway.requests.length - before < IDLE_MS / 2000, `${gateway.requests.slice(before)}`);

    // Nobody asks about these.
    await pay(wallet, await bill(agents[2], "fresh"), 1);
    await reaches(wallet, 0, 1);
    await pay(wallet, invoices[20], 1);
    await reaches(wallet, 0, 2);

    const asked = invoices.slice(0, 10);
    const answers = Promise.all(asked.map(({ id }) => ask(agents[0], id, 40_000)));
    for (const invoice of asked) await pay(wallet, invoice, 1);
    for (const { status } of await answers) assert.equal(status, "paid");
    assert.equal(gateway.requests.filter((line) => line === "GET /transactions/stream").length, 1);
  });
}

Deno.test("refused streams are shown by every server until the cause has gone, and another takes over listening", async () => {
  await using wallet = await startWallet();
  using gateway = await startGateway(wallet, { maxStreams: 0 });
  const [invoice] = await issue(wallet, 1);
  const first = await wallet.agent();
  await eventually(() => lastError(first));
  const second = await wallet.agent();
  assert.equal((await eventually(() => lastError(second))).details.httpStatus, 429);
  assert.equal((await second.ok("invoice_list")).problem.details.httpStatus, 429);
  gateway.maxStreams = 8;
  await eventually(async () => await lastError(second) === null);

  await first.client.close();
  await pay(wallet, invoice, 1);
  await reaches(wallet, 0, 1);
});

Deno.test("streams that are dropped for being idle are no error, and do not lengthen the wait", async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  using gateway = await startGateway(wallet, { idleMs: 1200 });
  const agent = await wallet.agent();
  // A wait that doubled would take 63 s to get this far.
  await eventually(() => gateway.requests.filter((line) => line.includes("receivables")).length >= 8, 40_000);
  assert.equal(await lastError(agent), null);
  await wallet.node.ledger.faucet(keyAt(0), atto(1));
  await reaches(wallet, 0, 1);
});

Deno.test("a payment made during a sleep is received on waking", { ignore: Deno.build.os === "windows" }, async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  using gateway = await startGateway(wallet);
  const { command, args, env } = wallet.server();
  await using server = new Deno.Command(command, { args, env, clearEnv: true, stdin: "piped", stdout: "null" }).spawn();
  // The round's stream comes and goes, and the next is ten minutes away.
  await eventually(() => gateway.streams.size === 2);
  await eventually(() => gateway.streams.size === 1);
  server.kill("SIGSTOP");
  gateway.killSilently();
  await wallet.node.ledger.faucet(keyAt(0), atto(1));
  await sleep(4000);
  server.kill("SIGCONT");
  await reaches(wallet, 0, 1);
  // Once the round has ended, the stream that stays open must be on a live connection.
  await sleep(6000);
  await eventually(() => gateway.streams.size === 1);
  await server.stdin.close();
});
