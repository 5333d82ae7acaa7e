import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { join } from "node:path";
import { systemClock } from "../../../lib/core/clock.ts";
import { DATABASE_FILE } from "../../../lib/vault/db/store.ts";
import {
  addAgent,
  createOwner,
  decidePayment,
  decideProposal,
  openBackup,
  restoreBackup,
  writeBackup,
} from "../../../lib/vault/owner_api.ts";
import { openVault } from "../../../lib/vault/profile/open_vault.ts";
import { agentOnClock } from "../../support/in_process.ts";
import { bill, claimElsewhere, pay, reaches } from "../../support/invoices.ts";
import { inAtto, payment } from "../../support/owner.ts";
import { startPiped } from "../../support/terminal.ts";
import { addressAt, caps, eventually, PASSPHRASE, startAgent, startWallet } from "../../support/wallet.ts";

/** Every event after the cursor, and the cursor after them. */
async function drain(agent, cursor, types) {
  for (const events = [];;) {
    const page = await agent.ok("events_wait", { cursor, types });
    assert.equal(page.truncated, undefined);
    if (page.events.length === 0) return { events, cursor: page.cursor };
    events.push(...page.events);
    cursor = page.cursor;
  }
}

const now = async (agent) => (await agent.ok("events_wait")).cursor;

Deno.test("an agent reads its own events in order, once each, across a restart", async () => {
  await using wallet = await startWallet({ funds: { 0: 50 }, grant: { askAbove: inAtto(1) } });
  await addAgent(wallet.owner, "shop", { access: "spend" });
  const start = () => wallet.agent({ args: ["--agent", "shop"] });
  const [first, other] = await Promise.all([start(), wallet.agent()]);
  const [cursor, order] = [await now(first), payment("a", 2)];
  const waiting = first.ok("events_wait", { cursor, types: ["payment.confirmed"], waitMs: 40_000 });
  for (const each of [order, payment("b", 2)]) await first.fails("APPROVAL_REQUIRED", "send", each);
  await decidePayment(wallet.owner, "shop::b", "rejected", undefined, "No");
  await decidePayment(wallet.owner, "shop::a", "approved");
  assert.equal((await waiting).events[0].data.hash, (await first.ok("send", order)).hash);
  const before = await drain(first, cursor);
  const { proposal } = await first.ok("limits_propose", { policy: caps(1, 1) });
  await first[Symbol.asyncDispose]();

  await decideProposal(wallet.owner, proposal.id, "rejected");
  await other.ok("send", payment("theirs"));
  await other.ok("wallet_freeze");
  const events = [...before.events, ...(await drain(await start(), before.cursor)).events];
  assert.deepEqual(events.map(({ type, data }) => `${type} ${data.requestId ?? data.status ?? ""}`.trim()), [
    "payment.waiting a",
    "payment.waiting b",
    "payment.rejected b",
    "payment.approved a",
    "payment.confirmed a",
    "proposal.waiting",
    "proposal.decided rejected",
    "wallet.frozen",
  ]);
  assert.deepEqual([events[2].data.reason, events[2].data.by, events[4].data.amount.atto], ["No", "owner", "2"]);
  assert.deepEqual((await drain(other, cursor)).events.map(({ type }) => type), ["payment.confirmed", "wallet.frozen"]);
  for (const bad of ["junk", `9${cursor}`]) await other.fails("INVALID_CURSOR", "events_wait", { cursor: bad });
});

Deno.test("long events are split over calls, and none is cut", async () => {
  await using wallet = await startWallet({ grant: { askAbove: inAtto(1) } });
  const agent = await wallet.agent();
  const cursor = await now(agent);
  const ids = Array.from({ length: 12 }, (_, number) => `${number}`.padEnd(128, "\x01"));
  for (const id of ids) {
    await agent.fails("APPROVAL_REQUIRED", "send", payment(id, 2));
    await decidePayment(wallet.owner, id, "rejected", undefined, "\x02".repeat(500));
  }
  const { events } = await drain(agent, cursor, ["payment.rejected"]);
  assert.deepEqual(events.map(({ data }) => [data.requestId, data.reason.length]), ids.map((id) => [id, 500]));
});

Deno.test("money counts once, names its invoice, and pays an invoice once", async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  await addAgent(wallet.owner, "shop", { access: "receive" });
  const [shop, other] = await Promise.all([wallet.agent({ args: ["--agent", "shop"] }), wallet.agent()]);
  const [cursor, invoice] = [await now(shop), await bill(shop, "order-1", "3")];
  for (
    const [to, amount, total] of [[invoice, 1, 1], [invoice, 2, 3], [invoice, 4, 7], [{ address: addressAt(0) }, 5, 12]]
  ) {
    await pay(wallet, to, amount);
    await reaches(wallet, 0, total);
  }
  const lines = async (agent) =>
    (await drain(agent, cursor)).events.map(({ type, data }) => `${type} ${data.amount.atto} ${data.invoice}`);
  await eventually(async () => (await lines(shop)).length >= 5);
  assert.deepEqual(await lines(shop), [
    "funds.received 1 order-1",
    "funds.received 2 order-1",
    "invoice.paid 3 order-1",
    "funds.received 4 order-1",
    "funds.received 5 undefined",
  ]);
  assert.deepEqual(await lines(other), ["funds.received 5 undefined"]);
});

