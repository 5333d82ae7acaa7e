// Our targets, each beside the figure that @attocash/mcp 0.1.0 gave on a machine of the same kind.

import { table } from "../../lib/cli/layout.ts";
import { atto, keyAt } from "../../tests/support/wallet.ts";
import { timeStart } from "./start.ts";
import {
  type Agent,
  figure,
  newPayment,
  residentMib,
  type Rig,
  sleep,
  startRig,
  time,
  timeOnce,
  type Timing,
  untilWorkReady,
} from "./rig.ts";

const RUNS = 41;
const rows: string[][] = [];

function report(what: string, measured: number | Timing, unit: string, most: number, original: string): void {
  const [value, requests] = typeof measured === "number" ? [measured, ""] : [measured.ms, `${measured.requests}`];
  rows.push([
    what,
    `${Number.isInteger(value) ? value : figure(value)} ${unit}`,
    requests,
    `${most} ${unit}`,
    value <= most ? "met" : "MISSED",
    original,
  ]);
}

function timeWarmSend(rig: Rig, agent: Agent): Promise<Timing> {
  return time(rig.node, RUNS, () => agent.ok("send", newPayment()), () => untilWorkReady(agent));
}

async function idleMib(rig: Rig): Promise<number> {
  await using agent = await rig.agent();
  await sleep(3000);
  return residentMib(agent);
}

async function emptyJournal(): Promise<Timing> {
  await using rig = await startRig();
  report("Start to tools/list", await timeStart(rig.server()), "ms", 160, "479 ms");
  const { intercept } = rig.node;
  rig.node.intercept = (request) => new Promise((_, reject) => request.signal.addEventListener("abort", reject));
  report("Start to tools/list, silent node", await timeStart(rig.server()), "ms", 160, "10 s");
  rig.node.intercept = intercept;
  report("Idle memory", await idleMib(rig), "MiB", 100, "116 MiB");

  const agent = await rig.agent();
  await sleep(3000);
  report("A server's first send", await timeOnce(() => agent.ok("send", newPayment())), "ms", 1100, "");
  const send = await timeWarmSend(rig, agent);
  report("send, work cached", send, "ms", 10, "73 ms, 4 requests");
  const sendMany = () => Promise.all(Array.from({ length: 20 }, () => agent.ok("send", newPayment())));
  report("20 concurrent sends", await time(rig.node, 7, sendMany, () => untilWorkReady(agent)), "ms", 250, "1,735 ms");
  const agents = [agent, await rig.agent()];
  const outcomes: { error?: unknown }[] = await Promise.all(
    Array.from({ length: 120 }, (_, n) => agents[n % 2]!.outcome("send", newPayment())),
  );
  report(
    "120 concurrent sends, two processes",
    outcomes.filter((outcome) => outcome.error).length,
    "refused",
    0,
    "58 refused",
  );

  const pend = async (count: number) => {
    for (let n = 0; n < count; n++) await rig.node.ledger.faucet(keyAt(0), atto(1));
    await untilWorkReady(agent);
  };
  const receiveAll = async () => {
    if ((await agent.ok("receive_all", { limit: 100 })).results.length !== 100) {
      throw new Error("Not all were received");
    }
  };
  report(
    "receive_all, 100 pending",
    await time(rig.node, 3, receiveAll, () => pend(100)),
    "ms",
    1000,
    "5,852 ms, 501 requests",
  );
  await pend(3);
  report(
    "receivables_list, 3 pending",
    await time(rig.node, 3, () => agent.ok("receivables_list")),
    "ms",
    500,
    "3,008 ms",
  );
  let index = 0;
  report(
    "address_derive",
    await time(rig.node, RUNS, () => agent.ok("address_derive", { index: ++index })),
    "ms",
    3,
    "30 ms",
  );
  return send;
}

async function longJournal(emptySend: Timing): Promise<void> {
  await using rig = await startRig({ payments: 100_000 });
  report("Idle memory, 100,000 payments", await idleMib(rig), "MiB", 100, "680 MiB at 10,000");
  const agent = await rig.agent();
  const ratio = (await timeWarmSend(rig, agent)).ms / emptySend.ms;
  report("send at 100,000, to an empty journal", ratio, "x", 1.5, "58x at 10,000");
  const brief = await time(rig.node, RUNS, () => agent.ok("journal_list", { brief: true, limit: 50 }));
  for (const [tool, original] of [["limits_get", 627], ["journal_list", 279], ["wallet_status", 343]] as const) {
    // Whole results, as the original gives them.
    const timing = await time(rig.node, RUNS, () => agent.ok(tool, { brief: false }));
    report(`${tool} at 100,000`, timing, "ms", 5, `${original} ms at 10,000`);
  }
  report("journal_list at 100,000, brief", brief, "ms", 5, "");
}

async function manyAddresses(): Promise<void> {
  await using rig = await startRig({ addresses: 100 });
  const agent = await rig.agent();
  report(
    "balances_get, 100 addresses",
    await time(rig.node, RUNS, () => agent.ok("balances_get", { brief: false })),
    "ms",
    10,
    "45 ms, 100 requests",
  );
  const read = agent.tools.map(({ name, description, inputSchema }: Record<string, unknown>) =>
    `${name}${description}${JSON.stringify(inputSchema)}`
  );
  const bytes = new TextEncoder().encode(agent.client.getInstructions() + read.join("")).length;
  report(`What a model reads, ${read.length} tools`, bytes, "bytes", 22_170, "22,171 bytes, 36 tools");
}

export async function benchTargets(): Promise<void> {
  await longJournal(await emptyJournal());
  await manyAddresses();
  console.log(
    table(rows.splice(0), { header: ["", "Measured", "Requests", "Target", "", "The original"], right: [1, 2, 3] }),
  );
}
