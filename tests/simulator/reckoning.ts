import { sum } from "../../lib/protocol/amount.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import type { Result } from "../../lib/tools/types.ts";
import type { GrantChange } from "../../lib/vault/db/grant_terms.ts";
import { decidePayment, listDecisions } from "../../lib/vault/profile/decisions.ts";
import { type Agent, newOrder, principalOf, send } from "./agent.ts";
import { answerAndPay } from "./approvals.ts";
import { BUDGETS, IDENTITIES, INDEXES, KEYS, ownId, SITE, STRANGERS } from "./cast.ts";
import { grantTo } from "./identities.ts";
import { checkInvoices } from "./invoices.ts";
import { type Order, pays } from "./model.ts";
import { answerWaiting, cancel, changeGrant, isUnfinished, ownerOf, resume, sendAsOwner, setFrozen } from "./owner.ts";
import { type Machine, Process } from "./process.ts";
import { checkPurchases } from "./purchases.ts";
import type { World } from "./world.ts";

const ATTEMPTS = 3;

/** A fresh server of one agent, which does no work in the background. */
type Auditor = Pick<Agent, "identity" | "process">;

/** It refuses nothing, and its one window counts everything. */
export const OPEN_GRANT: GrantChange = {
  access: "spend",
  accessExpiresAt: null,
  policy: { perRequest: null, rolling: [{ days: 3650, amount: `${10n ** 15n}`, unit: "RAW" }] },
  pool: { indexes: INDEXES, consolidate: true },
  recipientAllowlist: null,
  sites: [SITE],
  askAbove: null,
  paymentsPerMinute: 1000,
  budgets: Object.fromEntries(BUDGETS.map((name) => [name, "100000"])),
};

/** Faults have stopped: every payment must end, every account work, and the journal match the ledger. */
export async function reckon(machine: Machine, agents: Agent[]): Promise<void> {
  const { world } = machine;
  world.stormy = false;
  world.clocks.putRight();
  world.trace("CALM");
  await setFrozen(world, false);
  // A clock that was an hour ahead would take this grant for expired.
  const accessExpiresAt = world.setting.wrongClock ? world.time.now() + 55 * MINUTE_MS : null;
  await changeGrant(world, { ...OPEN_GRANT, accessExpiresAt });
  const identities = IDENTITIES.slice(0, world.setting.named ? 3 : 1);
  if (world.setting.named) { for (const name of identities) await grantTo(world, name, OPEN_GRANT); }
  // The first agent keeps whatever its process has come to believe.
  const [survivor] = agents as [Agent];
  for (const agent of agents) if (agent !== survivor) agent.stop();
  await world.rest();
  await survivor.process.call("limits_get");
  if (world.setting.wrongClock) await tryPace(world, survivor);
  const forEach = async (orders: Iterable<Order>, act: (agent: Agent, order: Order) => Promise<unknown>) => {
    for (const order of orders) {
      const agent = agents.find(({ identity }) => identity === order.agent)!;
      await act(agent, order);
      if (agent !== survivor) agent.stop();
    }
  };
  const { orders } = world.model;
  await forEach(orders.values().filter(({ purchase }) => !purchase), (agent, order) => finish(machine, agent, order));
  if (world.setting.buys) await checkPurchases(machine);
  const ended = orders.values().filter(({ purchase, status }) => purchase && status);
  await forEach(ended, ({ process }, order) => send(world, process, order));
  // A head that the node made up is put right by the next read.
  if (world.setting.perjury) await survivor.process.call("pool_get");
  await checkInvoices(world, survivor.process);
  for (const index of INDEXES) await useAccount(world, survivor, index);
  if (world.setting.walk === "asking") await payByApproving(machine, survivor);
  survivor.stop();
  await world.rest();
  const auditors = identities.map((identity) => ({
    identity,
    process: new Process(machine, "auditor", principalOf(identity, "auditor")),
  }));
  await compareWithLedger(world, auditors);
  if (world.setting.wrongClock) await payTomorrow(world, auditors.at(-1)!);
}

/** The owner is at hand to end a pause, and to approve what looks like a repeat. */
async function sendWithOwner(world: World, process: Process, order: Order): Promise<void> {
  for (let attempt = 0; attempt <= ATTEMPTS; attempt++) {
    const { error } = await send(world, process, order, { waitMs: 0 });
    world.demand(error?.code !== "MCP_READ_ONLY", "unblocked", "A grant counts as expired with both clocks right");
    if (error?.code === "WALLET_PAUSED") await resume(world);
    else if (error?.code === "APPROVAL_REQUIRED") await answerWaiting(world);
    else return;
  }
}

