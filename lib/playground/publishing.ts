import { deadline } from "../core/clock.ts";
import { MAX_RAW } from "../protocol/amount.ts";
import { hashBlock } from "../protocol/block.ts";
import { brokenRule, readTransaction, type Transaction } from "../protocol/transaction.ts";
import type { Context } from "./context.ts";
import type { Elections } from "./elections.ts";
import { textByHash } from "./queries.ts";
import { readJsonBody, Refusal } from "./requests.ts";

export const PUBLISH_WAIT_MS = 40_000;
const STATUS_OF: Record<string, number> = { TRANSACTION_DROPPED: 429, ELECTION_EXPIRED: 503 };

export type Submission = { request: Request; deduplicate: boolean; wait: boolean };

/** The confirmed transaction's text, or nothing if the caller does not wait. */
export async function publish(context: Context, elections: Elections, submission: Submission): Promise<string> {
  const { behaviour, clock, closing } = context;
  const { request, deduplicate, wait } = submission;
  const transaction = await readJsonBody(request, decodeTransaction);
  const { block } = transaction;
  const hash = hashBlock(block);
  if (brokenRule(transaction, clock.now())) throw new Refusal(400, "Invalid transaction");
  if (block.network !== context.network) throw new Refusal(400, "Invalid transaction network");
  if (behaviour.needsForwardedFor && !request.headers.has("x-forwarded-for")) {
    // A node looks for the stored block before it looks at the header.
    const stored = deduplicate && await textByHash(context, "transaction_json", hash);
    if (!stored) throw new Refusal(400, "The X-Forwarded-For header is missing");
  }
  if (!wait) {
    elections.submit(transaction, hash, deduplicate).catch(() => {});
    return "";
  }
  using limit = deadline(clock, PUBLISH_WAIT_MS, AbortSignal.any([request.signal, closing]));
  const result = await elections.submit(transaction, hash, deduplicate, limit.signal);
  if (!result) throw new Refusal(500, "Timed out waiting for confirmation");
  if (result.kind === "confirmed") return result.json;
  const status = behaviour.oldNode && result.reason === "ELECTION_EXPIRED" ? 400 : STATUS_OF[result.reason] ?? 400;
  throw new Refusal(status, `Transaction rejected due to ${result.reason}: ${block.type} ${hash}`);
}

function decodeTransaction(body: Record<string, unknown>): Transaction {
  const { balance } = body.block as { balance: bigint };
  if (BigInt(balance) > MAX_RAW) throw new Refusal(500, "The balance is above the supply");
  return readTransaction(body);
}
