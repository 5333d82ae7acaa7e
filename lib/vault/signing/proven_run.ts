import { hashBlock } from "../../protocol/block.ts";
import { AttoError } from "../../core/errors.ts";
import type { Position } from "../../protocol/next_block.ts";
import { isSigned, readTransaction, type Transaction } from "../../protocol/transaction.ts";
import type { Proven } from "./settle.ts";

const MAX_RUN_LENGTH = 256;

/** Consecutive blocks of one of the wallet's accounts, each signed by it and linked to the one before. */
export function proveRun({ network, publicKey }: Position, transactions: Transaction[]): Proven[] {
  if (transactions.length === 0 || transactions.length > MAX_RUN_LENGTH) throw unproven();
  const run: Proven[] = [];
  for (const transaction of transactions.map(readTransaction)) {
    const { block } = transaction;
    const before = run.at(-1);
    const isLinked = !before || (block.type !== "OPEN" && block.previous === before.hash);
    if (block.publicKey !== publicKey || block.network !== network || !isLinked || !isSigned(transaction)) {
      throw unproven();
    }
    run.push({ ...transaction, hash: hashBlock(block) });
  }
  return run;
}

export function unproven(): AttoError {
  const message = "The node's history of an account has gaps, or lacks the wallet's own signatures. Run doctor.";
  return new AttoError("INVALID_NODE_RESPONSE", message);
}
