import type { LockState } from "../vault/owner_api.ts";

/** What came of `lock`. */
export function describeLock(isLocked: boolean): string {
  return isLocked
    ? "Locked in every running server, until `atto-mcp unlock`."
    : "Not locked: this wallet's key opens without you, from the keychain or a passphrase file, so servers can still " +
      "sign. To stop all signing, run `atto-mcp freeze`.";
}

export const FROZEN_WORDS = "The wallet is frozen: nothing is signed until `atto-mcp unfreeze`.";
export const PAUSED_WORDS = "Agents are paused: `atto-mcp resume` shows why, and lets them spend again.";

export const LOCK_WORDS: Record<LockState, string | undefined> = {
  none: undefined,
  locked: "locked: agents cannot pay until `atto-mcp unlock`",
  unlocked: "unlocked in a running server, which can pay",
};

/** What the owner reads before resuming. */
export const PAUSE_WORDS = {
  rolledBack: "This profile is older than one that has run on this computer: it was put back, or it is a copy. " +
    "It has forgotten what happened since, which may include payments, lower limits and withdrawn access.",
  unknown: "These sends were not signed by this profile. If you did not make them, and no copy of it did, the " +
    "recovery phrase has leaked: move the funds to a new wallet now.",
  counted: "They count against the rolling limits and every budget. Their request IDs are lost, so an agent " +
    "that asks for the same payment again will need your approval.",
};
