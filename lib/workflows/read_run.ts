import { LOOKUP_LIMITS } from "../network/node.ts";
import { NODE_FAULTS } from "../network/node_faults.ts";
import type { Range } from "../network/node_streams.ts";
import { deadline } from "../core/clock.ts";
import type { Transaction } from "../protocol/transaction.ts";
import type { Reader } from "./read_accounts.ts";

/** Every block of one account between two heights, or a failure. */
export async function readRun({ node, clock }: Reader, run: Required<Range>, signal: AbortSignal) {
  using limit = deadline(clock, LOOKUP_LIMITS.timeoutMs, signal);
  const transactions: Transaction[] = [];
  for await (const transaction of node.transactions({ ranges: [run] }, limit.signal)) {
    if (transaction.block.height !== run.fromHeight + BigInt(transactions.length)) throw NODE_FAULTS.invalid();
    transactions.push(transaction);
    if (transaction.block.height === run.toHeight) return transactions;
  }
  throw limit.signal.aborted ? NODE_FAULTS.timeout() : NODE_FAULTS.invalid();
}
