// On a network like LIVE: the node is 50 ms away, a vote takes 200 ms, and the work server has four slots that each need
// a second. These are our own choice of a plausible network, not a measurement of LIVE.

import { table } from "../../lib/cli/layout.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import { receiveElsewhere } from "../../tests/support/other_wallet.ts";
import { startService, tokenFor } from "../../tests/support/service.ts";
import { isPublish } from "../../tests/support/test_node.ts";
import { atto, eventually, keyAt, stranger } from "../../tests/support/wallet.ts";
import { openOfficial } from "./peers.ts";
import { type Agent, figure, newPayment, type Rig, sleep, startRig, timeOnce } from "./rig.ts";

const [LATENCY_MS, VOTE_MS, WORK_MS, SLOTS] = [50, 200, 1000, 4];

type WorkServer = {
  name: string;
  workMs(): number; /** More open requests than this are answered 429. */
  limit?: number;
};

const STEADY: WorkServer = { name: "steady", workMs: () => WORK_MS };
/** A real search has no memory, so its times are exponential. */
const VARYING: WorkServer = { name: "varying", workMs: () => -WORK_MS * Math.log(1 - Math.random()) };
const LIMITED: WorkServer = { name: "429 above 2", workMs: () => WORK_MS, limit: 2 };

async function startLive(server: WorkServer) {
  const rig = await startRig({ work: "remote" });
  const slots = Array.from({ length: SLOTS }, () => 0);
  const counts = { works: 0, blocks: 0, open: 0 };
  rig.node.intercept = async (request, pass) => {
    await sleep(LATENCY_MS);
    if (isPublish(request) || new URL(request.url).pathname === "/transactions/stream") {
      if (request.method === "POST") await sleep(VOTE_MS).then(() => counts.blocks++);
    } else if (new URL(request.url).pathname === "/works") {
      if (counts.open >= (server.limit ?? Infinity)) {
        return new Response(null, { status: 429, headers: { "retry-after": "1" } });
      }
      const slot = slots.indexOf(Math.min(...slots));
      const doneAt = slots[slot] = Math.max(slots[slot]!, performance.now()) + server.workMs();
      counts.works++;
      counts.open++;
      await sleep(doneAt - performance.now());
      counts.open--;
    }
    return await pass();
  };
  /** Times the action from a quiet network, in ms a block, with the share of work that no block used. */
  const measure = async (blocks: number, action: () => Promise<unknown>) => {
    await sleep(3 * WORK_MS);
    await eventually(() => counts.open === 0);
    const [before, startedAt] = [{ ...counts }, performance.now()];
    await action();
    const ms = (performance.now() - startedAt) / blocks;
    await sleep(2 * LATENCY_MS);
    const works = counts.works - before.works;
    return { ms, wasted: Math.max(0, 1 - (counts.blocks - before.blocks) / works) };
  };
  return { rig, measure, [Symbol.asyncDispose]: () => rig[Symbol.asyncDispose]() };
}

const atOnce = (count: number, action: () => Promise<unknown>) => Promise.all(Array.from({ length: count }, action));
const row = (what: string, ours: { ms: number; wasted: number }, theirMs?: number) => [
  what,
  figure(ours.ms),
  `${Math.round(100 * ours.wasted)}%`,
  ...theirMs ? [figure(theirMs), `${figure(theirMs / ours.ms)}x`] : ["", ""],
];

async function sends(server: WorkServer, count: number): Promise<string[]> {
  await using live = await startLive(server);
  const agent = await live.rig.agent();
  const ours = await live.measure(count, () => atOnce(count, () => agent.ok("send", newPayment())));
  const { official, theirSend } = await openOfficial(live.rig);
  // The official wallet gives up at a 429.
  const theirs = server.limit ? undefined : await live.measure(20, () => atOnce(20, theirSend));
  official.close();
  return row(`${count} sends at once, work ${server.name}`, ours, theirs?.ms);
}

