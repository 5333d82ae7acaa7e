import { createHash, randomBytes } from "node:crypto";
import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { currentProfile, type Owner, reading, type Tx, type Vault, writing } from "../context.ts";
import type { GrantChange } from "../db/grant_terms.ts";
import { onBehalfOf, qualifiedId } from "../db/ownership.ts";
import { requireWallet } from "../db/profile_row.ts";
import { agentName, findAgent, liveAgents, requireAgent, saveAgent } from "../grant/agent_grants.ts";
import { voidApprovals } from "../grant/approvals.ts";
import { type GrantReview, reviewGrant } from "../grant/review.ts";
import { applyChange } from "./change_grant.ts";
import { readUsage } from "./usage.ts";

export const MAX_AGENTS = 100;

async function requireFreeName({ sql, profile }: Tx, name: string): Promise<void> {
  requireWallet(profile);
  if (findAgent(profile, name)) throw new AttoError("AGENT_EXISTS", `There is already an agent named ${name}.`);
  if (liveAgents(profile).length >= MAX_AGENTS) {
    throw new AttoError("INVALID_INPUT", `A wallet can have ${MAX_AGENTS} agents. Remove one first.`);
  }
  const isTaken = await sql.get(
    `SELECT 1 FROM requests WHERE request_id GLOB ?1 AND agent IS NOT ?2
     UNION ALL SELECT 1 FROM invoices WHERE id GLOB ?1 AND agent <> ?2`,
    qualifiedId(name, "*"),
    name,
  );
  if (isTaken) throw new AttoError("AGENT_EXISTS", `Some IDs already start with "${name}::". Choose another name.`);
}

/** The grant that a new agent would have. */
export function reviewNewAgent(owner: Owner, name: string, change: GrantChange): Promise<GrantReview> {
  return reading(owner, async (tx) => {
    await requireFreeName(tx, agentName(name));
    return await reviewGrant(tx, change, agentName(name));
  });
}

/** `shown` is the review that the owner read. */
export async function addAgent(owner: Owner, text: string, change: GrantChange, shown?: GrantReview): Promise<void> {
  const name = agentName(text);
  const review = shown ?? await reviewNewAgent(owner, name, change);
  await owner.prove();
  await applyChange(owner, review, async (tx) => {
    await requireFreeName(tx, name);
    await saveAgent(tx, { name, limits: {}, revision: 0 });
    await appendReceipt(onBehalfOf(tx, name), "agent.added", { name });
  });
}

/** Its payments and invoices stay on record. Its token, rights, budgets, labels and open questions end. */
export async function removeAgent(owner: Owner, name: string): Promise<void> {
  if (name === DEFAULT_AGENT) {
    const message = "The default agent cannot be removed. `limits set --agent default --access read-only` stops it.";
    throw new AttoError("INVALID_INPUT", message);
  }
  await writing(owner, async (tx) => {
    requireAgent(tx.profile, name);
    await saveAgent(tx, { name, limits: {}, revision: 0, removed: true });
    await voidApprovals(tx, name);
    await tx.sql.run("DELETE FROM proposal WHERE agent = ?", name);
    await tx.sql.run("DELETE FROM labels WHERE agent = ?", name);
    await tx.sql.run("DELETE FROM budgets WHERE name GLOB ?", qualifiedId(name, "*"));
    await appendReceipt(onBehalfOf(tx, name), "agent.removed", { name });
  });
}

/** A token has 256 random bits, so a plain hash protects it, and comparing hashes reveals nothing by its timing. */
const hashToken = (token: string) => createHash("sha256").update(token).digest("hex");

/** Replaces the agent's token. Only its hash is kept, so it can be shown just this once. */
export async function issueToken(owner: Owner, name: string): Promise<string> {
  await owner.prove();
  const token = `atto_${randomBytes(32).toString("base64url")}`;
  await writing(owner, async (tx) => {
    await saveAgent(tx, { ...requireAgent(tx.profile, name), tokenHash: hashToken(token) });
    await appendReceipt(onBehalfOf(tx, name), "agent.token", { name });
  });
  return token;
}

export async function agentOfToken(vault: Vault, token: string): Promise<string | null> {
  const hash = hashToken(token);
  return liveAgents(await currentProfile(vault)).find(({ tokenHash }) => tokenHash === hash)?.name ?? null;
}

/** Those of the tokens that have been replaced, or whose agent has been removed. */
export async function revokedTokens(vault: Vault, tokens: string[]): Promise<string[]> {
  const live = new Set(liveAgents(await currentProfile(vault)).map(({ tokenHash }) => tokenHash));
  return tokens.filter((token) => !live.has(hashToken(token)));
}

/** Each agent's limits and use, as it would read them itself. The default agent comes first. */
export async function listAgents(tx: Tx) {
  const agents = [];
  for (const name of new Set([DEFAULT_AGENT, ...liveAgents(tx.profile).map(({ name }) => name)])) {
    const usage = await readUsage({ ...tx, principal: { actor: "agent", client: "", agent: name } });
    agents.push({ name, hasToken: requireAgent(tx.profile, name).tokenHash !== undefined, ...usage });
  }
  return agents;
}
