import { BINDINGS } from "../../lib/tools/generated/bindings.ts";
import { adoptWallet, describeWallet } from "../../lib/vault/accounts/create_wallet.ts";
import { verifyAudit } from "../../lib/vault/audit/verify.ts";
import { writing } from "../../lib/vault/context.ts";
import { newProfile, saveProfile, type Settings } from "../../lib/vault/db/profile_row.ts";
import { setSharedPhrase } from "../../lib/vault/grant/pause.ts";
import { Agent, STEP_RAW } from "./agent.ts";
import { INDEXES, KEYS, NODE_URL, SEED, STRANGERS } from "./cast.ts";
import { createNetwork } from "./network.ts";
import { actElsewhere, receiveElsewhere } from "./other_wallet.ts";
import { actAsOwner, answerWaiting, changeGrant, inventGrant, ownerOf } from "./owner.ts";
import { reckon } from "./reckoning.ts";
import { type Violation, World } from "./world.ts";

export type Run = { violation?: Violation; totals: Map<string, number>; digest: string };

const WALLET = describeWallet(SEED, "keychain");
const FUNDS_IN_STEPS = [18n, 12n, 8n];
const TOOLS_USED = [
  "send",
  "receive",
  "receive_all",
  "representative_change",
  "limits_get",
  "pool_get",
  "journal_list",
  "invoice_create",
  "invoice_get",
] as const;

// An import takes real time, even a repeated one, and virtual time would move on without it.
for (const tool of TOOLS_USED) {
  const handler = await BINDINGS[tool]();
  Object.assign(BINDINGS, { [tool]: () => Promise.resolve(handler) });
}

/** One seed's run. The same seed gives the same run, event for event; `print` is told each one. */
export function simulate(seed: number, print?: (line: string) => void): Promise<Run> {
  return stage(new World(seed, print), playAtRandom);
}

/** Plays a story in a funded world, under the model's eye. */
export async function stage(world: World, play: (world: World, settings: Settings) => Promise<void>): Promise<Run> {
  let ended = false;
  setUp(world).then((settings) => play(world, settings)).then(
    () => ended = true,
    (error) => world.demand(false, "calls", `${error?.stack ?? error}`),
  );
  world.demand(await world.time.run(() => ended || !!world.violation), "settles", "Everything waits for nothing");
  await checkAudit(world);
  return { violation: world.violation, totals: world.totals, digest: world.digest() };
}

async function playAtRandom(world: World, settings: Settings): Promise<void> {
  const { random, time } = world;
  const machine = { world, settings, fetch: createNetwork(world) };
  const agents = ["A", "B", "C"].slice(0, random.between(1, 3)).map((name, n) => new Agent(machine, name, n === 0));
  const repeat = async (times: number, act: () => Promise<unknown>) => {
    for (let done = 0; done < times; done++) {
      await time.sleep(random.between(0, random.pick([50, 1000, 4000])));
      await act();
    }
  };
  world.stormy = true;
  await Promise.all([
    // Two at a time for some, so that calls also meet inside one process.
    ...[...agents, random.pick(agents)].map((agent) => repeat(random.between(2, 4), () => agent.act())),
    repeat(random.between(0, 6), () => actAsOwner(machine)),
    repeat(world.setting.asks ? 12 : 0, () => answerWaiting(world)),
    repeat(random.pick([0, 0, 3, 8]), () => actElsewhere(world)),
  ]);
  await reckon(machine, agents);
}

async function setUp(world: World): Promise<Settings> {
  const { chain, random, time } = world;
  await chain.open();
  const funded = INDEXES.slice(0, random.pick([2, 3, 3]));
  for (const index of funded) await chain.faucet(KEYS[index]!, STEP_RAW * FUNDS_IN_STEPS[index]!);
  time.originMs += 1000;
  await Promise.all(funded.map((index) => receiveElsewhere(world, index)));
  time.originMs = world.setting.startsAt - time.elapsedMs;

  const profile = newProfile();
  const settings: Settings = {
    ...profile.settings,
    network: "LOCAL",
    nodeUrl: NODE_URL,
    workerUrl: NODE_URL,
    representative: STRANGERS[0]!,
    work: random.pick(["auto", "remote", "local"]),
  };
  await world.database.transact((sql) => saveProfile(sql, { ...profile, settings }));
  await writing(ownerOf(world), (tx) => adoptWallet(tx, WALLET, SEED));
  await setSharedPhrase(ownerOf(world), true);
  await changeGrant(world, { pool: { indexes: INDEXES, consolidate: false } });
  await changeGrant(world, inventGrant(world, 1));
  if (world.setting.gathers) {
    const policy = { perRequest: null, rolling: [] };
    await changeGrant(world, { pool: { indexes: INDEXES, consolidate: true }, ...(random.chance(0.7) && { policy }) });
  }
  if (world.setting.asks) await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
  return settings;
}

/** The chain of receipts is whole, and has one for each signature and each end of a payment. */
async function checkAudit(world: World): Promise<void> {
  const { problem } = await verifyAudit(ownerOf(world).vault);
  world.demand(!problem, "grant", `The audit is broken: ${problem?.message}`);
  const kinds = world.database.rows<{ kind: string; id: string }>(
    "SELECT kind, data ->> 'requestId' AS id FROM receipts",
  );
  for (const { requestId, blocks, status } of world.model.orders.values()) {
    const count = (...wanted: string[]) =>
      kinds.filter(({ kind, id }) => id === requestId && wanted.includes(kind)).length;
    const isRecorded = count("payment.signed") === blocks.length &&
      count("payment.published", "payment.reappeared") === Number(status === "published") &&
      (status !== "failed" || count("payment.failed") === 1);
    world.demand(isRecorded, "grant", `The receipts of ${requestId} do not match what happened`);
  }
}