async function agents(count: number, each: number): Promise<string[]> {
  await using live = await startLive(STEADY);
  await using service = await startService(live.rig);
  const all: Agent[] = [];
  while (all.length < count) all.push(await service.agent(await tokenFor(live.rig, `agent-${all.length}`)));
  const ours = await live.measure(
    count * each,
    () => Promise.all(all.map((agent) => atOnce(each, () => agent.ok("send", newPayment())))),
  );
  return row(`${count} x ${each} sends at once, by agents over HTTP`, ours);
}

async function batch(count: number): Promise<string[][]> {
  await using live = await startLive(STEADY);
  const agent = await live.rig.agent();
  const pay = async (batchId: string, length: number) => {
    const payments = Array.from({ length }, () => ({ destination: stranger(), amount: "0.001" }));
    while ((await agent.ok("send_batch", { batchId, payments })).status === "unfinished");
  };
  const ours = await live.measure(count, () => pay("alone", count));
  const running = pay("beside", count / 2);
  await sleep(3 * WORK_MS);
  const lone = await timeOnce(() => agent.ok("send", newPayment()));
  await running;
  return [row(`A batch of ${count} rows`, ours), ["One payment while a batch runs, in all", figure(lone), "", "", ""]];
}

const pend = ({ node }: Rig, count: number) => atOnce(count, () => node.ledger.faucet(keyAt(0), atto(1)));
const height = async ({ node }: Rig) => (await node.ledger.account(keyAt(0)))!.height;

async function untilGrown(rig: Rig, blocks: number, cause: () => Promise<unknown>): Promise<void> {
  const wanted = await height(rig) + BigInt(blocks);
  await cause();
  while (await height(rig) < wanted) await sleep(10);
}

async function incoming(): Promise<string[][]> {
  await using live = await startLive(STEADY);
  const { rig, measure } = live;
  const agent: Agent = await rig.agent();
  await pend(rig, 20);
  const all = await measure(20, () => agent.ok("receive_all", { limit: 20 }));
  await agent.ok("wallet_configure", { autoReceive: true });
  const automatic = await measure(20, () => untilGrown(rig, 20, () => pend(rig, 20)));
  const { invoice } = await agent.ok("invoice_create", { id: "bench", amount: "1" });
  const paid = await measure(
    1,
    () => untilGrown(rig, 1, () => rig.node.ledger.faucet(parseAddress(invoice.address), atto(1))),
  );
  return [
    row("receive_all, 20 pending", all),
    row("20 payments, received automatically", automatic),
    row("An invoice's payment until it is spendable, in all", paid),
  ];
}

async function consolidation(): Promise<string[]> {
  await using live = await startLive(STEADY);
  const { rig } = live;
  const indexes = Array.from({ length: 11 }, (_, index) => index + 1);
  for (const index of indexes) await receiveElsewhere(rig.node.ledger, index, atto("0.5"));
  await rig.allow({ pool: { indexes, consolidate: true } });
  const agent = await rig.agent();
  await sleep(2 * WORK_MS);
  const ours = await live.measure(21, () => agent.ok("send", { ...newPayment(), amount: "5.5" }));
  return row("One payment gathered from 11 accounts", ours);
}

export async function benchLive(): Promise<void> {
  const rows = [];
  for (const [server, count] of [[STEADY, 20], [STEADY, 70], [VARYING, 20], [LIMITED, 20]] as const) {
    rows.push(await sends(server, count));
  }
  for (const [count, each] of [[1, 20], [3, 7], [20, 1]] as const) rows.push(await agents(count, each));
  rows.push(...await batch(70), ...await incoming(), await consolidation());
  console.log(
    table(rows, {
      header: ["", "Ours, ms a block", "Work wasted", "commons-wallet", "Theirs ÷ ours"],
      right: [1, 2, 3, 4],
    }),
  );
}
