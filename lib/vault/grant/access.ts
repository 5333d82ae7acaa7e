import { AttoError } from "../../core/errors.ts";
import { type Actor, changeProfile, type Tx } from "../context.ts";
import { type Access, ACCESS_LEVELS, hasExpired } from "../db/grant_terms.ts";
import { requireNoReset } from "../db/profile_row.ts";
import { voidApprovals } from "./approvals.ts";

/** An agent's access at this moment. */
export function accessNow({ profile: { grant }, latest }: Pick<Tx, "profile" | "latest">): Access {
  return hasExpired(grant, latest) ? "read-only" : grant.access;
}

export function accessRefusal(tx: Tx, needed: Access, actor: Actor = tx.principal.actor): AttoError | null {
  const access = accessNow(tx);
  if (actor === "owner" || ACCESS_LEVELS.indexOf(access) >= ACCESS_LEVELS.indexOf(needed)) return null;
  const cause = hasExpired(tx.profile.grant, tx.latest) ? "the grant has expired" : `access is ${access}`;
  const message = `This needs ${needed} access, but ${cause}. Ask for it with limits_propose; the owner approves it.`;
  return new AttoError("MCP_READ_ONLY", message);
}

export function requireAccess(tx: Tx, needed: Access): void {
  requireNoReset(tx.profile);
  const refusal = accessRefusal(tx, needed);
  if (refusal) throw refusal;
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
