import { PUBLISH_LIMITS } from "../../network/node.ts";
import { isRefusal } from "../../network/node_faults.ts";
import { deadline, pause } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import type { Publish } from "../../vault/signing/effects.ts";
import { readAccounts, type Reader } from "../read_accounts.ts";

const FIRST_LOOK_MS = 1000;
const QUICK_LOOK_MS = 25;
const LONGEST_LOOK_MS = 4000;

/** "decided": the vault has seen what holds the block's height. Otherwise the reason why that is still unknown. */
export type PublishResult = "confirmed" | "decided" | { failure: unknown };

/** Offers a stored block once, and finds out what became of it. */
export async function publish(reader: Reader, step: Publish, signal: AbortSignal): Promise<PublishResult> {
  using limit = deadline(reader.clock, PUBLISH_LIMITS.timeoutMs, signal);
  let failure: unknown = new AttoError(
    "NODE_TIMEOUT",
    "The node did not confirm the block in time. Try again shortly.",
  );
  try {
    const reply = reader.node.publish(step.transaction, limit.signal);
    // A node keeps silent for 40 s about a block that has lost to a rival, or that it has seen before.
    const looking = lookUntilDecided(reader, step, FIRST_LOOK_MS, limit.signal).then(async (seen) =>
      seen ? "decided" as const : await reply
    );
    const outcome = await Promise.race([reply, looking]);
    if (outcome) return outcome === true ? "confirmed" : outcome;
    // An old node answers before it has voted.
    if (step.replay || await lookUntilDecided(reader, step, QUICK_LOOK_MS, limit.signal)) return "decided";
  } catch (error) {
    failure = error;
  }
  limit.abort();
  // An error proves nothing: the reply may have been lost after the vote.
  const look = step.replay ? "undecided" : await lookOnce(reader, step, signal);
  if (look === "decided") return look;
  const refused = look === "undecided" && isRefusal(failure);
  await reader.vault.releaseBlock(step.hash, refused);
  return { failure };
}

async function lookUntilDecided(reader: Reader, step: Publish, firstMs: number, signal: AbortSignal): Promise<boolean> {
  for (let delayMs = firstMs; !step.replay; delayMs = Math.min(delayMs * 2, LONGEST_LOOK_MS)) {
    await pause(reader.clock, delayMs, signal);
    if (signal.aborted) break;
    if (await lookOnce(reader, step, signal) === "decided") return true;
  }
  return false;
}

async function lookOnce(reader: Reader, { account, hash }: Publish, signal: AbortSignal) {
  try {
    await readAccounts(reader, [account], signal);
    return await reader.vault.isUndecided(hash) ? "undecided" : "decided";
  } catch {
    return "unknown";
  }
}
