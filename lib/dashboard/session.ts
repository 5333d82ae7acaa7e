import { createHash } from "node:crypto";
import { AttoError } from "../core/errors.ts";
import type { Permit } from "../core/principal.ts";
import {
  createOwner,
  currentProfile,
  type Grant,
  type GrantChange,
  type GrantReview,
  hasPassphraseFile,
  type Owner,
  withKeyFileOpen,
} from "../vault/owner_api.ts";
import type { AuditWatch } from "./audit.ts";
import type { CallTool, ChainWatch } from "./chain.ts";
import type { HealthWatch } from "./health.ts";
import type { LimitFields, Secrets } from "./requests.ts";

/** What the command lends to the dashboard. */
export type Host = {
  owner: Owner;
  /** Runs a tool in the sandbox. */
  call: CallTool;
  /** Runs a tool that needs no node, with the owner's rights. */
  callAsOwner: CallTool;
  permit(permit: Permit): Promise<Disposable>;
  /** Has the sandbox try the approved payment with this number. */
  payApproved(number: number): Promise<void>;
  settleCancel(requestId: string): Promise<unknown>;
  /** Reads the fields as `limits set` reads its flags. */
  parseLimits(fields: LimitFields, grant: Grant): Promise<GrantChange>;
  signal: AbortSignal;
};

/** All that one open dashboard has. */
export type Session = Host & {
  chain: ChainWatch;
  audit: AuditWatch;
  health: HealthWatch;
  /** The change to the limits that the owner was shown last. */
  shownReview?: GrantReview;
  /** Something is being signed for the owner. */
  isSigning?: boolean;
};

/** The owner, who for this one action must give the owner's passphrase again if one is set. */
export function provenAgain({ owner }: Session, { ownerPassphrase = "" }: Secrets): Owner {
  const again = createOwner(owner.vault, owner.principal.client, () => Promise.resolve(ownerPassphrase));
  return { ...owner, prove: () => owner.prove().then(again.prove) };
}

/** Runs the action with the key open. Only one runs at a time, since a sandbox takes one permit at a time. */
export async function withKey<T>(session: Session, { passphrase = "" }: Secrets, action: () => Promise<T>): Promise<T> {
  const { owner } = session;
  const isSealed = (await currentProfile(owner.vault)).wallet?.store === "file" && !hasPassphraseFile(owner);
  if (session.isSigning) throw new AttoError("WALLET_BUSY", "Your last action is still under way. Try again after it.");
  session.isSigning = true;
  return await (isSealed ? withKeyFileOpen(owner, passphrase, action) : action())
    .finally(() => session.isSigning = false);
}

/** Stands for all that the owner is agreeing to. A decision names it, so it can apply to nothing else. */
export function digestOf(value: object): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

export function changedMeanwhile(): AttoError {
  return new AttoError("PROPOSAL_STALE", "That has changed or is no longer waiting. Nothing was done; look again.");
}
