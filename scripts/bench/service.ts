// The HTTP service: a call beside the same on stdio, a payment beside another agent's flood, and memory under load.

import { existsSync } from "node:fs";
import { table } from "../../lib/cli/layout.ts";
import { ERAS } from "../../tests/mcp/clients.ts";
import { startService, tokenFor } from "../../tests/support/service.ts";
import { startAgent } from "../../tests/support/wallet.ts";
import {
  type Agent,
  figure,
  median,
  newPayment,
  processFamily,
  type Rig,
  sleep,
  startRig,
  time,
  unscanned,
  untilWorkReady,
} from "./rig.ts";

type Service = Awaited<ReturnType<typeof startService>>;

const TARGET = { extraMs: 2, mib: 500, growth: 0.05 };
const PAIRS = 600;
const FLOOD_CONNECTIONS = 300;
const AGENTS = 20;
const CALLS = 100_000;
const SAMPLES = 10;
const READS = ["wallet_status", "limits_get", "balances_get", "labels_list"];
const CALLS_PER_PAYMENT = 100;

const verdict = (isMet: boolean) => isMet ? "met" : "MISSED";

export async function benchService(): Promise<void> {
  for (const part of [measureMemory, compareWithStdio, payDuringFlood]) {
    await using rig = await startRig();
    await using service = await startService(rig);
    console.log(`${await part(rig, service)}\n`);
  }
}

async function compareWithStdio(rig: Rig, service: Service): Promise<string> {
  const rows = [];
  for (const era of ERAS) {
    await using stdio = await startAgent(rig.server(), { era });
    const agents = [stdio, await service.agent(await tokenFor(rig, era), { era })].map(unscanned);
    const times: number[][] = [[], []];
    // In turns, so that both meet the same load. The first half warms up.
    for (let call = 0; call < 4 * PAIRS; call++) {
      const startedAt = performance.now();
      await agents[call % 2]!.ok("wallet_status");
      if (call >= 2 * PAIRS) times[call % 2]!.push(performance.now() - startedAt);
    }
    const [piped, served] = times.map(median) as [number, number];
    rows.push([era, ...[piped, served, served - piped].map(figure), verdict(served - piped <= TARGET.extraMs)]);
  }
  const header = ["wallet_status", "stdio, ms", "HTTP, ms", "Extra", `Within ${TARGET.extraMs} ms`];
  return table(rows, { header, right: [1, 2, 3] });
}

async function payDuringFlood(rig: Rig, service: Service): Promise<string> {
  const payer = unscanned(await service.agent(await tokenFor(rig, "payer")));
  const flooder: Agent = await service.agent(await tokenFor(rig, "flooder"));
  const pay = async () =>
    figure((await time(rig.node, 21, () => payer.ok("send", newPayment()), () => untilWorkReady(payer))).ms);
  const rows = [["Quiet", await pay()]];
  let isFlooding = true;
  const floods = Array.from({ length: FLOOD_CONNECTIONS }, async () => {
    while (isFlooding) await flooder.call("limits_get").catch(() => {});
  });
  await sleep(2000);
  rows.push([`Another agent floods on ${FLOOD_CONNECTIONS} connections`, await pay()]);
  isFlooding = false;
  await Promise.all(floods);
  return table(rows, { header: ["", "send, ms"], right: [1] });
}

async function measureMemory(rig: Rig, service: Service): Promise<string> {
  const agents: Agent[] = [];
  for (let count = 0; count < AGENTS; count++) {
    agents.push(unscanned(await service.agent(await tokenFor(rig, `agent-${count}`), { era: ERAS[count % 2] })));
  }
  const samples: { calls: number; perSecond: number; resident: number; proportional: number }[] = [];
  for (let calls = 0; calls < CALLS;) {
    const [goal, startedAt] = [calls + CALLS / SAMPLES, performance.now()];
    await Promise.all(agents.map(async (agent) => {
      while (calls < goal) {
        if (++calls % CALLS_PER_PAYMENT === 0) await agent.ok("send", newPayment());
        else await agent.ok(READS[calls % READS.length]!);
      }
    }));
    const perSecond = 1000 * CALLS / SAMPLES / (performance.now() - startedAt);
    samples.push({ calls, perSecond, ...memoryOf(service.pid!) });
    rig.node.requests.length = 0;
  }
  const used = samples.map(({ resident }) => resident);
  const growth = median(used.slice(-3)) / median(used.slice(2, 5)) - 1;
  const rows = samples.map((sample) => Object.values(sample).map(figure));
  const header = [`Calls by ${AGENTS} agents`, "A second", "Resident MiB, summed", "MiB, shared pages once"];
  return [
    table(rows, { header, right: [0, 1, 2, 3] }),
    `At most ${figure(Math.max(...used))} MiB, under ${TARGET.mib}: ${verdict(Math.max(...used) < TARGET.mib)}`,
    `From 40,000 to 90,000 calls ${(100 * growth).toFixed(1)}% more, level: ${verdict(growth < TARGET.growth)}`,
  ].join("\n");
}

/** Every process maps the same program, so adding up resident sizes counts it many times. Only Linux says by how much. */
function memoryOf(pid: number): { resident: number; proportional: number } {
  const total = { resident: 0, proportional: 0 };
  for (const member of processFamily(pid)) {
    const path = `/proc/${member.pid}/smaps_rollup`;
    total.resident += member.mib;
    if (existsSync(path)) total.proportional += Number(/^Pss: +(\d+)/m.exec(Deno.readTextFileSync(path))![1]) / 1024;
  }
  return total;
}
