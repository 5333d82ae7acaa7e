import { MINUTE_MS } from "../../core/clock.ts";
import { hasCode } from "../../core/errors.ts";
import { isRefusal, NODE_FAULTS } from "../../network/node_faults.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Forward } from "../../vault/invoices/reconcile.ts";
import type { Signer, Task } from "../payments/signer.ts";
import type { Reader } from "../read_accounts.ts";
import { countPayments } from "./check.ts";
import { scanReceivables } from "./receivables.ts";

const FRESH_MS = 10 * MINUTE_MS;
const LISTING_MS = 4000;

/**
 * Counts an invoice's payments and moves its funds to the pool. Every step can be repeated, by any process. False if
 * something is left to do.
 */
export async function forwardFunds(signer: Signer, index: number, task: Task): Promise<boolean> {
  const { vault } = signer.parts;
  await countPayments(signer.reader, index, task.signal);
  await signer.run("sweep", { index }, task);
  const gone: Hex[] = [];
  for (const forward of await vault.pendingForwards(index)) {
    if (!await collect(signer, forward, task)) gone.push(forward.receivable.hash);
  }
  return await vault.finishReconciling(index, gone);
}

/** False if another copy of the wallet has received it. */
async function collect(signer: Signer, forward: Forward, task: Task): Promise<boolean> {
  const { reader } = signer;
  // A claim that cannot succeed costs work and holds up the pool's account, and an old forward is probably received.
  const isOld = reader.clock.now() - forward.receivable.timestamp > FRESH_MS;
  if (isOld && !await isPending(reader, forward, task.signal)) return false;
  try {
    await signer.run("receive", forward, task);
    return true;
  } catch (error) {
    // An old node refuses by keeping silent.
    const isRefused = hasCode(error, "NODE_TIMEOUT") ||
      isRefusal(error);
    if (!isRefused || await isPending(reader, forward, task.signal)) throw error;
    // A node that has stalled is silent too.
    await reader.node.accounts([forward.receivable.receiverPublicKey], task.signal);
    return false;
  }
}

async function isPending(reader: Reader, { receivable }: Forward, signal: AbortSignal): Promise<boolean> {
  const { hash, receiverPublicKey, amount } = receivable;
  const scan = { publicKeys: [receiverPublicKey], minAmountRaw: amount, hash, limit: 1, untilQuiet: false };
  const { items } = await scanReceivables(reader.node, reader.clock, { ...scan, timeoutMs: LISTING_MS }, signal);
  if (signal.aborted) throw NODE_FAULTS.timeout();
  return items.length > 0;
}
