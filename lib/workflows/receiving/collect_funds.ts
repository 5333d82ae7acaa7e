// Finds and brings in what a withdrawal cannot pay from yet: pending payments, and the funds in invoices' accounts.

import { deadline, HOUR_MS } from "../../core/clock.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Receivable } from "../../protocol/records.ts";
import type { Signer } from "../payments/signer.ts";
import type { Reader } from "../read_accounts.ts";
import { forwardFunds } from "./forward_funds.ts";
import { scanPending } from "./scan_pending.ts";

const QUIET_MS = 1000;
/** For one account in one run, so that a flood of dust cannot hold a withdrawal up without end. */
export const MAX_PENDING = 200;

/** On the node's word. The largest pending payment comes first. */
export type Funds = { balanceRaw: bigint; pending: Receivable[] };

/** The funds of each key, in the keys' order. */
export async function findFunds(reader: Reader, publicKeys: Hex[], signal: AbortSignal): Promise<Funds[]> {
  const balances = new Map<Hex, bigint>();
  const seen = new Map<Hex, Receivable>();
  await scanPending(reader, {
    publicKeys,
    quietMs: QUIET_MS,
    onAccounts: (opened) => opened.forEach(({ balance }, key) => balances.set(key, balance)),
    onPending: (items) => items.forEach((item) => seen.set(item.hash, item)),
  }, signal);
  const largestFirst = [...seen.values()].sort((a, b) => Number(b.amount - a.amount));
  const pending = Map.groupBy(largestFirst, ({ receiverPublicKey }) => receiverPublicKey);
  return publicKeys.map((key) => ({
    balanceRaw: balances.get(key) ?? 0n,
    pending: pending.get(key)?.slice(0, MAX_PENDING) ?? [],
  }));
}

export type Collection = { index: number; isInvoice: boolean; pending: Receivable[] };

/** Receives an account's pending payments. An invoice's funds then go on to the pool. */
export async function collectFunds(signer: Signer, { index, isInvoice, pending }: Collection, signal: AbortSignal) {
  using limit = deadline(signer.parts.clock, HOUR_MS, signal);
  const task = { signal: limit.signal, deadline: limit.signal };
  for (const receivable of pending) await signer.run("receive", { index, receivable }, task);
  if (isInvoice) await forwardFunds(signer, index, task);
}
