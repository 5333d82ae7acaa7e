import { AttoError } from "../core/errors.ts";
import { describeApproval } from "../presenters/decisions.ts";
import { describeLock } from "../presenters/stops.ts";
import { COMMANDS } from "../tools/generated/commands.ts";
import {
  carryOutApproval,
  decidePayment,
  decideProposal,
  freeze,
  lock,
  type Owner,
  unfreeze,
  unlockServers,
  withKeyFileOpen,
} from "../vault/owner_api.ts";
import type { AuditWatch } from "./audit.ts";
import type { Action } from "./requests.ts";
import { listWaitingItems, type WaitingItem } from "./waiting.ts";

/** Has the sandbox try the approved payment with this number. */
export type PayApproved = (number: number) => Promise<void>;

/** Does what the owner pressed, and says what happened. */
export async function act(owner: Owner, audit: AuditWatch, request: Action, pay: PayApproved): Promise<string> {
  switch (request.action) {
    case "approve":
      return await approve(owner, await findShown(owner, "approvalDigest", request.digest), request, pay);
    case "reject":
      return await reject(owner, await findShown(owner, "digest", request.digest), request.reason);
    case "freeze":
      await freeze(owner);
      return "Frozen. Nothing is signed until you unfreeze.";
    case "unfreeze":
      await unfreeze(owner);
      return "Unfrozen.";
    case "lock":
      return describeLock((await lock(owner)).locked);
    case "unlock":
      return await unlock(owner, request.passphrase);
    case "verify":
      void audit.check();
      return "";
  }
}

async function findShown(owner: Owner, by: "digest" | "approvalDigest", digest: string): Promise<WaitingItem> {
  const item = (await listWaitingItems(owner)).find((candidate) => candidate[by] === digest);
  if (item) return item;
  throw new AttoError("PROPOSAL_STALE", "That has changed or is no longer waiting. Nothing was done; look again.");
}

async function approve(
  owner: Owner,
  item: WaitingItem,
  { word, passphrase = "" }: { word?: string; passphrase?: string },
  pay: PayApproved,
): Promise<string> {
  if (item.kind === "payment") {
    if (!item.isApproved) await decidePayment(owner, item.requestId, "approved", item);
    return describeApproval(await carryOutApproval(owner, item.requestId, pay), COMMANDS);
  }
  // The button stands for the terminal's `yes`, but not for any stronger word.
  if (item.confirmWord !== "yes" && word?.trim().toLowerCase() !== item.confirmWord) {
    throw new AttoError("INVALID_INPUT", `Type ${item.confirmWord} to approve this. Nothing was changed.`);
  }
  const apply = () => decideProposal(owner, item.id, "approved", item.review);
  await (item.needsPassphrase ? withKeyFileOpen(owner, passphrase, apply) : apply());
  return "Proposal approved. The new limits are in force.";
}

async function reject(owner: Owner, item: WaitingItem, reason?: string): Promise<string> {
  if (item.kind === "payment") await decidePayment(owner, item.requestId, "rejected", undefined, reason);
  else await decideProposal(owner, item.id, "rejected");
  return item.kind === "payment" ? "Payment rejected." : "Proposal rejected. The limits are unchanged.";
}

async function unlock(owner: Owner, passphrase: string): Promise<string> {
  const servers = await unlockServers(owner, passphrase);
  if (servers > 0) return `Unlocked ${servers} running ${servers === 1 ? "server" : "servers"}.`;
  const message = "No server is waiting to be unlocked. Let your agent use the wallet once, then unlock again.";
  throw new AttoError("INVALID_STATE", message);
}
