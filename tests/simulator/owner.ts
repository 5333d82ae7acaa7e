import { type Clock, DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import { AttoError, hasCode, toFailure } from "../../lib/core/errors.ts";
import type { GrantChange } from "../../lib/vault/db/grant_terms.ts";
import { applyChange, reviewChange } from "../../lib/vault/profile/change_grant.ts";
import { requestCancel, unfreeze } from "../../lib/vault/profile/controls.ts";
import { decidePayment, listDecisions } from "../../lib/vault/profile/decisions.ts";
import { createOwner, type Owner, writing } from "../../lib/vault/context.ts";
import { resumeAgents, reviewPause } from "../../lib/vault/grant/pause.ts";
import { freeze } from "../../lib/vault/grant/stops.ts";
import { cancelPayment } from "../../lib/workflows/payments/cancel.ts";
import { newOrder, send, STEP_RAW } from "./agent.ts";
import { answerAndPay } from "./approvals.ts";
import { BUDGETS, IDENTITIES, INDEXES, SITE, STRANGERS } from "./cast.ts";
import type { Order, Terms } from "./model.ts";
import { createVault, type Machine, Process } from "./process.ts";
import type { World } from "./world.ts";

const GRANT_REFUSALS = ["WALLET_FROZEN", "WALLET_PAUSED", "SPENDING_LIMIT", "RATE_LIMITED", "RECIPIENT_NOT_APPROVED"];

/** The owner at a terminal. The model hears of the change in the very instant that it commits. */
export function ownerOf(world: World, onCommit?: () => void): Owner {
  const after = () => {
    onCommit?.();
    world.model.afterCommit({ actor: "owner", client: "terminal" });
  };
  const { clocks, database, highWater, time } = world;
  const clock: Clock = { now: () => clocks.ours(), elapsed: () => time.elapsedMs, after: time.after.bind(time) };
  const vault = { ...createVault(database.connect({ after }), clock), highWater };
  return createOwner(vault, "owner", () => Promise.resolve(""));
}

/** The owner may read the review for a while before saying yes. Without `agent`, the wallet's grant changes. */
export async function changeGrant(world: World, change: GrantChange, readingMs = 0, agent?: string): Promise<void> {
  world.note("owner changes the grant", JSON.stringify({ agent, ...change }).replace(/atto:\/\/(.{6})\w+/g, "$1"));
  try {
    const review = await reviewChange(ownerOf(world), change, agent);
    const reading = { since: world.chain.confirmed.size, budgets: review.budgets };
    if (readingMs > 0) await world.time.sleep(readingMs).then(() => world.trace("owner says yes"));
    await applyChange(ownerOf(world, () => world.model.grant.change(change, reading, agent)), review);
  } catch (error) {
    // The expiry may have passed, if only by a wrong clock.
    if (!(error instanceof AttoError && change.accessExpiresAt && world.stormy)) throw error;
    world.note("grant refused", error.message);
  }
}

/** Reads what paused the agents, if anything did, and lets them go on. */
export async function resume(world: World, readingMs = 0): Promise<void> {
  const shown = await writing(ownerOf(world), reviewPause);
  if (!shown) return;
  if (readingMs > 0) await world.time.sleep(readingMs);
  const owner = ownerOf(world, () => {
    world.note("owner resumes");
    world.model.copies.resumed(shown.sends.map(({ hash }) => hash));
  });
  await resumeAgents(owner, shown).catch((error) => {
    if (!hasCode(error, "WALLET_CHANGED")) throw error;
  });
}

export async function setFrozen(world: World, frozen: boolean): Promise<void> {
  world.note(frozen ? "owner freezes" : "owner unfreezes");
  const owner = ownerOf(world, () => world.model.grant.setFrozen(frozen));
  await (frozen ? writing(owner, freeze) : unfreeze(owner));
}

/** Each part is there with this probability. */
export function inventGrant({ random, time }: World, probability: number): GrantChange {
  const cap = (...steps: number[]) => ({ amount: `${STEP_RAW * BigInt(random.pick(steps))}`, unit: "RAW" as const });
  const maybe = <T>(chance: number, value: T) => random.chance(chance) ? value : null;
  const rolling = [{ days: 1, ...cap(3, 6, 10, 30, 60) }, { days: 7, ...cap(12, 40, 90) }];
  const parts: GrantChange[] = [
    { policy: { perRequest: maybe(0.3, cap(2, 8, 20)), rolling: random.some(rolling, 0.6) } },
    { pool: { indexes: random.pick([[0], [0, 1], INDEXES, INDEXES]), consolidate: random.chance(0.75) } },
    { recipientAllowlist: maybe(0.15, STRANGERS.slice(0, 2)) },
    { sites: random.chance(0.95) ? [SITE] : [] },
    { askAbove: maybe(0.25, cap(0, 2, 5)) },
    { paymentsPerMinute: random.pick([2, 60, 60, 60, 60]) },
    { budgets: Object.fromEntries(BUDGETS.map((name) => [name, `${random.pick([2, 5, 30])}`])) },
    {
      access: "spend",
      accessExpiresAt: maybe(0.15, time.now() + random.pick([3000, 20_000, HOUR_MS])),
    },
  ];
  return Object.assign({}, ...random.some(parts, probability));
}

export async function cancel(machine: Machine, order: Order): Promise<void> {
  const { world } = machine;
  const { requestId } = order;
  await requestCancel(ownerOf(world, () => order.cancelled = true), requestId);
  const terminal = new Process(machine, "terminal", { actor: "owner", client: "terminal" });
  const settling = cancelPayment(terminal.wallet.signer, requestId, terminal.wallet.closed)
    .then((result) => ({ result }), (error) => ({ error: toFailure(error) }));
  const { result } = await terminal.attend<{ status: string }>("cancel", requestId, settling);
  terminal.kill();
  if (!result) return;
  world.note(`cancel ended as ${result.status}`);
  const isTrue = result.status === (world.model.paymentsOf(order).length > 0 ? "published" : "failed");
  world.model.demandUnlessDeceived(isTrue, order, "calls", `The cancel of ${requestId} ended as ${result.status}`);
}

export async function payAsOwner(machine: Machine, terms: Partial<Terms> = {}): Promise<void> {
  const { world } = machine;
  await sendAsOwner(machine, newOrder(world, "owner", { index: world.random.pick([undefined, ...INDEXES]), ...terms }));
}

export async function sendAsOwner(machine: Machine, order: Order): Promise<void> {
  const { world } = machine;
  const { requestId, destination, amountRaw: maxRaw, withdrawal } = order;
  const permit = { requestId, destination, maxRaw, ...(withdrawal && { withdrawal }) };
  const terminal = new Process(machine, "terminal", { actor: "owner", client: "terminal", permit });
  const { result, error } = await send(world, terminal, order);
  terminal.kill();
  if (!withdrawal) return;
  if (result) world.note("owner withdraws", requestId);
  world.demand(!GRANT_REFUSALS.includes(error?.code ?? ""), "apart", `A withdrawal was refused with ${error?.code}`);
}

export async function answerWaiting(world: World, carryOut?: (requestId: string) => Promise<unknown>): Promise<void> {
  for (const { requestId, reason } of (await listDecisions(ownerOf(world))).payments) {
    const status = !world.strikes(0.2) ? "approved" : "rejected";
    world.note(`owner ${status}`, requestId);
    const owner = ownerOf(world, () => world.model.grant.answer(requestId, status, reason));
    // It may have been decided or have lapsed since it was listed.
    await decidePayment(owner, requestId, status).then(() => status === "approved" && carryOut?.(requestId)).catch(
      (error) => {
        if (!(error instanceof AttoError)) throw error;
      },
    );
    if (world.strikes(0.2)) letTimePass(world, 31 * MINUTE_MS);
  }
}

/**
 * Never exactly as long as a jump of our clock. The two would cancel out, as for a paused machine, and a pause between
 * a reading of the node's clock and its use shows on no clock at all.
 */
export function letTimePass(world: World, roundMs: number): void {
  const spanMs = roundMs + 10_000;
  world.note("hours pass", `${spanMs}`);
  world.time.originMs += spanMs;
}

async function forAWhile({ random, time }: World, start: Promise<void>, end: () => Promise<void>): Promise<void> {
  await start;
  await time.sleep(random.pick([300, 3000]));
  await end();
}

export const isUnfinished = ({ status }: Order) => !!status && status !== "published" && status !== "failed";

export async function actAsOwner(machine: Machine): Promise<void> {
  const { world } = machine;
  const { random, model } = world;
  await answerAndPay(machine);
  const unfinished = [...model.orders.values()].filter(isUnfinished);
  if (unfinished.length > 0 && random.chance(0.3)) return await cancel(machine, random.pick(unfinished));
  const roll = random.next();
  const agent = world.setting.named &&
    random.pick([undefined, ...IDENTITIES.filter((name) => model.grant.hasAgent(name))]);
  if (roll < 0.25) return await changeGrant(world, inventGrant(world, 0.3), random.pick([0, 0, 2000]), agent);
  if (roll < 0.35) return await forAWhile(world, setFrozen(world, true), () => setFrozen(world, false));
  if (roll < 0.45) {
    const revoking = changeGrant(world, { access: random.pick(["read-only", "receive"]), accessExpiresAt: null });
    return await forAWhile(world, revoking, () => changeGrant(world, { access: "spend", accessExpiresAt: null }));
  }
  if (roll < 0.52) return await payAsOwner(machine, random.chance(0.4) ? { withdrawal: true } : {});
  if (roll < 0.67) letTimePass(world, random.pick([31 * MINUTE_MS, 23 * HOUR_MS, DAY_MS - 20_000, 25 * HOUR_MS]));
}
