import { AttoError } from "../../core/errors.ts";
import { recordChange } from "../audit/receipts.ts";
import { changeProfile, type Tx } from "../context.ts";
import { requirePricedNetwork } from "../db/prices.ts";
import type { Profile } from "../db/profile_row.ts";
import { requireSettingsAccess } from "./access.ts";

/** Raise the version when the meaning changes: that asks every profile to accept again. */
export const TERMS = {
  version: "2026-09-05",
  title: "Paying amounts stated in US dollars",
  text: [
    "The dollar rate is a reference figure published once a day. Nobody offers to trade at it, and it can be wrong, " +
    "late or missing, so check its source and date.",
    "The amount is rounded down to one RAW. What moves is ATTO, and no dollar value is guaranteed.",
    "Nothing here is financial, trading, legal or tax advice, and the figure alone should not decide anything.",
    "You hold your own keys. Guard this device and the recovery phrase, since whoever has the phrase controls the " +
    "funds, and check each address and amount.",
    "A confirmed transfer may be final. Accepting only records that you have read this.",
  ].join("\n\n"),
};

export function termsAccepted({ flags }: Profile): boolean {
  return flags.terms?.version === TERMS.version;
}

export async function acceptTerms(tx: Tx, version: string) {
  requireSettingsAccess(tx, "spend");
  if (version !== TERMS.version) {
    throw new AttoError("TERMS_VERSION", "That is not the current version of the terms. Read them with terms_get.");
  }
  const terms = { version, acceptedAt: new Date(tx.now).toISOString() };
  await changeProfile(tx, { flags: { terms } });
  await recordChange(tx, "terms.accepted", { version });
  return { ...terms, accepted: true as const };
}

export function requireUsdPayments({ profile }: Tx): void {
  requirePricedNetwork({ profile });
  if (termsAccepted(profile)) return;
  const message = "Paying in USD needs the terms accepted. Show them to the user, then call terms_accept.";
  throw new AttoError("TERMS_REQUIRED", message, { details: TERMS });
}
