import { isDeepStrictEqual } from "node:util";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { formatAtto, parseAmount } from "../../protocol/amount.ts";
import { recordChange } from "../audit/receipts.ts";
import { changeProfile, type Tx } from "../context.ts";
import { briefGrant } from "../db/allowlists.ts";
import {
  ACCESS_LEVELS,
  type Cap,
  capRaw,
  changedGrant,
  demand,
  type Grant,
  GRANT_PARTS,
  type GrantChange,
  type RollingCap,
} from "../db/grant_terms.ts";
import { agentOfId, onBehalfOf, qualifiedId } from "../db/ownership.ts";
import { findAgent, ownGrant, requireAgent, saveAgent } from "./agent_grants.ts";
import { checkedBudgets, MAX_BUDGETS, readBudgets, setBudget } from "./budgets.ts";

/** A change to the grant, as the owner sees it before agreeing. */
export type GrantReview = {
  /** Present for a change to one agent's own grant. `exceeds` lists what the wallet's grant will still hold lower. */
  agent?: { name: string; given: (keyof Grant)[]; exceeds: (keyof Grant)[] };
  before: Grant;
  after: Grant;
  /** In ATTO; null where there is no such budget. */
  budgets: Record<string, { from: string | null; to: string | null }>;
  /** The parts that would allow something new. Empty for a pure tightening. */
  loosens: (keyof GrantChange)[];
  /** Nothing would bound what an agent spends in all. */
  unlimited: boolean;
  /** The revision that this was worked out against. */
  revision: number;
};

const isHigher = (after: Cap | null, before: Cap | null) => !!before && (!after || capRaw(after) > capRaw(before));
const addsTo = <T>(after: T[], before: T[]) => !new Set(after).isSubsetOf(new Set(before));
/** A window at least as long, with a cap at most as high, allows nothing that the other refuses. */
const covers = (after: RollingCap, before: RollingCap) => after.days >= before.days && !isHigher(after, before);

const LOOSENS: { [Part in keyof Grant]: (after: Grant[Part], before: Grant[Part]) => boolean } = {
  access: (after, before) => ACCESS_LEVELS.indexOf(after) > ACCESS_LEVELS.indexOf(before),
  accessExpiresAt: (after, before) => (after ?? Infinity) > (before ?? Infinity),
  policy: (after, before) =>
    isHigher(after.perRequest, before.perRequest) ||
    before.rolling.some((old) => !after.rolling.some((cap) => covers(cap, old))),
  pool: (after, before) => addsTo(after.indexes, before.indexes) || (after.consolidate && !before.consolidate),
  recipientAllowlist: (after, before) => !!before && (!after || addsTo(after, before)),
  sites: addsTo,
  askAbove: isHigher,
  paymentsPerMinute: (after, before) => after > before,
  confirmInClient: (after, before) => after && !before,
  messageSigningIndexes: addsTo,
};

export function loosenedParts(before: Grant, after: Grant): (keyof Grant)[] {
  const loosens = <Part extends keyof Grant>(part: Part) => LOOSENS[part](after[part], before[part]);
  return GRANT_PARTS.filter(loosens);
}

/** Rises whenever the wallet's grant or this agent's changes. */
export function revisionOf({ profile }: Tx, agent?: string): number {
  return profile.flags.revision + (agent === undefined ? 0 : findAgent(profile, agent)?.revision ?? 0);
}

/** The budgets that go with one agent's grant or with the wallet's, by the names that it knows them by. */
async function budgetsOf(tx: Tx, agent = DEFAULT_AGENT): Promise<Map<string, bigint>> {
  const prefix = qualifiedId(agent, "");
  const own = [...await readBudgets(tx)].filter(([name]) => agentOfId(tx.profile, name) === agent);
  return new Map(own.map(([name, balanceRaw]) => [name.slice(prefix.length), balanceRaw]));
}

