import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT, type Principal } from "../../core/principal.ts";
import type { Sql } from "../../storage/database.ts";
import type { Profile } from "./profile_row.ts";

// Agents choose their own request IDs, invoice IDs and budget names. A named agent's are stored, and shown to the owner,
// as "name::id". The default agent's are stored as they are.

const SEPARATOR = "::";
/** Stands for every agent, where a record is no single one's. */
export const ALL_AGENTS = "*";

type Caller = { principal: Principal };
type Call = Caller & { profile: Profile };

export function agentOf({ principal }: Caller): string {
  return principal.agent ?? DEFAULT_AGENT;
}

/** The same call with another agent's view, for work on that agent's records. */
export function onBehalfOf<Context extends Caller>(context: Context, agent: string): Context {
  return { ...context, principal: { ...context.principal, agent, budget: undefined } };
}

export function qualifiedId(agent: string, id: string): string {
  return agent === DEFAULT_AGENT ? id : `${agent}${SEPARATOR}${id}`;
}

export function agentOfId({ flags }: Profile, storedId: string): string {
  const agents = flags.agents?.filter(({ name }) => name !== DEFAULT_AGENT);
  return agents?.find(({ name }) => storedId.startsWith(qualifiedId(name, "")))?.name ?? DEFAULT_AGENT;
}

/** How an ID that the caller gives is stored. The owner may give any agent's in full. */
export function storedId(call: Call, id: string): string {
  const stored = qualifiedId(agentOf(call), id);
  if (call.principal.actor === "owner" || isOwnId(call, stored)) return stored;
  const message = `An ID cannot start with another agent's name and "${SEPARATOR}". Choose another.`;
  throw new AttoError("INVALID_INPUT", message);
}

export function isOwnId(call: Call, stored: string): boolean {
  return agentOf(call) === DEFAULT_AGENT
    ? agentOfId(call.profile, stored) === DEFAULT_AGENT
    : stored.startsWith(qualifiedId(agentOf(call), ""));
}

/** A stored ID as the caller knows it. */
export function shownId(caller: Caller, stored: string): string {
  const prefix = qualifiedId(agentOf(caller), "");
  return stored.startsWith(prefix) ? stored.slice(prefix.length) : stored;
}

/** The agent whose records the caller may read, or null for the owner, who may read all. */
export function readerOf(caller: Caller): string | null {
  return caller.principal.actor === "owner" && caller.principal.agent === undefined ? null : agentOf(caller);
}

export function mayRead(caller: Caller, agent: string): boolean {
  return agent === ALL_AGENTS || (readerOf(caller) ?? agent) === agent;
}

/** A server that is held to one budget does not see the payments or questions of others. */
export function mayReadBudget(caller: Caller, budget: string | undefined): boolean {
  const held = caller.principal.budget;
  return held === undefined || budget === undefined || shownId(caller, budget) === held;
}

export function isVisible(
  caller: Caller,
  { agent = DEFAULT_AGENT, budget }: { agent?: string; budget?: string },
): boolean {
  return mayRead(caller, agent) && mayReadBudget(caller, budget);
}

/** `isVisible` in SQL, given how to read a row's agent and budget. The statement's first arguments are `viewerOf`. */
export function isVisibleSql(agent = "agent", budget = "budget"): string {
  return `(?1 IS NULL OR ${agent} IN (?1, '${ALL_AGENTS}')) AND (?2 IS NULL OR ifnull(${budget} IN (?2, ?3), 1))`;
}

/** The caller's agent, and the two names under which the budget that it is held to may be stored. */
export function viewerOf(caller: Caller): [string | null, string | null, string | null] {
  const held = caller.principal.budget ?? null;
  return [readerOf(caller), held, held && qualifiedId(agentOf(caller), held)];
}

/**
 * The stored name of the only budget that the caller may use, or null if it may use any of its own. It is the wallet's
 * budget of that name if the agent has none.
 */
export async function heldBudget(call: Call & { sql: Sql }): Promise<string | null> {
  const { budget } = call.principal;
  if (budget === undefined) return null;
  const own = storedId(call, budget);
  return own === budget || await call.sql.get("SELECT 1 FROM budgets WHERE name = ?", own) ? own : budget;
}
