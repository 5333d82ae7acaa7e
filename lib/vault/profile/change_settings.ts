import { AttoError } from "../../core/errors.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { changeProfile, type Owner, reading, type Tx, writing } from "../context.ts";
import { requireNoReset, type Settings } from "../db/profile_row.ts";
import { dropAccess } from "../grant/access.ts";
import { changedEndpoints, mergeSettings } from "../grant/settings.ts";
import { unfinishedPayments } from "../journal/payments.ts";

export type SettingsReview = {
  before: Settings;
  after: Settings;
  /** A grant is tied to its network and node, so changing either drops access to read-only. */
  dropsAccess: boolean;
};

export function reviewSettings(owner: Owner, change: Partial<Settings>): Promise<SettingsReview> {
  return reading(owner, (tx) => review(tx, change));
}

export async function applySettings(owner: Owner, change: Partial<Settings>): Promise<Settings> {
  await owner.prove();
  return await writing(owner, async (tx) => {
    const { before, after, dropsAccess } = await review(tx, change);
    if (JSON.stringify(before) === JSON.stringify(after)) return after;
    await changeProfile(tx, { settings: after });
    if (dropsAccess) await dropAccess(tx);
    await appendReceipt(tx, "settings.changed", { ...after, access: tx.profile.grant.access });
    return after;
  });
}

async function review(tx: Tx, change: Partial<Settings>): Promise<SettingsReview> {
  requireNoReset(tx.profile);
  const before = tx.profile.settings;
  const after = mergeSettings(before, change);
  const changed = changedEndpoints(before, after);
  if (changed.length > 0 && tx.profile.wallet?.store === "play") {
    throw new AttoError("INVALID_INPUT", "The playground has its own ledger, and cannot be pointed at another.");
  }
  if (changed.includes("network") && (await unfinishedPayments(tx)).length > 0) {
    const message = "A payment on this network is unfinished. Retry it, or run `atto-mcp journal cancel ID`, first.";
    throw new AttoError("PUBLICATION_UNCERTAIN", message);
  }
  const dropsAccess = changed.includes("network") || changed.includes("nodeUrl");
  return { before, after, dropsAccess };
}