/** The owner's yes must be enough, and the agent's repeat must get that same payment. */
async function payByApproving(machine: Machine, { process }: Agent): Promise<void> {
  const { world } = machine;
  await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  const order = newOrder(world, "agent", { destination: STRANGERS[1]!, amountRaw: 2n });
  // Other questions that are still open could use up the funds.
  for (const { requestId } of (await listDecisions(ownerOf(world))).payments) {
    await decidePayment(ownerOf(world), requestId, "rejected");
  }
  await send(world, process, order, { waitMs: 0 });
  await answerAndPay(machine);
  world.demand(world.model.paymentsOf(order).length === 1, "settles", "Approving did not pay");
  world.demand((await send(world, process, order)).result, "settles", "The repeat of an approved payment failed");
  await changeGrant(world, { askAbove: null });
}

/** The slowest pace must not wait for the date that a wrong clock gave the last payment. */
async function tryPace(world: World, { process }: Agent): Promise<void> {
  await changeGrant(world, { paymentsPerMinute: 1 });
  const { error } = await send(
    world,
    process,
    newOrder(world, "agent", { destination: STRANGERS[2]!, amountRaw: 1n }),
    { waitMs: 0 },
  );
  const waitMs = Number(error?.details?.retryAfterMs ?? 0);
  world.demand(waitMs < 5 * MINUTE_MS, "unblocked", `The pace holds payments up for ${waitMs} ms`);
  await changeGrant(world, { paymentsPerMinute: OPEN_GRANT.paymentsPerMinute });
}

/** Whatever a wrong clock dated, the whole of the tightest grant must be there a day after it was put right. */
async function payTomorrow(world: World, { process, identity }: Auditor): Promise<void> {
  world.time.originMs += DAY_MS + 10 * MINUTE_MS;
  const tightest: GrantChange = {
    access: "spend",
    accessExpiresAt: world.time.now() + 10 * MINUTE_MS,
    policy: { perRequest: null, rolling: [{ days: 1, amount: "1", unit: "RAW" }] },
    paymentsPerMinute: 1,
  };
  await changeGrant(world, tightest);
  if (world.setting.named) await grantTo(world, identity, tightest);
  const { error } = await send(
    world,
    process,
    newOrder(world, "agent", { agent: identity, destination: STRANGERS[1]!, amountRaw: 1n }),
  );
  const isEmpty = KEYS.every((key) => world.chain.balanceOf(key) === 0n);
  world.demand(!error || isEmpty, "unblocked", `A day after the clock was put right: ${error?.message}`);
}

async function finish(machine: Machine, agent: Agent, order: Order): Promise<void> {
  const { world } = machine;
  for (let attempt = 0; attempt < ATTEMPTS && isUnfinished(order); attempt++) {
    if (attempt > 0) await world.rest();
    // Retrying must be enough, unless a false word got a block signed that no node takes.
    const needsCancel = world.setting.perjury && attempt === ATTEMPTS - 1;
    if (needsCancel) world.note("cancel needed after a false word", order.requestId);
    if (order.cancelled || needsCancel) await cancel(machine, order);
    else if (order.actor === "owner") await sendAsOwner(machine, order);
    else await sendWithOwner(world, agent.process, order);
  }
  world.demand(!isUnfinished(order), "settles", `${order.requestId} is still ${order.status}`);
}

async function useAccount(world: World, { process }: Agent, index: number): Promise<void> {
  const { chain, model } = world;
  const publicKey = KEYS[index]!;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (attempt > 0) await world.rest();
    if (chain.balanceOf(publicKey) === 0n) await chain.faucet(publicKey, 5n);
    if (chain.receivables(publicKey).length > 0) await process.call("receive_all", { index });
    const order = newOrder(world, "agent", { index, destination: STRANGERS[0]!, amountRaw: 1n });
    await sendWithOwner(world, process, order);
    if (isUnfinished(order)) await world.rest().then(() => sendWithOwner(world, process, order));
    if (model.paymentsOf(order).length > 0 && hasReceivedAll(world, publicKey)) return;
  }
  world.demand(false, "settles", `Account ${index} cannot both receive and pay`);
}

