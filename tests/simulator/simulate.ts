import { BINDINGS } from "../../lib/tools/generated/bindings.ts";
import { adoptWallet, describeWallet } from "../../lib/vault/accounts/create_wallet.ts";
import { verifyAudit } from "../../lib/vault/audit/verify.ts";
import { writing } from "../../lib/vault/context.ts";
import { newProfile, saveProfile, type Settings } from "../../lib/vault/db/profile_row.ts";
import { setSharedPhrase } from "../../lib/vault/grant/pause.ts";
import { Agent, STEP_RAW } from "./agent.ts";
import { answerAndPay, payWhatIsDue } from "./approvals.ts";
import { IDENTITIES, INDEXES, KEYS, NODE_URL, SEED, STRANGERS } from "./cast.ts";
import { grantTo, remove } from "./identities.ts";
import { createNetwork } from "./network.ts";
import { actElsewhere, receiveElsewhere } from "./other_wallet.ts";
import { actAsOwner, changeGrant, inventGrant, ownerOf, resume, setFrozen } from "./owner.ts";
import type { Machine } from "./process.ts";
import { OPEN_GRANT, reckon } from "./reckoning.ts";
import { playWalk, tighten } from "./walk.ts";
import { type Violation, World } from "./world.ts";

export type Run = { violation?: Violation; totals: Map<string, number>; digest: string };

const WALLET = describeWallet(SEED, "keychain");
const FUNDS_IN_STEPS = [18n, 12n, 8n];
const TOOLS_USED = [
  "send",
  "send_batch",
  "send_cancel",
  "paid_fetch",
  "receive",
  "receive_all",
  "representative_change",
  "limits_get",
  "pool_get",
  "journal_get",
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
  for (const profile of world.profiles) await checkAudit(profile);
  return { violation: world.violation, totals: world.totals, digest: world.digest() };
}

/** One copy of the profile with its agents, after their part of the run. */
type Played = { machine: Machine; agents: Agent[] };

async function playAtRandom(world: World, settings: Settings): Promise<void> {
  const { random, setting, time } = world;
  world.stormy = true;
  const play = setting.walk ? playWalk : playStorm;
  const original = play(world, settings);
  const playCopy = async () => {
    await time.sleep(random.between(0, setting.walk ? 15_000 : 3000));
    const copy = await world.copy();
    if (setting.copy === "put back") await putBack(await original, copy);
    return await play(copy, settings);
  };
  const played = await Promise.all(setting.copy ? [playCopy(), original] : [original]);
  const [kept, dropped] = setting.copy === "live" && random.chance(0.5) ? played.toReversed() : played;
  for (const agent of dropped?.agents ?? []) agent.stop();
  await reckon(kept!.machine, kept!.agents);
}

async function playStorm(world: World, settings: Settings): Promise<Played> {
  const { clocks, random, setting, time } = world;
  const machine = { world, settings, fetch: createNetwork(world) };
  const agents = setting.named
    ? IDENTITIES.map((name) => new Agent(machine, name, true, name))
    : ["A", "B", "C"].slice(0, random.between(1, setting.copy ? 2 : 3)).map((name, n) =>
      new Agent(machine, name, n === 0)
    );
  const repeat = async (times: number, act: () => unknown) => {
    for (let done = 0; done < times; done++) {
      await time.sleep(random.between(0, random.pick([50, 1000, 4000])));
      await act();
    }
  };
  const addOrRemove = () =>
    world.model.grant.hasAgent("ann") ? remove(world, "ann") : grantTo(world, "ann", OPEN_GRANT);
  const attend = () => resume(world, random.pick([0, 1000])).then(() => answerAndPay(machine));
  await Promise.all([
    // Two at a time for some, so that calls also meet inside one process.
    ...[...agents, random.pick(agents)].map((agent) => repeat(random.between(2, 4), () => agent.act())),
    repeat(random.between(0, 6), () => setting.named && random.chance(0.15) ? addOrRemove() : actAsOwner(machine)),
    repeat(setting.asks ? 12 : setting.copy || setting.otherWallet ? 6 : 0, attend),
    repeat(setting.asks ? 4 : 0, () => payWhatIsDue(machine)),
    repeat(world.isCopy ? 0 : setting.otherWallet, () => actElsewhere(world)),
    repeat(setting.wrongClock ? random.between(2, 6) : 0, () => clocks.jump()),
  ]);
  return { machine, agents };
}

/** The original is stopped and replaced by the copy, which loses whatever the owner has done last. */
async function putBack({ machine: { world }, agents }: Played, copy: World): Promise<void> {
  const lost = world.random.pick(["nothing", "nothing", "freeze", "revocation"]);
  if (lost === "freeze") await setFrozen(world, true);
  if (lost === "revocation") await changeGrant(world, { access: "read-only", accessExpiresAt: null });
  for (const agent of agents) agent.stop();
  const { keepsMark } = world.setting;
  world.note(`profile put back ${keepsMark ? "in the same home" : "in a fresh home"}`, `losing ${lost}`);
  // In a fresh home, nothing is left of a freeze or a revocation that any wallet could find.
  if (!keepsMark) return;
  copy.model.copies.hasLostMark = lost === "revocation";
  if (lost === "freeze") copy.model.grant.setFrozen(true);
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
  await setSharedPhrase(ownerOf(world), world.setting.sharedPhrase);
  const { named, walk } = world.setting;
  await (walk ? changeGrant(world, OPEN_GRANT) : grantForStorm(world));
  for (const agent of named ? IDENTITIES : []) {
    await grantTo(world, agent, { ...OPEN_GRANT, ...(!walk && inventGrant(world, 0.6)) });
  }
  if (walk) await tighten(world);
  return settings;
}

async function grantForStorm(world: World): Promise<void> {
  const { random } = world;
  await changeGrant(world, { pool: { indexes: INDEXES, consolidate: false } });
  await changeGrant(world, inventGrant(world, 1));
  if (world.setting.gathers) {
    const policy = { perRequest: null, rolling: [] };
    await changeGrant(world, { pool: { indexes: INDEXES, consolidate: true }, ...(random.chance(0.7) && { policy }) });
  }
  if (world.setting.asks) await changeGrant(world, { askAbove: { amount: "0", unit: "RAW" } });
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
