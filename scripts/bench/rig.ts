import { delay, systemClock } from "../../lib/core/clock.ts";
import { saveAddress } from "../../lib/vault/accounts/addresses.ts";
import { writing } from "../../lib/vault/context.ts";
import { receiveElsewhere } from "../../tests/support/other_wallet.ts";
import type { TestNode } from "../../tests/support/test_node.ts";
import { atto, caps, eventually, SEED, startWallet, stranger } from "../../tests/support/wallet.ts";
import { seedJournal } from "./journal.ts";

export type Shape = { payments?: number; addresses?: number; latencyMs?: number; work?: "auto" | "remote" };
export type Rig = Awaited<ReturnType<typeof startWallet>> & { node: TestNode };
export type Agent = Awaited<ReturnType<Rig["agent"]>>;
export type Timing = { ms: number; requests: number };

export const sleep = (ms: number) => delay(systemClock, ms);
export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
export const figure = (value: number) => value.toFixed(value < 1 ? 2 : value < 100 ? 1 : 0);
export const newPayment = () => ({ destination: stranger(), amount: "0.01", requestId: crypto.randomUUID() });

/** A funded wallet with caps in force and a history of that size, on a node that answers after that delay. */
export async function startRig(
  { payments = 0, addresses = 1, latencyMs = 0, work = "auto" }: Shape = {},
): Promise<Rig> {
  const grant = { policy: caps(10, 100_000), messageSigningIndexes: [0] };
  const rig: Rig = await startWallet({ funds: { 0: 10_000 }, grant, settings: { work } });
  await seedJournal(rig.vault, payments);
  for (let index = 1; index < addresses; index++) {
    await writing(rig.owner, (tx) => saveAddress(tx, index, SEED, true));
    await receiveElsewhere(rig.node.ledger, index, atto(1));
  }
  rig.node.intercept = async (request, pass) => {
    if (latencyMs > 0) await sleep(latencyMs);
    return new URL(request.url).pathname === "/projections/metrics" ? Response.json(todaysMetrics()) : await pass();
  };
  const connect = rig.agent;
  rig.agent = async () => unscanned(await connect());
  return rig;
}

/** The tests' client also searches every reply for secrets, which no real client would spend time on. */
export function unscanned(agent: Agent): Agent {
  const ok = async (tool: string, input = {}) => {
    const { result, error } = (await agent.call(tool, input)).structuredContent;
    if (error) throw new Error(`${tool}: ${error.code}: ${error.message}`);
    return result;
  };
  return { ...agent, ok };
}

function todaysMetrics() {
  return { metrics: [{ name: "price.usd", date: new Date().toISOString().slice(0, 10), value: "0.00003594" }] };
}

export async function timeOnce(action: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await action();
  return performance.now() - startedAt;
}

/** The median of several runs, after one that is not counted. `prepare` is not timed. */
export async function time<T>(
  node: TestNode,
  runs: number,
  action: (prepared: T) => Promise<unknown>,
  prepare: () => T | Promise<T> = () => undefined as T,
): Promise<Timing> {
  const timings: Timing[] = [];
  for (let run = 0; run <= runs; run++) {
    const prepared = await prepare();
    const [requestsBefore, startedAt] = [node.requests.length, performance.now()];
    await action(prepared);
    if (run > 0) timings.push({ ms: performance.now() - startedAt, requests: node.requests.length - requestsBefore });
  }
  return { ms: median(timings.map(({ ms }) => ms)), requests: median(timings.map(({ requests }) => requests)) };
}

export async function untilWorkReady(agent: Agent): Promise<void> {
  await sleep(5);
  await eventually(async () => (await agent.ok("pool_get")).accounts[0].workReady);
}

/** The resident memory of a server and its supervisor in MiB. Pages that they share are counted twice. */
export function residentMib(agent: Agent): number {
  const { pid } = agent.client.transport as { pid: number };
  return processFamily(pid).reduce((sum, { mib }) => sum + mib, 0);
}

/** A process and its children, each with its resident memory. */
export function processFamily(pid: number): { pid: number; mib: number }[] {
  const { stdout } = new Deno.Command("ps", { args: ["-A", "-o", "pid=,ppid=,rss="] }).outputSync();
  const rows = new TextDecoder().decode(stdout).trim().split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return rows.filter((row) => row.slice(0, 2).includes(pid)).map(([id, , kib]) => ({ pid: id!, mib: kib! / 1024 }));
}
