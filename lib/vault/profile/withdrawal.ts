import { WITHDRAWAL_PREFIX } from "../../core/principal.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Tx } from "../context.ts";
import { requireNoReset, requireWallet } from "../db/profile_row.ts";
import { type Payment, type PaymentRow, toPayment, unfinishedPayments } from "../journal/payments.ts";
import { requireCaughtUp } from "../journal/restore_state.ts";

// A withdrawal is one payment for each account that it takes from. It has no record but those payments, whose request
// IDs are numbered in order under a prefix that no other caller can use.

/** Kept as each payment's metadata. Without `totalRaw` the withdrawal is of everything. */
export type WithdrawalNote = { withdrawal: string; totalRaw?: string; last?: true };

export type Withdrawal = { id: string; destination: string; totalRaw?: bigint; payments: Payment[]; isDone: boolean };

/** `heldBy` is the unfinished payment that reserves it. */
export type WalletAccount = { index: number; publicKey: Hex; isInvoice: boolean; heldBy?: string };

const noteOf = ({ metadata }: Payment) => metadata as Partial<WithdrawalNote> | undefined;

/** The withdrawals on this network, newest first. */
export async function listWithdrawals({ sql, profile }: Tx): Promise<Withdrawal[]> {
  const rows = await sql.all<PaymentRow>(
    "SELECT * FROM payments WHERE request_id GLOB ? AND network = ? ORDER BY seq",
    `${WITHDRAWAL_PREFIX}*`,
    profile.settings.network,
  );
  const groups = Map.groupBy(rows.map(toPayment), ({ requestId }) => requestId.split("/")[1]!);
  return [...groups].reverse().map(([id, payments]) => {
    const [first, newest] = [payments[0]!, payments.at(-1)!];
    const total = noteOf(first)?.totalRaw;
    const isDone = newest.status === "published" && noteOf(newest)?.last === true;
    return { id, destination: first.destination, totalRaw: total ? BigInt(total) : undefined, payments, isDone };
  });
}

/** Every account that may hold the wallet's funds: the saved ones, active or not, and every agent's invoices'. */
export async function listWalletAccounts(tx: Tx): Promise<WalletAccount[]> {
  requireWallet(tx.profile);
  requireNoReset(tx.profile);
  await requireCaughtUp(tx);
  const unfinished = await unfinishedPayments(tx);
  const rows = await tx.sql.all<{ idx: number; public_key: Hex; saved: number }>(
    `SELECT idx, public_key, saved FROM addresses
     WHERE saved OR idx IN (SELECT idx FROM invoices WHERE network = ?) ORDER BY idx`,
    tx.profile.settings.network,
  );
  return rows.map(({ idx, public_key, saved }) => ({
    index: idx,
    publicKey: public_key,
    isInvoice: !saved,
    heldBy: unfinished.find(({ plan }) => plan.indexes.includes(idx))?.requestId,
  }));
}
