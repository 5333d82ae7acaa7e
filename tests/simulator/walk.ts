import { HOUR_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import type { GrantChange } from "../../lib/vault/db/grant_terms.ts";
import { Agent, newOrder, send, STEP_RAW } from "./agent.ts";
import { answerAndPay, payWhatIsDue, takeBack } from "./approvals.ts";
import { BUDGETS, IDENTITIES, INDEXES, STRANGERS } from "./cast.ts";
import { grantTo, lookAround, remove } from "./identities.ts";
import { createNetwork } from "./network.ts";
import { actElsewhere } from "./other_wallet.ts";
import { answerWaiting, changeGrant, letTimePass, payAsOwner, resume, setFrozen } from "./owner.ts";
import type { Machine } from "./process.ts";
import { OPEN_GRANT } from "./reckoning.ts";
import type { Setting } from "./setting.ts";
import type { World } from "./world.ts";

// In a storm most calls are refused or cut short, so a long chain of events, such as an approval, a jump of the clock,
// a wait and a retry, hardly ever happens. A walk takes one step at a time, under a grant with only one tight rule.

const STEPS = 16;

const raw = (steps: bigint) => ({ amount: `${STEP_RAW * steps}`, unit: "RAW" as const });

function tightRule({ time }: World, walk: NonNullable<Setting["walk"]>): GrantChange {
  return {
    cap: { policy: { perRequest: null, rolling: [{ days: 1, ...raw(2n) }] } },
    expiry: { access: "spend" as const, accessExpiresAt: time.now() + 20 * MINUTE_MS },
    pace: { paymentsPerMinute: 2 },
    asking: { askAbove: raw(0n) },
    budget: { budgets: { [BUDGETS[0]!]: "2" } },
    pool: { pool: { indexes: [0, 1], consolidate: true } },
    gathering: {},
  }[walk];
}

/** Sets the run's tight rule afresh: in the wallet's grant, or in that of each agent but the last. */
export async function tighten(world: World, readingMs = 0): Promise<void> {
  const { named, walk } = world.setting;
  for (const agent of named === "own" ? ["ann", "default"] : [undefined]) {
    await changeGrant(world, tightRule(world, walk!), readingMs, agent);
  }
}

export async function playWalk(world: World, settings: Machine["settings"]) {
  const { clocks, random, setting, time } = world;
  const walk = setting.walk!;
  const network = createNetwork(world);
  let dropsBlocks = false;
  const fetch = (request: Request) =>
    dropsBlocks && request.url.includes("/transactions?")
      ? Promise.resolve(new Response(null, { status: 400 }))
      : network(request);
  const machine = { world, settings, fetch };
  const agents = IDENTITIES.slice(0, setting.named ? 3 : 1).map((name) => new Agent(machine, name, true, name));
  let agent = agents[0]!;

  const pay = () => {
    const terms = walk === "gathering"
      ? { amountRaw: STEP_RAW * random.pick([1n, 19n, 19n]) }
      : { amountRaw: STEP_RAW, index: random.pick([undefined, ...INDEXES]) };
    const order = newOrder(world, "agent", {
      ...terms,
      agent: agent.identity,
      budget: walk === "budget" ? BUDGETS[0] : undefined,
    });
    return send(world, agent.process, order, { waitMs: 0 });
  };
  const retry = () => agent.retry({ waitMs: 0 });
  const getStuck = async () => {
    dropsBlocks = true;
    await pay();
    dropsBlocks = false;
  };
  const represent = () =>
    agent.process.call("representative_change", {
      index: random.pick(INDEXES),
      representative: random.pick(STRANGERS),
    });
  const meanwhile = () => actElsewhere(world).then(() => agent.process.call("pool_get"));
  const withdraw = async () => {
    const freezes = random.chance(0.5);
    if (freezes) await setFrozen(world, true);
    await payAsOwner(machine, { withdrawal: true, amountRaw: STEP_RAW });
    if (freezes) await setFrozen(world, false);
  };
  const replaceAgent = async () => {
    agent = agents[1]!;
    await remove(world, "ann");
    await retry();
    await grantTo(world, "ann", { ...OPEN_GRANT, ...(setting.named === "own" && tightRule(world, walk)) });
    await retry();
  };
  const asks = walk === "asking";
  const isShared = !!setting.copy || setting.otherWallet > 0;
  const weighted: [number, () => unknown][] = [
    [3, pay],
    [2, () => agent.process.call("limits_get").then(pay)],
    [asks || setting.copy ? 5 : 2, retry],
    [walk === "gathering" || walk === "expiry" ? 2 : 1, getStuck],
    [setting.batches ? 4 : 0, () => agent.payBatch(walk === "budget" ? BUDGETS[0] : undefined)],
    [1, represent],
    [1, () => agent.stop()],
    [setting.named ? 1 : 0, withdraw],
    [setting.named ? 1 : 0, replaceAgent],
    [setting.named ? 2 : 0, () => lookAround(world, agent.process, agent.identity)],
    [asks ? 2 : isShared ? 1 : 0, () => answerAndPay(machine)],
    // The approving command may be unable to pay, and then leaves that to a server or the agent.
    [asks ? 3 : 0, () => answerWaiting(world)],
    [asks ? 2 : 0, () => Promise.all([payWhatIsDue(machine), payWhatIsDue(machine), retry()])],
    [asks ? 2 : 0, () => takeBack(world, agent.process, agent.identity)],
    [asks ? 1 : 0, () => setFrozen(world, true).then(() => setFrozen(world, false))],
    [isShared ? 3 : 0, () => resume(world)],
    [setting.otherWallet ? 2 : 0, () => actElsewhere(world)],
    [setting.otherWallet ? 1 : 0, () => Promise.all([resume(world, 4000), meanwhile()])],
    [setting.wrongClock ? 4 : 0, () => clocks.jump()],
    [setting.wrongClock ? 2 : 0, () => letTimePass(world, random.pick([35 * MINUTE_MS, 35 * MINUTE_MS, 2 * HOUR_MS]))],
    [walk === "expiry" ? 1 : 0, () => tighten(world)],
    [walk === "budget" ? 2 : 0, () => Promise.all([tighten(world, 4000), pay()])],
  ];
  const steps = weighted.flatMap(([weight, step]) => Array<() => unknown>(weight).fill(step));
  for (let taken = 0; taken < STEPS; taken++) {
    await time.sleep(random.pick([10, 10, 2500]));
    if (random.chance(0.4)) agent = random.pick(agents);
    await random.pick(steps)();
  }
  return { machine, agents };
}
