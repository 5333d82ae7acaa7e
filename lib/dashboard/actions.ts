import { AttoError } from "../core/errors.ts";
import { readKeyFile } from "../vault/keys/key_file.ts";
import { decideProposal } from "../vault/profile/change_grant.ts";
import { unfreeze, unlockServers } from "../vault/profile/controls.ts";
import { decidePayment } from "../vault/profile/decisions.ts";
import { currentProfile, type Owner, writing } from "../vault/context.ts";
import { keyPath } from "../vault/keys/phrase_store.ts";
import { freeze, lock } from "../vault/grant/stops.ts";
import type { AuditWatch } from "./audit.ts";
import type { Action } from "./requests.ts";
import { listWaitingItems, type WaitingItem } from "./waiting.ts";

/** Does what the owner pressed, and says what happened. */
export async function act(owner: Owner, audit: AuditWatch, request: Action): Promise<string> {
  switch (request.action) {
    case "approve":
      return await approve(owner, await findShown(owner, request.digest), request);
    case "reject":
      return await reject(owner, await findShown(owner, request.digest));
    case "freeze":
      await writing(owner, freeze);
      return "Frozen. Nothing is signed until you unfreeze.";
    case "unfreeze":
      await unfreeze(owner);
      return "Unfrozen.";
    case "lock": {
      const { locked, message } = await writing(owner, lock);
      return locked ? "Locked in every running server." : message;
    }
    case "unlock":
      return await unlock(owner, request.passphrase);
    case "verify":
      void audit.check();
      return "";
  }
}

async function findShown(owner: Owner, digest: string): Promise<WaitingItem> {
  const item = (await listWaitingItems(owner)).find((candidate) => candidate.digest === digest);
  if (item) return item;
  throw new AttoError("PROPOSAL_STALE", "That has changed or is no longer waiting. Nothing was done; look again.");
}

async function approve(
  owner: Owner,
  item: WaitingItem,
  { word, passphrase = "" }: { word?: string; passphrase?: string },
): Promise<string> {
  if (item.kind === "payment") {
    await decidePayment(owner, item.requestId, "approved", item);
    return "Payment approved. The agent can now send it, once.";
  }
  // The button stands for the terminal's `yes`, but not for any stronger word.
  if (item.confirmWord !== "yes" && word?.trim().toLowerCase() !== item.confirmWord) {
    throw new AttoError("INVALID_INPUT", `Type ${item.confirmWord} to approve this. Nothing was changed.`);
  }
  const { vault } = owner;
  try {
    if (item.needsPassphrase) await vault.keys.unlock(await currentProfile(vault), await readPhrase(owner, passphrase));
    await decideProposal(owner, item.id, "approved");
  } finally {
    vault.keys.forget();
  }
  return "Proposal approved. The new limits are in force.";
}

async function reject(owner: Owner, item: WaitingItem): Promise<string> {
  if (item.kind === "payment") await decidePayment(owner, item.requestId, "rejected");
  else await decideProposal(owner, item.id, "rejected");
  return item.kind === "payment" ? "Payment rejected." : "Proposal rejected. The limits are unchanged.";
}

async function unlock(owner: Owner, passphrase: string): Promise<string> {
  const servers = await unlockServers(owner, await readPhrase(owner, passphrase));
  if (servers > 0) return `Unlocked ${servers} running ${servers === 1 ? "server" : "servers"}.`;
  const message = "No server is waiting to be unlocked. Let your agent use the wallet once, then unlock again.";
  throw new AttoError("INVALID_STATE", message);
}

async function readPhrase({ vault }: Owner, passphrase: string): Promise<string> {
  const { wallet } = await currentProfile(vault);
  if (wallet?.store !== "file") throw new AttoError("INVALID_STATE", "This wallet's key needs no unlocking.");
  return await readKeyFile(keyPath(vault.directory, wallet), passphrase);
}