/** Without `agent`, the change is to the wallet's grant. */
export async function reviewGrant(tx: Tx, change: GrantChange, agent?: string): Promise<GrantReview> {
  const { profile, principal } = tx;
  const before = agent === undefined ? profile.grant : ownGrant(profile, agent);
  const after = changedGrant(before, change, tx.latest);
  const loosens: GrantReview["loosens"] = loosenedParts(before, after);
  const [balances, shared] = [await budgetsOf(tx, agent), await budgetsOf(tx)];
  const budgets: GrantReview["budgets"] = {};
  for (const [name, amount] of Object.entries(checkedBudgets(change.budgets))) {
    demand((principal.budget ?? name) === name, `This server can change only the budget "${principal.budget}".`);
    const [from, to] = [balances.get(name), amount === null ? undefined : parseAmount(amount, "ATTO")];
    // A server that is held to a budget falls back on the wallet's of that name once its agent has none.
    const uncovers = from !== undefined && (agent ?? DEFAULT_AGENT) !== DEFAULT_AGENT && shared.has(name);
    const isLooser = to === undefined ? uncovers : to > (from ?? -1n);
    if (isLooser && !loosens.includes("budgets")) loosens.push("budgets");
    budgets[name] = {
      from: from === undefined ? null : formatAtto(from),
      to: to === undefined ? null : formatAtto(to),
    };
    if (to === undefined) balances.delete(name);
    else balances.set(name, to);
  }
  demand(balances.size <= MAX_BUDGETS, `There can be ${MAX_BUDGETS} budgets.`);
  const review = { before, after, budgets, loosens, revision: revisionOf(tx, agent) };
  if (agent === undefined) return { ...review, unlimited: isUnlimited(after) };
  const given = GRANT_PARTS.filter((part) =>
    change[part] !== undefined || !isDeepStrictEqual(before[part], after[part])
  );
  return {
    ...review,
    agent: { name: agent, given, exceeds: given.filter((part) => exceeds(part, after, profile.grant)) },
    unlimited: isUnlimited(after) && isUnlimited(profile.grant),
  };
}

/** A limit that an agent does not have is simply the wallet's, and exceeds nothing. */
function exceeds(part: keyof Grant, own: Grant, wallet: Grant): boolean {
  if (part !== "policy") return own[part] !== null && loosenedParts(wallet, own).includes(part);
  const { perRequest, rolling } = own.policy;
  return (perRequest !== null && isHigher(perRequest, wallet.policy.perRequest)) ||
    rolling.some((cap) => wallet.policy.rolling.some((ceiling) => ceiling.days >= cap.days && isHigher(cap, ceiling)));
}

function isUnlimited({ access, policy, askAbove }: Grant): boolean {
  const asksAlways = askAbove !== null && capRaw(askAbove) === 0n;
  return access === "spend" && policy.perRequest === null && policy.rolling.length === 0 && !asksAlways;
}

/** The indexes that must be saved for a grant to be used. */
export function indexesOf({ pool, messageSigningIndexes }: Grant): number[] {
  return [...pool.indexes, ...messageSigningIndexes];
}

/** The budgets that a review set, each less what has been spent from it since. A late yes must not refill one. */
export async function budgetsLessSpent(
  tx: Tx,
  { budgets, agent }: GrantReview,
): Promise<Record<string, string | null>> {
  const balances = await budgetsOf(tx, agent?.name);
  return Object.fromEntries(
    Object.entries(budgets).map(([name, { from, to }]) => {
      if (from === null || to === null) return [name, to];
      const spentRaw = parseAmount(from, "ATTO") - (balances.get(name) ?? 0n);
      const leftRaw = parseAmount(to, "ATTO") - (spentRaw > 0n ? spentRaw : 0n);
      return [name, formatAtto(leftRaw > 0n ? leftRaw : 0n)];
    }),
  );
}

export async function applyGrant(tx: Tx, { after, budgets, agent }: GrantReview): Promise<void> {
  const owning = agent?.name ?? DEFAULT_AGENT;
  for (const [name, { to }] of Object.entries(budgets)) {
    await setBudget(tx, qualifiedId(owning, name), to === null ? null : parseAmount(to, "ATTO"));
  }
  if (agent) {
    const { limits, revision, ...rest } = requireAgent(tx.profile, agent.name);
    const given = Object.fromEntries(agent.given.map((part) => [part, after[part]]));
    await saveAgent(tx, { ...rest, limits: { ...limits, ...given }, revision: revision + 1 });
  } else {
    await changeProfile(tx, { grant: after, flags: { revision: tx.profile.flags.revision + 1 } });
  }
  await recordChange(onBehalfOf(tx, owning), "grant.changed", {
    ...briefGrant(after),
    budgets,
    ...(agent && { agent: agent.name }),
  });
}
