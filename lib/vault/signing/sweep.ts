// Moves funds between the pool and invoices' accounts, and takes in what another copy of the wallet did with those.

import { type Block, hashBlock } from "../../protocol/block.ts";
import type { Hex } from "../../protocol/hex.ts";
import { sendBlock } from "../../protocol/next_block.ts";
import { readTransaction, type Transaction } from "../../protocol/transaction.ts";
import { follows, loadAccount, loadAccounts, loadSavedAccount, type OwnAccount } from "../accounts/accounts.ts";
import type { Tx } from "../context.ts";
import { requireAllowed } from "../grant/decide.ts";
import { pauseRefusal } from "../grant/pause.ts";
import { recordIncome } from "../invoices/income.ts";
import { findInvoice, type InvoiceRow, requireInvoice } from "../invoices/queries.ts";
import { noteClaim, savedIndexOf, saveProgress, START_OVER, uncountedRun } from "../invoices/reconcile.ts";
import { findBlock, type Role, saveBlock, selectBlocks } from "../journal/blocks.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { proveRun, unproven } from "./observe.ts";
import { receive } from "./receive.ts";
import { unblockAccount } from "./resume_payment.ts";
import { settle } from "./settle.ts";
import { offerAgain, signNew } from "./sign.ts";
import { needsRead, readEffect } from "./state.ts";

const DONE = { next: "done", result: null } as const;

/** A block of an invoice's account, with the send that it claims if it claims one. */
export type InvoiceBlock = { transaction: Transaction; send?: Transaction };

/**
 * Sends all that an invoice's account holds to the pool's first account. No limit applies, because the caller chooses
 * neither amount nor destination, and can reach no saved address this way.
 */
export async function sweep(state: SigningState, { index }: { index: number }): Promise<InnerStep<null>> {
  const [account, invoice] = [await loadAccount(state, index), await findInvoice(state, "idx", index)];
  if (account.saved || !invoice) return DONE;
  if (!account.nodeIsBehind && !account.head?.balance) {
    return invoice.marker && !account.head ? await openMarker(state, account) : DONE;
  }
  const home = await loadSavedAccount(state, state.profile.grant.pool.indexes[0]!);
  return await transfer(state, account, home.publicKey, account.head?.balance ?? 0n);
}

/** Lends a marker 1 raw from the pool, once, and receives it. An empty pool leaves the marker for later. */
async function openMarker(state: SigningState, marker: OwnAccount): Promise<InnerStep<null>> {
  const [loan] = await selectBlocks(
    state,
    `network = ? AND purpose = 'sweep' AND state <> 'displaced' AND NOT refused
     AND block ->> 'receiverPublicKey' = ? ORDER BY state`,
    marker.network,
    marker.publicKey,
  );
  if (loan?.state === "confirmed" && loan.block.type === "SEND") {
    const step = await receive(state, { index: marker.index, receivable: { ...loan.block, hash: loan.hash } });
    return step.next === "done" ? DONE : step;
  }
  const paused = pauseRefusal(state, state.principal.actor);
  if (paused) throw paused;
  const pool = await loadAccounts(state, loan ? [loan.index] : state.profile.grant.pool.indexes);
  const unread = pool.filter((account) => needsRead(state, account));
  if (unread.length > 0) return await readEffect(state, unread);
  const lender = pool.find(({ head }) => head?.balance);
  return lender ? await transfer(state, lender, marker.publicKey, 1n) : DONE;
}

async function transfer(state: SigningState, from: OwnAccount, to: Hex, amountRaw: bigint): Promise<InnerStep<null>> {
  await requireAllowed(state, { kind: "receive" });
  const { head } = from;
  const step = await unblockAccount(state, from);
  if (step || !head) return step ?? DONE;
  const tried = state.signed.find(({ purpose, index, block }) =>
    purpose === "sweep" && index === from.index && follows(block, from)
  );
  if (tried) return await offerAgain(state, from, tried);
  const build = (now: number) => sendBlock({ ...from, head }, to, amountRaw, now);
  return await signNew(state, from, { purpose: "sweep", amountRaw }, build);
}

/** Records the blocks of the uncounted run that another copy of the wallet made, or whose record was dropped. */
export async function countRun(tx: Tx, index: number, items: InvoiceBlock[]): Promise<void> {
  const run = await uncountedRun(tx, index);
  const row = await requireInvoice(tx, index);
  const blocks = proveRun(await loadAccount(tx, index), items.map(({ transaction }) => transaction));
  const [first, last] = [blocks[0]!.block, blocks.at(-1)!];
  // Another process got there first.
  if (!run || first.height !== run.fromHeight || last.block.height > run.toHeight) return;
  if (first.type !== "OPEN" && first.previous !== row.counted_hash) return await saveProgress(tx, row, START_OVER);
  await settle(tx, { index, blocks, headHash: null });
  for (const [position, proven] of blocks.entries()) {
    const role = !await findBlock(tx, proven.hash) && await roleOf(tx, row, proven.block, items[position]!.send);
    const fate = { state: "confirmed", publishLeaseUntil: 0, refused: false } as const;
    if (!role) continue;
    const own = { ...proven, ...role, ...fate, decidedAt: proven.block.timestamp, index };
    await saveBlock(tx, own);
    if (role.purpose === "receive") await recordIncome(tx, own);
  }
  await saveProgress(tx, row, { counted_height: Number(last.block.height), counted_hash: last.hash });
}

/** Null for a block that neither pays the invoice nor forwards its funds. */
async function roleOf(tx: Tx, row: InvoiceRow, block: Block, claimed?: Transaction): Promise<Role | null> {
  if (block.type === "CHANGE") return null;
  if (block.type === "SEND") {
    const isForward = await savedIndexOf(tx, block.publicKey) === undefined &&
      await savedIndexOf(tx, block.receiverPublicKey) !== undefined;
    return isForward ? { purpose: "sweep", amountRaw: block.amount } : null;
  }
  // The signed claim names the send by its hash, which so vouches for the payer and the amount.
  const send = readTransaction(claimed).block;
  if (send.type !== "SEND" || hashBlock(send) !== block.sendHash) throw unproven();
  await noteClaim(tx, row, { hash: block.sendHash, timestamp: send.timestamp });
  return { purpose: "receive", amountRaw: send.amount, payer: send.publicKey };
}
