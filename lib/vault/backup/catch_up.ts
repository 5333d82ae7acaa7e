import { toAddress } from "../../protocol/address.ts";
import type { BlockOf } from "../../protocol/block.ts";
import { AttoError } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import { NETWORKS } from "../../protocol/network.ts";
import type { Transaction } from "../../protocol/transaction.ts";
import { loadAccount, loadAccounts } from "../accounts/accounts.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { debitBudget, readBudgets } from "../grant/budgets.ts";
import { findBlock, type OwnBlock, saveBlock } from "../journal/blocks.ts";
import { failPayment, publishPayment } from "../journal/outcomes.ts";
import { findPayment, isUnfinished, type Payment, UNFINISHED } from "../journal/payments.ts";
import { saveBinding } from "../journal/requests.ts";
import { parseStored } from "../db/profile_row.ts";
import { proveRun, unproven } from "../signing/proven_run.ts";
import { type Proven, settle } from "../signing/settle.ts";
import { MAX_CLOCK_OFFSET_MS } from "../signing/sign.ts";
import type { Tx } from "../context.ts";

// A restored profile does not know what the wallet did after the backup, so it signs nothing until it has read that
// from the chain. Its place is stored, so any failure leaves a wallet that still cannot sign.

const RUN_LENGTH = 200n;

type CatchUp = {
  backedUpAt: number;
  /** By index, the newest block that is accounted for. */
  places: Record<number, { height: number; hash: Hex }>;
  /** The payments that were unfinished in the backup. */
  unfinished: string[];
  /** The request IDs that were made up for payments found so far. */
  recovered: string[];
};

/** One that the backup itself had not finished keeps its earlier start. */
export async function beginCatchUp({ sql }: Tx, backedUpAt: number): Promise<void> {
  for (const network of NETWORKS) {
    const heads = await sql.all<{ idx: number; height: number; hash: Hex }>(
      "SELECT idx, head ->> 1 AS height, head ->> 0 AS hash FROM accounts WHERE network = ? AND head IS NOT NULL",
      network,
    );
    const payments = await sql.all<{ request_id: string }>(
      `SELECT request_id FROM payments WHERE network = ? AND ${UNFINISHED}`,
      network,
    );
    const places = Object.fromEntries(heads.map(({ idx, height, hash }) => [idx, { height, hash }]));
    const state: CatchUp = { backedUpAt, places, unfinished: payments.map((row) => row.request_id), recovered: [] };
    await sql.run("INSERT OR IGNORE INTO catch_up VALUES (?, ?)", network, JSON.stringify(state));
  }
}

export async function readCatchUp({ sql, profile }: Tx): Promise<CatchUp | undefined> {
  const row = await sql.get<{ state: string }>(
    "SELECT state FROM catch_up WHERE network = ?",
    profile.settings.network,
  );
  return row && parseStored(row.state);
}

export async function requireCaughtUp(tx: Tx): Promise<void> {
  if (!await readCatchUp(tx)) return;
  throw new AttoError(
    "RECOVERY_REQUIRED",
    "This wallet was restored, and has not yet found what was paid since its backup. " +
      "Ask the owner to run `atto-mcp wallet recover`, then retry.",
  );
}

/** The next blocks of an account that are not accounted for, up to the head that the vault has verified. */
export async function unreadRun(tx: Tx, index: number) {
  const state = await readCatchUp(tx);
  if (!state) return null;
  const { publicKey, head } = await loadAccount(tx, index);
  const [place, top] = [state.places[index], head?.height ?? 0n];
  const done = BigInt(place?.height ?? 0);
  if (top > done) {
    return { publicKey, fromHeight: done + 1n, toHeight: top - done > RUN_LENGTH ? done + RUN_LENGTH : top };
  }
  if (head?.hash === place?.hash) return null;
  const message =
    "The node lacks blocks that the backup has. Wait for it or choose another, then run `wallet recover`.";
  throw new AttoError("INVALID_NODE_RESPONSE", message);
}

