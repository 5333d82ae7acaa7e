// @ts-nocheck: tests carry no annotations, and a typed script imports this.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { parseAddress } from "../../lib/protocol/address.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import { findPayment } from "../../lib/vault/journal/payments.ts";
import { reading } from "../../lib/vault/context.ts";
import { Random } from "../simulator/random.ts";
import { caps, eventually, keyAt, startAgent, startWallet, stranger } from "./wallet.ts";
import { isPublish } from "./test_node.ts";

const ACCOUNTS = [0, 1];
const SENDS_AT_ONCE = 2;

export const processIdOf = (agent) => agent.client.transport.pid;
export const paidTo = async (wallet, address) =>
  (await wallet.node.ledger.receivables(parseAddress(address))).map(({ amount }) => amount).sort((a, b) =>
    Number(a - b)
  );

/** Keeps the next publish from the ledger until `release`. `arrived` resolves when it has come. */
export function holdNextPublish({ node }) {
  const [arrival, gate] = [Promise.withResolvers(), Promise.withResolvers()];
  node.intercept = async (request, pass) => {
    if (!isPublish(request)) return await pass();
    node.intercept = null;
    // A copy, so that it outlives its sender.
    const copy = new Request(request.url, { method: "POST", headers: request.headers, body: await request.text() });
    arrival.resolve();
    await gate.promise;
    return await pass(copy);
  };
  return { arrived: arrival.promise, release: gate.resolve };
}

/** Holds the write lock meanwhile: a server also writes in the background, and would keep that lock while stopped. */
export function suspendBetweenWrites({ vault }, agent) {
  const pid = processIdOf(agent);
  const state = () => new Deno.Command("ps", { args: ["-o", "state=", "-p", `${pid}`] }).outputSync().stdout;
  return vault.database.write(async () => {
    Deno.kill(pid, "SIGSTOP");
    await eventually(() => new TextDecoder().decode(state()).startsWith("T"));
  });
}

/**
 * Servers on one profile pay without a pause, and each is killed at a random moment and started again. Then every
 * request must have been paid exactly once. Request N pays N raw, so the ledger alone shows which were paid.
 */
export async function killDuringSends({ kills, servers, seed, onKill = (_count) => {} }) {
  const funds = Object.fromEntries(ACCOUNTS.map((index) => [index, 10]));
  await using wallet = await startWallet({ funds, grant: { policy: caps(1, 10) }, node: { confirmationMs: 5 } });
  const run = { wallet, random: new Random(seed), destination: stranger(), count: 0, cutOff: [], hashes: new Map() };
  wallet.node.intercept = async (request, pass) => {
    // A request takes time to travel, and one that is still on its way dies with its sender.
    if (isPublish(request)) await sleep(run.random.between(0, 40));
    return await pass();
  };
  const figures = { kills: 0, cutOff: {} };
  let lives = 0;
  await Promise.all(Array.from({ length: servers }, async () => {
    while (lives++ < kills) {
      for (const number of await liveAndDie(run)) {
        const state = await stateOf(wallet, number);
        figures.cutOff[state] = (figures.cutOff[state] ?? 0) + 1;
        run.cutOff.push(number);
      }
      onKill(++figures.kills);
    }
  }));
  const agent = await wallet.agent();
  for (const number of run.cutOff) await pay(run, agent, number);
  await checkRecords(run, agent);
  return { ...figures, payments: run.count };
}

async function pay({ destination, hashes }, agent, number) {
  const { hash } = await agent.ok("send", { destination, amount: `${number}`, unit: "RAW", requestId: `${number}` });
  hashes.set(number, hash);
}

/** Returns the requests that were cut off. Any answer but success fails the run. */
async function liveAndDie(run) {
  const { wallet, random } = run;
  await using agent = await startAgent(wallet.server());
  const [inFlight, warm] = [new Set(), Promise.withResolvers()];
  let killed = false;
  const keepPaying = async () => {
    while (!killed) {
      const number = run.cutOff.shift() ?? ++run.count;
      inFlight.add(number);
      try {
        await pay(run, agent, number);
      } catch (error) {
        if (killed && !(error instanceof assert.AssertionError)) return;
        throw error;
      }
      inFlight.delete(number);
      warm.resolve();
    }
  };
  const paying = Promise.all(Array.from({ length: SENDS_AT_ONCE }, keepPaying));
  // Mostly in full flow, and sometimes while it reads its key or finishes what the last one left.
  await Promise.race([paying, random.chance(0.85) ? warm.promise : sleep(random.between(0, 1000))]);
  await sleep(random.between(0, 120));
  killed = true;
  Deno.kill(processIdOf(agent), "SIGKILL");
  await paying;
  return inFlight;
}

async function stateOf({ owner, node }, number) {
  const payment = await reading(owner, (tx) => findPayment(tx, `${number}`));
  if (!payment) return "before signing";
  if (payment.status === "published") return "recorded as published, but unanswered";
  return await node.ledger.transaction(payment.hash) ? "confirmed, but not recorded" : "signed, but not confirmed";
}

async function checkRecords({ wallet, destination, count, hashes }, agent) {
  const numbers = Array.from({ length: count }, (_, n) => BigInt(n + 1));
  assert.deepEqual(await paidTo(wallet, destination), numbers);
  const chains = await Promise.all(ACCOUNTS.map((index) => wallet.node.ledger.chain(keyAt(index))));
  const sends = chains.flat().filter(({ block }) => block.type === "SEND");
  assert.deepEqual(new Map(sends.map(({ block }) => [Number(block.amount), hashBlock(block)])), hashes);
  const { pendingRaw, rolling: [{ usedRaw }] } = await agent.ok("limits_get");
  assert.deepEqual([pendingRaw, usedRaw], ["0", `${count * (count + 1) / 2}`]);
  assert.equal((await agent.ok("audit_verify")).valid, true);
  const { integrity_check } = await wallet.vault.database.read((sql) => sql.get("PRAGMA integrity_check"));
  assert.equal(integrity_check, "ok");
}
