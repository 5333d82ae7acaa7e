import { AttoError } from "../../core/errors.ts";
import { BACKGROUND, DEFAULT_AGENT } from "../../core/principal.ts";
import { commonRecipients } from "../db/allowlists.ts";
import { ACCESS_LEVELS, type Cap, capRaw, type Grant } from "../db/grant_terms.ts";
import { agentOf } from "../db/ownership.ts";
import type { Agent, Profile } from "../db/profile_row.ts";
import { changeProfile, type Tx } from "../context.ts";

// The wallet's grant is the ceiling over all agents together. Each agent's own grant can only narrow it.

export const MAX_NAME_LENGTH = 40;

/** Names are typed in commands and client entries, so case and surrounding spaces make no difference. */
export function agentName(text: string): string {
  const name = text.trim().normalize("NFKC").toLowerCase();
  if (/^[a-z0-9][a-z0-9_.-]*$/.test(name) && name.length <= MAX_NAME_LENGTH) return name;
  throw new AttoError(
    "INVALID_INPUT",
    `An agent's name is 1 to ${MAX_NAME_LENGTH} of the letters a to z, digits, _, . or -.`,
  );
}

export function liveAgents({ flags }: Profile): Agent[] {
  return flags.agents?.filter(({ removed }) => !removed) ?? [];
}

/** The default agent always exists, and has no record until it is narrowed or given a token. */
export function findAgent(profile: Profile, name: string): Agent | undefined {
  const found = liveAgents(profile).find((agent) => agent.name === name);
  if (found || (name !== DEFAULT_AGENT && name !== BACKGROUND)) return found;
  return { name, limits: name === BACKGROUND ? { access: "receive" } : {}, revision: 0 };
}

export function requireAgent(profile: Profile, name: string): Agent {
  const agent = findAgent(profile, name);
  if (agent) return agent;
  const message = "This wallet has no agent of that name, or the owner has removed it. See `atto-mcp agents list`.";
  throw new AttoError("AGENT_NOT_FOUND", message);
}

/** An agent's own grant. A named agent starts with no rights, and one that was removed has none. */
export function ownGrant(profile: Profile, name: string): Grant {
  const open = { accessExpiresAt: null, policy: { perRequest: null, rolling: [] }, recipientAllowlist: null };
  const rights = name === DEFAULT_AGENT
    ? { access: "spend" as const }
    : { access: "read-only" as const, confirmInClient: false, messageSigningIndexes: [], sites: [] };
  return { ...profile.grant, ...open, askAbove: null, ...rights, ...findAgent(profile, name)?.limits };
}

const lower = (a: Cap | null, b: Cap | null) => !a || (b && capRaw(b) < capRaw(a)) ? b : a;
const common = <T>(a: T[], b: T[]) => a.filter((item) => b.includes(item));

/** What both the wallet's grant and the agent's own allow. Null stands for the owner, whom only the wallet's binds. */
export function grantOf(profile: Profile, agent: string | null): Grant {
  const wallet = profile.grant;
  if (agent === null || (agent === DEFAULT_AGENT && !profile.flags.agents)) return wallet;
  const own = ownGrant(profile, agent);
  const expiresAt = Math.min(wallet.accessExpiresAt ?? Infinity, own.accessExpiresAt ?? Infinity);
  return {
    access: ACCESS_LEVELS.find((level) => level === wallet.access || level === own.access)!,
    accessExpiresAt: expiresAt === Infinity ? null : expiresAt,
    policy: {
      perRequest: lower(wallet.policy.perRequest, own.policy.perRequest),
      rolling: [...own.policy.rolling, ...wallet.policy.rolling],
    },
    pool: {
      indexes: common(wallet.pool.indexes, own.pool.indexes),
      consolidate: wallet.pool.consolidate && own.pool.consolidate,
    },
    recipientAllowlist: wallet.recipientAllowlist && own.recipientAllowlist
      ? commonRecipients(wallet.recipientAllowlist, own.recipientAllowlist)
      : wallet.recipientAllowlist ?? own.recipientAllowlist,
    sites: common(wallet.sites, own.sites),
    askAbove: lower(wallet.askAbove, own.askAbove),
    paymentsPerMinute: Math.min(wallet.paymentsPerMinute, own.paymentsPerMinute),
    confirmInClient: wallet.confirmInClient && own.confirmInClient,
    messageSigningIndexes: common(wallet.messageSigningIndexes, own.messageSigningIndexes),
  };
}

/** The agent whose own grant binds this caller. It is null for the owner. */
export function boundAgent(tx: Pick<Tx, "principal">): string | null {
  return tx.principal.actor === "owner" ? null : agentOf(tx);
}

export function callerGrant(tx: Pick<Tx, "principal" | "profile">): Grant {
  return grantOf(tx.profile, boundAgent(tx));
}

export async function saveAgent(tx: Tx, agent: Agent): Promise<void> {
  const agents = tx.profile.flags.agents ?? [];
  const at = agents.findIndex(({ name }) => name === agent.name);
  await changeProfile(tx, { flags: { agents: at < 0 ? [...agents, agent] : agents.with(at, agent) } });
}