Deno.test("an invoice that another copy of the wallet collected is still reported as paid", async () => {
  await using wallet = await startWallet();
  const first = await wallet.agent();
  const [cursor, invoice] = [await now(first), await bill(first, "order-1", "3")];
  await first[Symbol.asyncDispose]();
  await pay(wallet, invoice, 3);
  await claimElsewhere(wallet, invoice.index);
  const { events } = await (await wallet.agent()).ok("events_wait", {
    cursor,
    types: ["invoice.paid"],
    waitMs: 40_000,
  });
  assert.deepEqual(events.map(({ data }) => [data.invoice, data.received.atto, data.late]), [["order-1", "3", false]]);
});

Deno.test("wallet receive prints one received line for an invoice's payment, with its ID", async () => {
  await using wallet = await startWallet({ settings: { autoReceive: true } });
  const agent = await wallet.agent();
  const invoice = await bill(agent, "order-1", "3");
  await agent[Symbol.asyncDispose]();
  await using command = startPiped(wallet.server("--json", "wallet", "receive"));
  await pay(wallet, invoice, 3);
  await reaches(wallet, 0, 3);
  await pay(wallet, { address: addressAt(0) }, 1);
  const received = () =>
    command.output.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line)).filter(({ event }) =>
      event === "received"
    );
  await eventually(() => received().some(({ amount }) => amount.atto === "1"));
  assert.deepEqual(received().map(({ amount, invoice }) => [amount.atto, invoice]), [["3", "order-1"], [
    "1",
    undefined,
  ]]);
});

Deno.test("a cursor from before a rollback goes on from the rollback, and says so", async () => {
  await using wallet = await startWallet({ funds: { 0: 50 } });
  const copy = join(wallet.home, "copy");
  Deno.mkdirSync(copy, { mode: 0o700 });
  const database = new DatabaseSync(join(wallet.directory, DATABASE_FILE));
  database.prepare("VACUUM INTO ?").run(join(copy, DATABASE_FILE));
  database.close();
  Deno.chmodSync(join(copy, DATABASE_FILE), 0o600);
  const agent = await wallet.agent();
  await agent.ok("send", payment("a"));
  const cursor = await now(agent);

  const { args, ...launch } = wallet.server();
  await using later = await startAgent({ ...launch, args: args.with(-1, copy) });
  const page = await later.ok("events_wait", { cursor });
  assert.deepEqual([page.rewound, page.events[0].type, page.events[0].data.cause], [true, "wallet.paused", "rollback"]);
  assert.equal((await later.ok("events_wait", { cursor: page.cursor })).rewound, undefined);
});

Deno.test("after a restore, a cursor from before the backup goes on, and a later one is rewound", async () => {
  await using wallet = await startWallet({ funds: { 0: 50 } });
  await using agent = await agentOnClock(wallet, systemClock);
  const [path, passphrase] = [join(wallet.home, "wallet.backup"), () => Promise.resolve(PASSPHRASE)];
  const early = await now(agent);
  await agent.ok("send", payment("kept"));
  await writeBackup(wallet.owner, path, passphrase);
  await agent.ok("send", payment("lost"));
  const late = await now(agent);

  await using vault = await openVault(join(wallet.home, "restored"));
  const keeping = { store: "file", passphrase: PASSPHRASE };
  await restoreBackup(createOwner(vault, "test", passphrase), await openBackup(path, passphrase), keeping);
  await using restored = await agentOnClock({ ...wallet, vault }, systemClock);
  await restored.ok("wallet_freeze");
  const read = async (cursor) => {
    const { events, rewound } = await restored.ok("events_wait", { cursor });
    return [rewound, events.map(({ type }) => type)];
  };
  assert.deepEqual(await read(early), [undefined, ["payment.confirmed", "wallet.frozen"]]);
  assert.deepEqual(await read(late), [true, ["wallet.frozen"]]);
});

Deno.test("a server that is held to one budget hears nothing of another's payments", async () => {
  await using wallet = await startWallet({
    funds: { 0: 50 },
    grant: { askAbove: inAtto(1), budgets: { ads: "9", travel: "9" } },
  });
  const held = (budget) => agentOnClock(wallet, systemClock, budget && { budget });
  await using ads = await held("ads"), travel = await held("travel"), free = await held();
  const { cursor } = await ads.ok("events_wait");
  await travel.fails("APPROVAL_REQUIRED", "send", payment("trip", 2));
  await decidePayment(wallet.owner, "trip", "rejected");
  await travel.ok("send_batch", { batchId: "trips", payments: [{ destination: addressAt(50), amount: "1" }] });
  await travel.fails("SPENDING_LIMIT", "send", payment("trip-2", 20));
  await free.fails("SPENDING_LIMIT", "send", payment("trip-3", 20, { budget: "Travel" }));
  const seenBy = async (agent) => {
    const records = [...(await drain(agent, cursor)).events, ...(await agent.ok("audit_list")).items];
    return [...new Set(records.flatMap(({ data }) => data.requestId ?? []))].sort();
  };
  assert.deepEqual(await seenBy(ads), []);
  assert.deepEqual(await seenBy(travel), ["trip", "trip-2", "trip-3", "trips", "trips#1"]);
});
