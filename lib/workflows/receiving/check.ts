// Asks the node how some of our addresses stand, and stores its answer. Nothing here signs, so it works at any access.

import { NODE_FAULTS } from "../../network/node_faults.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Account } from "../../protocol/records.ts";
import type { Sighting } from "../../vault/invoices/pending.ts";
import type { Target } from "../../vault/invoices/watching.ts";
import type { InvoiceBlock } from "../../vault/signing/sweep.ts";
import { readAccounts, type Reader, readRun } from "../read_accounts.ts";
import { type PendingScan, scanPending } from "./scan_pending.ts";

/** A stream may begin late. Only this much silence is taken to mean that nothing else is pending. */
export const BELIEVED_QUIET_MS = 5000;

export type AddressCheck = Pick<PendingScan, "quietMs" | "linger"> & {
  targets: Target[];
  /** Whether to compare the accounts with the vault's too, which costs a second request. */
  verifies: boolean;
  /** Stores what is pending. */
  record(sightings: Sighting[]): Promise<void>;
};

export async function checkAddresses(reader: Reader, check: AddressCheck, signal: AbortSignal): Promise<void> {
  const { vault, clock } = reader;
  const { targets, quietMs, verifies, record } = check;
  const startedAt = clock.elapsed();
  const unlisted = new Set(targets.flatMap(({ invoice }) => invoice?.pending ?? []));
  let verifying: Promise<{ verified: number[]; failure?: unknown }> | undefined;
  const conclude = async (connected: AbortSignal) => {
    // A stream that has ended was not silent for long enough.
    const isBelieved = quietMs >= BELIEVED_QUIET_MS && !connected.aborted;
    const { verified = [], failure } = await verifying ?? {};
    if (signal.aborted) return;
    if (isBelieved) await record(await stillSent(reader, unlisted, signal));
    const listed = isBelieved ? targets.map(({ index }) => index) : [];
    // The time is padded, so that the payments that came first do not seem older than the listing.
    await vault.noteChecked({
      listed,
      verified,
      doubted: [],
      listenedMs: Math.ceil(clock.elapsed() - startedAt) + 250,
    });
    if (failure) throw failure;
  };
  await scanPending(reader, {
    publicKeys: targets.map(({ publicKey }) => publicKey),
    quietMs,
    onAccounts: verifies ? (opened) => verifying = verify(reader, targets, opened, signal) : undefined,
    onPending(items) {
      for (const { hash } of items) unlisted.delete(hash);
      return record(items);
    },
    linger: (connected) => conclude(connected).then(() => check.linger?.(connected)),
  }, signal);
}

/** Silence never makes an invoice forget a payment that it has seen. The node must deny that the send exists. */
async function stillSent({ node }: Reader, hashes: Set<Hex>, signal: AbortSignal): Promise<Sighting[]> {
  const sends: Sighting[] = [];
  for (const hash of hashes) {
    const block = (await node.transaction(hash, signal))?.block;
    if (block?.type === "SEND") sends.push({ ...block, hash });
  }
  return sends;
}

/** Counts again each invoice whose account is not as it was counted. One that fails does not hold up the others. */
async function verify(reader: Reader, targets: Target[], opened: Map<Hex, Account>, signal: AbortSignal) {
  const verified: number[] = [];
  let failure: unknown;
  for (const { index, publicKey, invoice } of targets) {
    const hasMoved = invoice && (opened.get(publicKey)?.lastTransactionHash ?? null) !== invoice.headHash;
    try {
      if (hasMoved) await countPayments(reader, index, signal);
      verified.push(index);
    } catch (error) {
      failure ??= error;
    }
  }
  return { verified, failure };
}

/** Brings an invoice's count into line with the node's chain, whichever copy of the wallet made its blocks. */
export async function countPayments(reader: Reader, index: number, signal: AbortSignal): Promise<void> {
  const { vault, node } = reader;
  await readAccounts(reader, [await vault.accountQuery(index)], signal);
  for (let run, restarts = 0; (run = await vault.uncountedRun(index));) {
    // Counting starts again if the chain is not the one counted before. Only a node that contradicts itself repeats that.
    if (run.fromHeight === 1n && ++restarts > 2) throw NODE_FAULTS.invalid();
    const items: InvoiceBlock[] = [];
    for (const transaction of await readRun(reader, run, signal)) {
      const { block } = transaction;
      const send = "sendHash" in block ? await node.transaction(block.sendHash, signal) : undefined;
      if (send === null) throw NODE_FAULTS.invalid();
      items.push({ transaction, send });
    }
    await vault.countRun(index, items);
  }
}
