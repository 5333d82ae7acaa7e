// What a paid call costs when work is ready, with the seller and the node each at a distance.

import { table } from "../../lib/cli/layout.ts";
import { delay, systemClock } from "../../lib/core/clock.ts";
import { startSeller } from "../../tests/support/seller.ts";
import { figure, median, type Rig, startRig, untilWorkReady } from "./rig.ts";

const RUNS = 15;
const LATENCIES_MS = [0, 50];

/** An approved seller that answers each request after that delay. It reaches the ledger without one. */
export async function approvedSeller(rig: Rig, latencyMs = 0) {
  const seller = startSeller(rig.node, {});
  const { handle } = seller;
  if (latencyMs > 0) seller.handle = (request: Request) => delay(systemClock, latencyMs).then(() => handle(request));
  await rig.allow({ sites: [seller.url] });
  const newPurchase = () => ({ url: `${seller.url}/report`, maxAmount: "1", requestId: crypto.randomUUID() });
  return Object.assign(seller, { newPurchase });
}

export async function benchPurchases(): Promise<void> {
  const rows = [];
  for (const latencyMs of LATENCIES_MS) {
    await using rig = await startRig({ latencyMs });
    await using seller = await approvedSeller(rig, latencyMs);
    const agent = await rig.agent();
    const runs = [];
    for (let run = 0; run <= RUNS; run++) {
      await untilWorkReady(agent);
      rig.node.requests.length = seller.requests.length = 0;
      const startedAt = performance.now();
      const { payment } = await agent.ok("paid_fetch", seller.newPurchase());
      const ms = performance.now() - startedAt;
      if (payment.status !== "paid") throw new Error(`The purchase is ${payment.status}`);
      // Work for the next block is asked for afterwards, and no call waits for it.
      const node = rig.node.requests.filter((request: string) => request !== "POST /works").length;
      runs.push({ ms, seller: seller.requests.length, node });
    }
    const [first, ...warm] = runs;
    const most = (key: "seller" | "node") => `${Math.max(...warm.map((run) => run[key]))}`;
    rows.push([
      `${latencyMs}`,
      figure(median(warm.map(({ ms }) => ms))),
      most("seller"),
      most("node"),
      figure(first!.ms),
    ]);
  }
  const header = [
    "Each request takes, ms",
    "Paid call, ms",
    "Seller requests, most",
    "Node requests, most",
    "First call, ms",
  ];
  console.log(table(rows, { header, right: [0, 1, 2, 3, 4] }));
}