/** A claim that was falsely called confirmed is not made again if another wallet has buried its height since. */
function hasReceivedAll(world: World, publicKey: Hex): boolean {
  const claims = "SELECT 1 FROM blocks WHERE send_hash = ? AND state = 'confirmed'";
  const pending = world.chain.receivables(publicKey);
  const isDeceived = pending.every(({ hash }) => world.database.rows(claims, hash).length > 0);
  if (pending.length === 0 || !isDeceived || !world.setting.perjury) return pending.length === 0;
  world.note("payment left unreceived on a false word");
  return true;
}

async function compareWithLedger(world: World, auditors: Auditor[]): Promise<void> {
  const { chain } = world;
  const views = [];
  for (const auditor of auditors) views.push(await compareJournal(world, auditor));
  const { elsewhere } = views[0]!;
  const published = views.flatMap((view) => view.published).filter(({ withdrawal }) => !withdrawal);
  const totalOf = (orders: Order[]) => `${sum([...orders.map(({ amountRaw }) => amountRaw), ...elsewhere])}`;
  for (const { process, identity } of auditors) {
    const { rolling, pendingRaw } = (await process.call<Result<"limits_get">>("limits_get")).result!;
    const [walletRaw, expectedRaw] = [rolling.at(-1)!.publishedRaw, totalOf(published)];
    world.demand(walletRaw === expectedRaw, "settles", `${walletRaw} raw is counted, not ${expectedRaw}`);
    world.demand(pendingRaw === "0", "settles", `${pendingRaw} raw is still held`);
    if (!world.setting.named) continue;
    const ownRaw = totalOf(published.filter(({ actor, agent }) => actor === "agent" && agent === identity));
    const countedRaw = rolling[0]!.publishedRaw;
    world.demand(countedRaw === ownRaw, "apart", `${countedRaw} raw is counted against ${identity}, not ${ownRaw}`);
  }
  const { accounts } = (await auditors[0]!.process.call<Result<"pool_get">>("pool_get")).result!;
  for (const { index, balance, busy } of accounts) {
    const agrees = balance.raw === `${chain.balanceOf(KEYS[index]!)}`;
    world.demand(agrees && !busy, "settles", `Account ${index} is busy, or its balance is not the ledger's`);
  }
}

/** Returns what one agent's journal shows as paid: its own payments, and the amounts that were sent elsewhere. */
async function compareJournal(world: World, { process, identity }: Auditor) {
  const { model } = world;
  const { items } = (await process.call<Result<"journal_list">>("journal_list", { limit: 100 })).result!;
  const published: Order[] = [];
  const elsewhere: bigint[] = [];
  for (const order of model.orders.values().filter(({ agent }) => agent === identity)) {
    const { requestId } = order;
    const [paid, ...again] = model.paymentsOf(order);
    const record = items.find(({ id }) => id === ownId(order));
    world.demand(again.length === 0 && (!paid || pays(paid.block, order)), "once", `${requestId} was paid wrongly`);
    // A payment that failed on a false word is asked after for a day.
    const isForgotten = record?.status === "failed" && world.time.now() - (order.deceivedAt ?? Infinity) > 23 * HOUR_MS;
    if (paid && isForgotten) world.note("payment left failed on a false word", requestId);
    else if (paid) {
      const agrees = record?.status === "published" && record.raw === `${order.amountRaw}`;
      world.demand(
        agrees && (record.hash === paid.hash || order.deceivedAt),
        "settles",
        `The journal lacks ${requestId}`,
      );
    } else {
      world.demand(
        (record?.status ?? "failed") === "failed" || order.deceivedAt,
        "settles",
        `${requestId} was never paid`,
      );
    }
    if (record?.status === "published") published.push(order);
  }
  for (const unknown of model.copies.unknownSends()) {
    const { hash, block } = unknown;
    const times = items.filter((record) => record.hash === hash && record.status === "published").length;
    // A move inside the pool uses no allowance, and the pool may have changed since.
    const mayBeUncounted = KEYS.includes(block.receiverPublicKey) || model.copies.isHidden(unknown);
    world.demand(times === 1 || (times === 0 && mayBeUncounted), "found", `An unknown send is counted ${times} times`);
    if (times > 0) elsewhere.push(block.amount);
  }
  return { published, elsewhere };
}
