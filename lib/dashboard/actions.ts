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
  removeDestination,
  resumeAgents,
  unfreeze,
  unlockServers,
} from "../vault/owner_api.ts";
import { createInvoice, refundInvoice } from "./invoices.ts";
import { agreeTo, applyLimits } from "./limits.ts";
import { addNotifications, type ShownOnce, testDestination } from "./notifications.ts";
import { cancelPayment, retryPayment } from "./payments.ts";
import type { Action, Request } from "./requests.ts";
import { changedMeanwhile, provenAgain, type Session } from "./session.ts";
import { listWaitingItems, type WaitingItem } from "./waiting.ts";

/** Does what the owner pressed, and says what happened. */
export async function act(session: Session, request: Action): Promise<string | ShownOnce> {
  const { owner } = session;
  switch (request.action) {
    case "approve":
      return await approve(session, request);
    case "reject":
      return await reject(owner, await findShown(session, "digest", request.digest), request.reason);
    case "freeze":
      await freeze(owner);
      return "Frozen. Agents can pay nothing until you unfreeze.";
    case "unfreeze":
      await unfreeze(owner);
      return "Unfrozen.";
    case "lock":
      return describeLock((await lock(owner)).locked);
    case "unlock":
      return await unlock(owner, request.passphrase);
    case "resume":
      await resumeAgents(provenAgain(session, request), request);
      return "Resumed.";
    case "retry":
      return await retryPayment(session, request);
    case "cancel":
      return await cancelPayment(session, request);
    case "applyLimits":
      return await applyLimits(session, request);
    case "createInvoice":
      return await createInvoice(session, request);
    case "cancelInvoice":
      await session.callAsOwner("invoice_cancel", { id: request.id });
      return "Invoice cancelled.";
    case "refund":
      return await refundInvoice(session, request);
    case "addDestination":
      return await addNotifications(session, request) ?? "Desktop notifications are on.";
    case "removeDestination":
      return `Removed ${await removeDestination(provenAgain(session, request), request.id)}.`;
    case "testDestination":
      return await testDestination(session, request.id);
    case "verify":
      void session.audit.check();
      return "";
    case "examine":
      void session.health.check();
      return "";
  }
}

async function findShown(session: Session, by: "digest" | "approvalDigest", digest: string): Promise<WaitingItem> {
  const item = (await listWaitingItems(session)).find((candidate) => candidate[by] === digest);
  if (item) return item;
  throw changedMeanwhile();
}

async function approve(session: Session, request: Request<"approve">): Promise<string> {
  const item = await findShown(session, "approvalDigest", request.digest);
  if (item.kind === "proposal") {
    await agreeTo(session, item.review, request, (owner) => decideProposal(owner, item.id, "approved", item.review));
    return "Proposal approved. The new limits are in force.";
  }
  if (!item.isApproved) await decidePayment(session.owner, item.requestId, "approved", item);
  return describeApproval(await carryOutApproval(session.owner, item.requestId, session.payApproved), COMMANDS);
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
