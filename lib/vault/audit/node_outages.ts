import { HOUR_MS } from "../../core/clock.ts";
import type { Failure } from "../../core/errors.ts";
import { type CallContext, changeProfile, reading, type Tx, writing } from "../context.ts";
import { appendReceipt } from "./receipts.ts";

export const OUTAGES_PER_HOUR = 6;

/**
 * Records that the node is down, or with null that it is up, unless another process has done so. False if there have
 * been too many outages for now, so that the caller offers this one again if it lasts.
 */
export async function recordNodeState(ctx: CallContext, failure: Failure | null): Promise<boolean> {
  const recent = ({ profile, now }: Tx) =>
    (profile.flags.nodeOutages?.starts ?? []).filter((at) => Math.abs(now - at) < HOUR_MS);
  const isRecorded = ({ profile }: Tx) => !profile.wallet || !!profile.flags.nodeOutages?.isDown === !!failure;
  const isFlapping = (tx: Tx) => !!failure && recent(tx).length >= OUTAGES_PER_HOUR;
  const settled = (tx: Tx) => isRecorded(tx) ? true : isFlapping(tx) ? false : undefined;

  return await reading(ctx, settled) ?? await writing(ctx, async (tx) => {
    const verdict = settled(tx);
    if (verdict !== undefined) return verdict;
    const starts = failure ? [...recent(tx), tx.now] : tx.profile.flags.nodeOutages!.starts;
    await changeProfile(tx, { flags: { nodeOutages: { isDown: !!failure, starts } } });
    if (failure) await appendReceipt(tx, "node.down", { code: failure.code });
    else await appendReceipt(tx, "node.up", { downMs: Math.max(0, tx.now - starts.at(-1)!) });
    return true;
  });
}
