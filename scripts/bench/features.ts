// Each feature through each interface that offers it, at a usual size and at ten times that, on random inputs.

import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { join } from "node:path";
import { table } from "../../lib/cli/layout.ts";
import { DAY_MS } from "../../lib/core/clock.ts";
import { openWallet } from "../../lib/library/wallet.ts";
import { serveLedger } from "../../lib/playground/serve.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import { addDestination, issueToken } from "../../lib/vault/owner_api.ts";
import { redeem, runDashboard, skipBrowser, startBrowser } from "../../tests/dashboard/support.ts";
import { serveChains } from "../../tests/support/long_chains.ts";
import { converse, inShell, YES } from "../../tests/support/owner.ts";
import { startService, tokenFor } from "../../tests/support/service.ts";
import { runPiped } from "../../tests/support/terminal.ts";
import { atto, eventually, keyAt, program, stranger } from "../../tests/support/wallet.ts";
import { seedJournal } from "./journal.ts";
import { approvedSeller } from "./purchases.ts";
import { type Agent, figure, newPayment, type Rig, startRig, time, timeOnce, unscanned } from "./rig.ts";

/** The usual sizes. Ten times as many waiting payments or agents is the most that a wallet may have. */
const USUAL = { payments: 10_000, rows: 50, answerKb: 50, invoices: 10, waiting: 5, agents: 10, accounts: 10 };
const RUNS = 5;

type Size = typeof USUAL;
type Call = Agent["ok"];
type Launch = ReturnType<Rig["server"]>;
/** Records a figure, which is in milliseconds unless its name says otherwise. */
type Note = (name: string, value: number) => void;

const many = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));
const newRow = () => ({ destination: stranger(), amount: `0.00${randomInt(1, 1e7)}` });

async function startWithHistory({ payments }: Size): Promise<Rig> {
  const rig = await startRig();
  await seedJournal(rig.vault, payments, 365 * DAY_MS);
  return rig;
}

const INTERFACES: Record<string, (rig: Rig, open: AsyncDisposableStack) => Promise<Call> | Call> = {
  stdio: async (rig, open) => open.use(await rig.agent()).ok,
  async HTTP(rig, open) {
    const service = open.use(await startService(rig));
    return unscanned(await service.agent(await issueToken(rig.owner, "default"))).ok;
  },
  // The library always runs the source, with this process's environment.
  async library(rig, open) {
    const before = Deno.env.toObject();
    for (const [name, value] of Object.entries<string>(rig.env)) Deno.env.set(name, value);
    const wallet = open.use(await openWallet({ dataDir: rig.directory }));
    for (const name in rig.env) name in before ? Deno.env.set(name, before[name]!) : Deno.env.delete(name);
    return wallet.call as Call;
  },
  terminal: (rig) => async (tool: string, input = {}) => {
    const { json } = await runPiped(rig.server("--json", "call", tool, "--input", JSON.stringify(input)));
    assert.equal(json.error, undefined);
    return json.result;
  },
};

async function agentsTools(size: Size, note: Note): Promise<void> {
  await using rig = await startWithHistory(size);
  await using seller = await approvedSeller(rig);
  seller.answer = () => Response.json(many(size.answerKb * 25, () => crypto.randomUUID()));
  for (const [through, connect] of Object.entries(INTERFACES)) {
    await using open = new AsyncDisposableStack();
    const call = await connect(rig, open);
    const once = async (name: string, action: () => Promise<unknown>) =>
      note(`${name}, ${through}`, await timeOnce(action));
    const often = async (name: string, action: () => Promise<unknown>) =>
      note(`${name}, ${through}`, (await time(rig.node, RUNS, action)).ms);

    await often("paid_fetch", () => call("paid_fetch", seller.newPurchase()));
    let { cursor } = await call("events_wait");
    const batch = { batchId: through, payments: many(size.rows, newRow) };
    await once("send_batch", async () => assert.equal((await call("send_batch", batch)).status, "paid"));
    await once("events_wait, the batch's events", async () => {
      for (let read = 0, page; read < size.rows; read += page.events.length, cursor = page.cursor) {
        page = await call("events_wait", { cursor });
      }
    });
    await often("spending_summary, a year by payee", () => call("spending_summary", { since: "2020-01-01" }));
    await once("audit_verify", async () => assert.ok((await call("audit_verify")).valid));
    await often("invoice_create", () => call("invoice_create", { id: crypto.randomUUID(), amount: "1" }));
  }
}

