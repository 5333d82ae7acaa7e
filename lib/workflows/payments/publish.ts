import { PUBLISH_LIMITS } from "../../network/node.ts";
import { isRefusal, REPEAT_FILTER_MS, stillIgnored } from "../../network/node_faults.ts";
import { deadline, delay } from "../../core/clock.ts";
import { AttoError, toFailure } from "../../core/errors.ts";
import type { Publish } from "../../vault/signing/effects.ts";
import { readAccounts, type Reader } from "../read_accounts.ts";

const FIRST_LOOK_MS = 1000;
const QUICK_LOOK_MS = 25;
const LONGEST_LOOK_MS = 4000;
/**
 * A vote is usually over within a second. If the node is silent for this long about a block that it turned away before,
 * its filter of repeated blocks is ignoring this one.
 */
const FILTERED_AFTER_MS = 3000;
/** After silence for this long, the failure is put down to the network and not to the caller's time limit. */
const UNCONFIRMED_AFTER_MS = 20_000;

/** "decided": the vault has seen what holds the block's height. Otherwise the reason why that is still unknown. */
export type PublishResult = "confirmed" | "decided" | { failure: unknown };

/** Offers a stored block once, and finds out what became of it. */
export async function publish(reader: Reader, step: Publish, signal: AbortSignal): Promise<PublishResult> {
  const sentAt = reader.clock.now();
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
    const unfiltered = failIfFiltered(reader, step, sentAt, limit.signal).then(() => reply);
    const outcome = await Promise.race([reply, looking, unfiltered]);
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
  if (!step.replay) await noteFailure(reader, step, failure, sentAt);
  return { failure };
}

/** Rejects, with the time to come back, rather than sit out 40 s of silence in the node's repeat filter. */
async function failIfFiltered({ vault, clock }: Reader, { hash }: Publish, sentAt: number, signal: AbortSignal) {
  await delay(clock, FILTERED_AFTER_MS, signal);
  const earlier = !signal.aborted && await vault.findPublishFailure(hash);
  if (!earlier || (earlier.httpStatus !== 429 && earlier.httpStatus !== 400)) return;
  const clearsAt = earlier.at + REPEAT_FILTER_MS;
  if (earlier.at <= sentAt && sentAt < clearsAt) {
    throw stillIgnored(earlier.httpStatus, Math.max(clearsAt - clock.now(), 0));
  }
}

/** Tells later calls and doctor, in any process, what the node did with the block. */
async function noteFailure({ vault, clock }: Reader, { hash }: Publish, failure: unknown, sentAt: number) {
  const { code, details } = toFailure(failure);
  const { httpStatus, retryAfterMs, dropped } = details ?? {};
  // A gateway that names a time to come back has not passed the block on.
  if (retryAfterMs !== undefined && !dropped) return;
  if (typeof httpStatus === "number") await vault.notePublishFailure(hash, httpStatus);
  else if (code === "NODE_TIMEOUT" && clock.now() - sentAt >= UNCONFIRMED_AFTER_MS) {
    await vault.notePublishFailure(hash, null);
  }
}

async function lookUntilDecided(reader: Reader, step: Publish, firstMs: number, signal: AbortSignal): Promise<boolean> {
  for (let delayMs = firstMs; !step.replay; delayMs = Math.min(delayMs * 2, LONGEST_LOOK_MS)) {
    await delay(reader.clock, delayMs, signal);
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
