import { AttoError } from "../../core/errors.ts";
import type { Tx } from "../context.ts";
import { requireNoReset, requireWallet } from "../db/profile_row.ts";
import { accessRefusal, frozenRefusal } from "../grant/access.ts";
import { boundAgent } from "../grant/agent_grants.ts";
import { type EndpointSettings, requireSameEndpoints } from "../grant/settings.ts";
import { requireCaughtUp } from "../journal/restore_state.ts";
import { readSituation } from "./status.ts";

/** Why nothing would be received now. What cannot pass by itself is thrown. */
export async function obstacleToReceiving(tx: Tx, started: EndpointSettings): Promise<AttoError | null> {
  const { profile, vault } = tx;
  requireWallet(profile);
  requireNoReset(profile);
  requireSameEndpoints(tx, started);
  await requireCaughtUp(tx);
  const { autoReceive, active } = await readSituation(tx, started);
  const refusal = frozenRefusal(tx) ?? accessRefusal(tx, "receive", boundAgent(tx));
  if (refusal) return refusal;
  if (vault.keys.isLocked(profile)) {
    return new AttoError("WALLET_LOCKED", "The key is locked. Run this in a terminal, or set ATTO_PASSPHRASE_FILE.");
  }
  if (!autoReceive) {
    const message = "Automatic receiving is off, which binds this command off a terminal. Run it in one, or use " +
      "`atto-mcp receive-all`.";
    return new AttoError("AUTO_RECEIVE_DISABLED", message);
  }
  if (active.length > 0) return null;
  return new AttoError("NO_ACTIVE_ACCOUNTS", "No address is active. Run `atto-mcp address activate 0`.");
}
