import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import { isRefusal } from "../../network/node_faults.ts";
import type { Hex } from "../../protocol/hex.ts";
import { MAX_DRAFTED } from "../../protocol/outline.ts";
import type { Received } from "../../vault/journal/records.ts";
import type { Signer, Task } from "../payments/signer.ts";
import { readAccounts } from "../read_accounts.ts";
import type { LastListing } from "./last_listing.ts";
import { type Scan, scanReceivables } from "./receivables.ts";

export const LOOKUP_MS = 2000;

type Target = { index: number; representative?: string };
export type ReceivedAll = { results: Received[]; timedOut: boolean; limitReached?: true; error?: Failure };

/** Claims one pending payment. Asking again gives the same result. */
export async function receiveOne(
  { signer, listing }: { signer: Signer; listing: LastListing },
  { hash, ...target }: Target & { hash: Hex },
  task: Task,
): Promise<Received> {
  const { vault, clock } = signer.parts;
  const { publicKey } = await vault.requireAddress(target.index);
  const earlier = async () => {
    const found = await vault.findReceived(target.index, hash);
    if (found !== "undecided") return found;
    await readAccounts(signer.reader, [await vault.accountQuery(target.index)], task.signal);
    const settled = await vault.findReceived(target.index, hash);
    return settled === "undecided" ? null : settled;
  };
  const done = await earlier();
  if (done) return done;

  const listed = listing.take(publicKey, hash);
  try {
    if (listed) return await signer.run("receive", { ...target, receivable: listed }, task);
  } catch (error) {
    // Another wallet may have claimed it since it was listed.
    if (!isRefusal(error)) throw error;
  }

  const scan = { publicKeys: [publicKey], minAmountRaw: 1n, limit: 1, timeoutMs: LOOKUP_MS, untilQuiet: false, hash };
  const { items: [receivable], timedOut } = await scanReceivables(signer.reader.node, clock, scan, task.signal);
  if (receivable) return await signer.run("receive", { ...target, receivable }, task);
  // Automatic receiving may have taken it meanwhile.
  return await earlier() ?? notFound(timedOut);
}

function notFound(timedOut: boolean): never {
  throw timedOut
    ? new AttoError(
      "RECEIVABLE_LOOKUP_TIMEOUT",
      "The node has not listed that payment. Check hash and index, or retry.",
    )
    : new AttoError("RECEIVABLE_NOT_PENDING", "That payment is not pending for this address. See receivables_list.");
}

/** Claims what is pending for one address. A failure after the first success is reported beside the successes. */
export async function receiveAll(
  signer: Signer,
  target: Target,
  window: Pick<Scan, "limit" | "timeoutMs" | "untilQuiet">,
  task: Task,
): Promise<ReceivedAll> {
  const { vault, clock } = signer.parts;
  const { publicKey } = await vault.requireAddress(target.index);
  const scan = { ...window, publicKeys: [publicKey], minAmountRaw: 1n };
  const { items, ...ending } = await scanReceivables(signer.reader.node, clock, scan, task.signal);
  const results: Received[] = [];
  for (const receivable of items) {
    if (task.signal.aborted) return { results, timedOut: true };
    task.progress?.(`Receiving ${results.length + 1} of ${items.length}`);
    const later = items.slice(results.length + 1, results.length + 1 + MAX_DRAFTED)
      .map((claim) => ({ index: target.index, claim }));
    try {
      results.push(await signer.run("receive", { ...target, receivable }, { ...task, later, progress: undefined }));
    } catch (error) {
      if (results.length === 0) throw error;
      return { results, ...ending, error: toFailure(error) };
    }
  }
  return { results, ...ending };
}
