import { hashBlock } from "../protocol/block.ts";
import { deadline } from "../core/clock.ts";
import { brokenRule, readTransaction } from "../protocol/transaction.ts";
import type { Context } from "./context.ts";
import type { ElectionResult, Elections } from "./elections.ts";
import { readJsonBody, Refusal } from "./requests.ts";

export const PUBLISH_WAIT_MS = 40_000;

export type Submission = { request: Request; deduplicate: boolean; wait: boolean };

/** The confirmed transaction's text, or nothing if the caller does not wait. */
export async function publish(context: Context, elections: Elections, submission: Submission): Promise<string> {
  const { request, deduplicate, wait } = submission;
  const transaction = await readJsonBody(request, readTransaction);
  const { block } = transaction;
  const hash = hashBlock(block);
  if (brokenRule(transaction, context.clock.now())) throw new Refusal(400, "Invalid transaction");
  if (block.network !== context.network) throw new Refusal(400, "Invalid transaction network");
  const election = elections.submit(transaction, hash, deduplicate);
  if (!wait) {
    election.catch(() => {});
    return "";
  }
  const outcome = await answerInTime(context, election, request.signal);
  if (outcome.kind === "confirmed") return outcome.json;
  if (outcome.kind === "unanswered") throw new Refusal(500, "Timed out waiting for confirmation");
  const status = outcome.reason === "TRANSACTION_DROPPED" ? 429 : 400;
  throw new Refusal(status, `Transaction rejected due to ${outcome.reason}: ${block.type} ${hash}`);
}

async function answerInTime({ clock, closing }: Context, election: Promise<ElectionResult>, signal: AbortSignal) {
  using limit = deadline(clock, PUBLISH_WAIT_MS, signal);
  closing.addEventListener("abort", limit.abort);
  try {
    return await new Promise<ElectionResult>((resolve, reject) => {
      const giveUp = () => resolve({ kind: "unanswered" });
      election.then((outcome) => outcome.kind !== "unanswered" && resolve(outcome), reject);
      if (limit.signal.aborted || closing.aborted) giveUp();
      else limit.signal.onabort = giveUp;
    });
  } finally {
    closing.removeEventListener("abort", limit.abort);
  }
}
