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