async function events(size: Size, note: Note): Promise<void> {
  await using rig = await startWithHistory(size);
  const delivered: string[] = [];
  await using shop = new AsyncDisposableStack();
  const { url, close } = serveLedger({
    handle: async (request: Request) => (delivered.push((await request.json()).type), new Response()),
  });
  shop.defer(close);
  await addDestination(rig.owner, { kind: "webhook", url, secret: `whsec_${"A".repeat(44)}` });
  const agent = await rig.agent();
  const untilDelivered = (type: string, count: number) =>
    eventually(() => delivered.filter((seen) => seen === type).length >= count, 300_000);

  await agent.ok("send_batch", { batchId: "events", payments: many(size.rows, newRow) });
  note(
    "Webhooks, from a batch's end to its last",
    await timeOnce(() => untilDelivered("payment.confirmed", size.rows)),
  );
  const addresses: string[] = [];
  for (let id = 0; id < size.invoices; id++) {
    addresses.push((await agent.ok("invoice_create", { id: `${id}`, amount: "1" })).invoice.address);
  }
  note("invoice_list, stdio", (await time(rig.node, RUNS, () => agent.ok("invoice_list"))).ms);
  const pay = () => rig.node.ledger.faucet(parseAddress(addresses.pop()!), atto(1));
  const { cursor } = await agent.ok("events_wait");
  const waiting = agent.ok("events_wait", { cursor, types: ["invoice.paid"], waitMs: 30_000 });
  note("One invoice paid, until events_wait says so", await timeOnce(() => pay().then(() => waiting)));
  const payRest = () =>
    Promise.all(many(addresses.length, pay)).then(() => untilDelivered("invoice.paid", size.invoices));
  note("The other invoices paid at once, until the last webhook", await timeOnce(payRest));
}

async function manyAgents(size: Size, note: Note): Promise<void> {
  await using rig = await startRig();
  await using service = await startService(rig);
  const agents: Agent[] = [];
  for (let count = 0; count < size.agents; count++) {
    agents.push(unscanned(await service.agent(await tokenFor(rig, `agent-${count}`))));
  }
  const all = (tool: string, input: () => object) =>
    time(rig.node, 3, () => Promise.all(agents.map((agent) => agent.ok(tool, input()))));
  note("Every agent reads its limits at once, HTTP", (await all("limits_get", () => ({}))).ms);
  note("Every agent pays at once, HTTP", (await all("send", newPayment)).ms);
}

/** Leaves payments waiting for the owner, and returns their request IDs. */
async function askOwner(rig: Rig, count: number): Promise<string[]> {
  await rig.allow({ askAbove: { amount: "0", unit: "RAW" } });
  await using agent = await rig.agent();
  const orders = many(count, newPayment);
  for (const order of orders) await agent.fails("APPROVAL_REQUIRED", "send", order);
  return orders.map(({ requestId }) => requestId);
}

