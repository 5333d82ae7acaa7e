import { toAddress } from "../../protocol/address.ts";
import { AttoError, hasCode } from "../../core/errors.ts";
import { generatePhrase } from "../../protocol/phrase.ts";
import { PLAYGROUND_SITE, PLAYGROUND_URL } from "../../protocol/sites.ts";
import type { GrantChange } from "../db/grant_terms.ts";
import { applyGrant, reviewGrant } from "../grant/review.ts";
import { createWallet } from "../accounts/create_wallet.ts";
import { changeProfile, createOwner, currentProfile, type Vault } from "../context.ts";

const PLAY_GRANT: GrantChange = {
  access: "spend",
  sites: [PLAYGROUND_SITE],
  policy: { perRequest: { amount: "10", unit: "ATTO" }, rolling: [{ days: 1, amount: "100", unit: "ATTO" }] },
};

/** Gives an empty profile a play-money wallet. A profile with a real wallet is refused. */
export async function ensurePlayWallet(vault: Vault): Promise<void> {
  if (!(await currentProfile(vault)).wallet) await createPlayWallet(vault);
  if ((await currentProfile(vault)).wallet?.store === "play") return;
  throw new AttoError("PROFILE_CONFLICT", "The playground's directory holds a real wallet. Open it with --data-dir.");
}

async function createPlayWallet(vault: Vault): Promise<void> {
  const owner = createOwner(vault, "playground", () => Promise.resolve(""));
  try {
    await createWallet(owner, { phrase: generatePhrase(), store: "play" }, async (tx) => {
      const endpoints = { network: "LOCAL", nodeUrl: PLAYGROUND_URL, workerUrl: PLAYGROUND_URL } as const;
      const representative = toAddress(tx.profile.wallet!.publicKey);
      await changeProfile(tx, { settings: { ...tx.profile.settings, ...endpoints, representative } });
      await applyGrant(tx, await reviewGrant(tx, PLAY_GRANT));
    });
  } catch (error) {
    // Another process got there first.
    if (!hasCode(error, "WALLET_EXISTS")) throw error;
  }
}