/** Enters the payments among an account's next blocks into the journal. */
export async function takeRun(tx: Tx, index: number, transactions: Transaction[]): Promise<void> {
  const state = await readCatchUp(tx);
  if (!state) return;
  const blocks = proveRun(await loadAccount(tx, index), transactions);
  const first = blocks[0]!.block;
  if ((first.type === "OPEN" ? undefined : first.previous) !== state.places[index]?.hash) throw unproven();
  await settle(tx, { index, blocks, headHash: null });
  for (const proven of blocks) {
    const { block, hash } = proven;
    // A block is dated by a node's clock, which the vault lets differ from ours by this much.
    const isSinceBackup = block.timestamp >= state.backedUpAt - MAX_CLOCK_OFFSET_MS;
    if (block.type === "SEND" && isSinceBackup && !await findBlock(tx, hash)) {
      await takeSend(tx, state, index, { ...proven, block });
    }
    state.places[index] = { height: Number(block.height), hash };
  }
  await tx.sql.run("REPLACE INTO catch_up VALUES (?, ?)", tx.profile.settings.network, JSON.stringify(state));
}

type ProvenSend = Proven & { block: BlockOf<"SEND"> };

async function takeSend(tx: Tx, state: CatchUp, index: number, send: ProvenSend): Promise<void> {
  let payment = await finishedElsewhere(tx, state, index, send.block);
  if (!payment) {
    if (await staysInPool(tx, index, send.block)) return;
    payment = await lostPayment(tx, index, send);
    state.recovered.push(payment.requestId);
  }
  const { requestId, amountRaw } = payment;
  const fate = { state: "confirmed", publishLeaseUntil: 0, refused: false, decidedAt: tx.now } as const;
  const own: OwnBlock = { ...send, ...fate, index, purpose: "payment", requestId, amountRaw };
  await saveBlock(tx, own);
  await publishPayment(tx, payment, own);
}

/** The backup's unfinished payment that this block carried out. Unless it is recognised, a retry would pay again. */
async function finishedElsewhere(tx: Tx, state: CatchUp, index: number, block: BlockOf<"SEND">) {
  for (const requestId of state.unfinished) {
    const payment = (await findPayment(tx, requestId))!;
    const isSame = payment.index === index && payment.amountRaw === block.amount &&
      payment.destination === toAddress(block.receiverPublicKey);
    if (isSame && payment.status !== "published") return payment;
  }
}

/** Consolidation looks like this, and the funds are still under the limits afterwards. */
async function staysInPool(tx: Tx, index: number, { receiverPublicKey }: BlockOf<"SEND">): Promise<boolean> {
  const pool = await loadAccounts(tx, tx.profile.grant.pool.indexes);
  return pool.some((member) => member.index === index) && pool.some(({ publicKey }) => publicKey === receiverPublicKey);
}

async function lostPayment(tx: Tx, index: number, { block, hash }: ProvenSend): Promise<Payment> {
  const { network, amount: amountRaw } = block;
  const [requestId, destination] = [`recovered-${hash}`, toAddress(block.receiverPublicKey)];
  await tx.sql.run("DELETE FROM approvals WHERE request_id = ?", requestId);
  await tx.sql.run("DELETE FROM requests WHERE request_id = ?", requestId);
  await saveBinding(tx, requestId, { network, address: destination });
  // The chain does not say which budget paid, so each must be taken to have.
  for (const name of (await readBudgets(tx)).keys()) await debitBudget(tx, name, amountRaw);
  return {
    requestId,
    network,
    destination,
    amountRaw,
    status: "signed",
    createdAt: block.timestamp,
    index,
    sourceAddress: toAddress(block.publicKey),
    selection: "explicit",
    plan: { indexes: [index], steps: [] },
    actor: "agent",
    approved: false,
    recovered: true,
  };
}

/** Lets the wallet sign again. Returns the payments that were found, and how the backup's unfinished ones stand. */
export async function finishCatchUp(tx: Tx): Promise<{ recovered: Payment[]; unfinished: Payment[] } | null> {
  const state = await readCatchUp(tx);
  if (!state) return null;
  for (const { index } of await listAddresses(tx)) {
    if (tx.vault.checked.has(index) && !await unreadRun(tx, index)) continue;
    throw new AttoError("WALLET_CHANGED", "The wallet changed meanwhile. Run `atto-mcp wallet recover` again.");
  }
  const load = async (requestIds: string[]) => {
    const payments: Payment[] = [];
    for (const requestId of requestIds) payments.push((await findPayment(tx, requestId))!);
    return payments;
  };
  // Carrying on a plan that the other copy has carried on as well could move its funds twice.
  for (const payment of await load(state.unfinished)) {
    if (isUnfinished(payment) && !payment.hash) await failPayment(tx, payment);
  }
  await tx.sql.run("DELETE FROM catch_up WHERE network = ?", tx.profile.settings.network);
  await appendReceipt(tx, "wallet.caught-up", { recovered: state.recovered.length });
  return { recovered: await load(state.recovered), unfinished: await load(state.unfinished) };
}
