import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { changeProfile, type Tx } from "../context.ts";
import { type Access, ACCESS_LEVELS, hasExpired } from "../db/grant_terms.ts";
import { agentOf } from "../db/ownership.ts";
import { requireNoReset } from "../db/profile_row.ts";
import { boundAgent, callerGrant, grantOf, requireAgent } from "./agent_grants.ts";
import { voidApprovals } from "./approvals.ts";

/** The access that a grant gives at this moment. */
export function accessNow(tx: Tx, grant = callerGrant(tx)): Access {
  return hasExpired(grant, tx.latest) ? "read-only" : grant.access;
}

/** `agent` is null for the owner, who needs no access. */
export function accessRefusal(tx: Tx, needed: Access, agent: string | null): AttoError | null {
  if (agent === null) return null;
  const grant = grantOf(tx.profile, agent);
  const access = accessNow(tx, grant);
  if (ACCESS_LEVELS.indexOf(access) >= ACCESS_LEVELS.indexOf(needed)) return null;
  const cause = hasExpired(grant, tx.latest) ? "the grant has expired" : `access is ${access}`;
  const message = `This needs ${needed} access, but ${cause}. Ask for it with limits_propose; the owner approves it.`;
  return new AttoError("MCP_READ_ONLY", message);
}

export function requireAccess(tx: Tx, needed: Access): void {
  requireNoReset(tx.profile);
  requireAgent(tx.profile, agentOf(tx));
  const refusal = accessRefusal(tx, needed, boundAgent(tx));
  if (refusal) throw refusal;
}

/** For what affects every agent. */
export function requireSettingsAccess(tx: Tx, needed: Access): void {
  requireAccess(tx, needed);
  if ((boundAgent(tx) ?? DEFAULT_AGENT) === DEFAULT_AGENT) return;
  throw new AttoError(
    "LOCAL_APPROVAL_REQUIRED",
    "This affects every agent, so only the owner or the default agent can do it.",
  );
}

export function frozenRefusal({ profile }: Tx): AttoError | null {
  const message = "The wallet is frozen, so nothing is signed. Only the owner can lift that: `atto-mcp unfreeze`.";
  return profile.flags.frozen ? new AttoError("WALLET_FROZEN", message) : null;
}

/** Back to read-only, with every proposal and approval made so far void. */
export async function dropAccess(tx: Tx): Promise<void> {
  const { grant, flags } = tx.profile;
  await changeProfile(tx, { grant: { ...grant, access: "read-only" }, flags: { revision: flags.revision + 1 } });
  await voidApprovals(tx);
  tx.vault.checked.clear();
}