async function ownersCommands(size: Size, note: Note): Promise<void> {
  const command = async (name: string, launch: Launch, steps: unknown[] = []) =>
    note(`${name}, terminal`, await timeOnce(() => converse(launch, steps as [])));
  {
    await using rig = await startRig({ addresses: size.accounts });
    await command("withdraw --all", rig.server("withdraw", stranger(), "--all"), [YES]);
  }
  await using rig = await startWithHistory(size);
  const inHome = (name: string) => join(rig.home, name);
  const rows = many(size.rows, newRow).map(({ destination, amount }) => `${destination},${amount}\r\n`);
  Deno.writeTextFileSync(inHome("rows.csv"), `Address,Amount\r\n${rows.join("")}`);
  await command("send-batch", rig.server("send-batch", inHome("rows.csv")), [YES]);
  await command("approve", rig.server("approve", (await askOwner(rig, size.waiting))[0]), [YES]);

  const withPeak = (launch: Launch) => inShell(launch, 'echo "pid $$"; exec "$@"');
  const notePeak = (name: string) => async ({ screen }: { screen(): Promise<string> }) =>
    note(`${name}, peak MiB`, await peakMib(/pid (\d+)/.exec(await screen())![1]!));
  const backup = withPeak(rig.server("wallet", "backup", "--to", inHome("backup")));
  await command("wallet backup", backup, [
    [/for the backup/, "backup words"],
    [/again/, "backup words"],
    notePeak("wallet backup"),
  ]);
  const restore = { ...program("--data-dir", inHome("restored"), "wallet", "restore", inHome("backup")), env: rig.env };
  await command("wallet restore", withPeak(restore), [
    [/of the backup/, "backup words"],
    YES,
    notePeak("wallet restore"),
  ]);

  rig.node.intercept = serveChains(new Map([[keyAt(0), { height: size.payments }]]));
  await command("export", rig.server("export", "--to", inHome("statement.csv")));
}

/** Waits for a process to end. Only Linux gives the figure. */
async function peakMib(pid: string): Promise<number> {
  let peak = NaN;
  await eventually(async () => {
    const kib = /^VmHWM:\s+(\d+)/m.exec(await Deno.readTextFile(`/proc/${pid}/status`).catch(() => ""))?.[1];
    if (kib) peak = Number(kib) / 1024;
    return !kib;
  }, 300_000);
  return peak;
}

const SEARCHES = [
  {},
  { payee: "shop 17" },
  { payee: "nobody" },
  { reason: "number 4712" },
  { reason: "ÜBERSETZUNG" },
  { payee: "shop", reason: "report", agent: "default", status: "published", sinceMs: 1 },
];

async function dashboard(size: Size, note: Note): Promise<void> {
  await using rig = await startWithHistory(size);
  await askOwner(rig, size.waiting);
  const launch = () => runDashboard(rig.server("dashboard", "--no-open"));
  if (!skipBrowser) {
    await using browser = await startBrowser();
    const page = await browser.open("about:blank");
    await using terminal = await launch();
    const open = () => page.goto(terminal.link).then(() => page.locator(".balance").getByText("ATTO").waitFor());
    note("Opening in Chromium, until the balance shows, dashboard", await timeOnce(open));
  }
  await using terminal = await launch();
  const { ask, view } = await redeem(terminal.link);
  const ok = async (request: object) => assert.equal((await ask(request)).status, 200);
  const searches = [];
  for (const filter of SEARCHES) {
    searches.push((await time(rig.node, RUNS, () => ok({ action: "payments", filter, offset: 0 }))).ms);
  }
  note("The slowest search, dashboard", Math.max(...searches));
  note("Exporting every payment, dashboard", await timeOnce(() => ok({ action: "export", filter: {} })));
  const next = async () => (await view()).waiting[0].digest;
  note("Approving, dashboard", (await time(rig.node, 3, (digest) => ok({ action: "approve", digest }), next)).ms);
}

export const PARTS = { agentsTools, events, manyAgents, ownersCommands, dashboard };

export async function benchFeatures(parts = Object.values(PARTS)): Promise<void> {
  const tenfold = Object.fromEntries(Object.entries(USUAL).map(([name, count]) => [name, 10 * count])) as Size;
  console.log(`The usual size: ${JSON.stringify(USUAL)}\n`);
  for (const part of parts) {
    const figures = new Map<string, number[]>();
    for (const size of [USUAL, tenfold]) {
      await part(size, (name, value) => figures.set(name, [...figures.get(name) ?? [], value]));
    }
    const rows = [...figures].map(([name, [one, ten]]) => [name, ...[one!, ten!, ten! / one!].map(figure)]);
    console.log(`${table(rows.sort(), { header: ["ms", "Usual", "Tenfold", "Ratio"], right: [1, 2, 3] })}\n`);
  }
}
