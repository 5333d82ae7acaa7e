// A batch is a stored list of ordinary payments. The rules here come on top of the ruling, which each row still passes
// when it is signed: what is left of the batch must fit the limits and the funds, and ask-above applies to its total.

import { BATCH_PAYEE, rowId } from "../../core/batch_ids.ts";
import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import { ownerCommand } from "../../core/owner_command.ts";
import { typedId } from "../../core/prefix.ts";
import { type Amount, formatAtto, parsePositiveAmount, sum, toAmount } from "../../protocol/amount.ts";
import { MAX_DRAFTED } from "../../protocol/outline.ts";
import { balanceOf, loadAccounts } from "../accounts/accounts.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { type CallContext, type Tx, writing } from "../context.ts";
import { type Batch, type BatchRow, findBatch, readRows, type StoredRow } from "../db/batches.ts";
import { capRaw } from "../db/grant_terms.ts";
import { isVisible, shownId, storedId } from "../db/ownership.ts";
import { frozenRefusal } from "../grant/access.ts";
import { callerGrant } from "../grant/agent_grants.ts";
import { askOwner, findApproval, refuse, renewApproval, useApproval, withdrawQuestion } from "../grant/approvals.ts";
import {
  consolidationRefusal,
  decide,
  paceRefusal,
  perPaymentRefusal,
  recipientRefusal,
  repeatsUnknownSend,
} from "../grant/decide.ts";
import { pauseRefusal } from "../grant/pause.ts";
import { unfinishedPayments } from "../journal/payments.ts";
import type { Published } from "../journal/records.ts";
import { conflict, matchBinding, saveBinding, storedRequestId } from "../journal/requests.ts";
import { requireCaughtUp } from "../journal/restore_state.ts";
import { type BatchOrder, errorsOf, outlineOf, readOrder, requireSameNetwork, storeBatch } from "./batch_order.ts";
import type { InnerStep, SigningState } from "./effects.ts";
import { pay, type PaymentRequest } from "./pay.ts";

const LINES_LISTED = 100;
/** A batch that used the whole pace would have every other payment refused until its last row. */
const PACE_SHARE = 0.9;

export type BatchSummary = {
  batchId: string;
  status: "paid" | "unfinished" | "cancelled" | "partly-paid";
  rows: number;
  total: Amount;
  paidRows: number;
  paid: Amount;
  /** Rows whose payment failed for good, and which are still owed. */
  failedLines?: number[];
  /** Rows that are passed over, because a send that this profile did not sign has probably paid them. */
  doubtfulLines?: number[];
};

/** `unsigned` are the rows that are still to be begun, and `open` those and the ones that are under way. */
type Progress = { summary: BatchSummary; unsigned: StoredRow[]; open: StoredRow[] };

const isUnderWay = ({ status }: StoredRow) => status !== undefined && status !== "published" && status !== "failed";
const totalOf = (rows: BatchRow[]) => sum(rows.map(({ amountRaw }) => amountRaw));

async function progressOf(tx: Tx, batch: Batch, newRows?: BatchRow[]): Promise<Progress> {
  const rows: StoredRow[] = newRows ?? await readRows(tx.sql, batch.id);
  const doubtful = await doubtfulRows(tx, batch, rows);
  const unsigned = batch.isCancelled ? [] : rows.filter((row) => !row.status && !doubtful.has(row));
  const open = [...rows.filter(isUnderWay), ...unsigned];
  const [paid, failed] = [
    rows.filter((row) => row.status === "published"),
    rows.filter((row) => row.status === "failed" && !doubtful.has(row)),
  ];
  const linesOf = (listed: StoredRow[]) => listed.slice(0, LINES_LISTED).map(({ line }) => line);
  const ending = paid.length === rows.length ? "paid" : batch.isCancelled ? "cancelled" : "partly-paid";
  const summary: BatchSummary = {
    batchId: shownId(tx, batch.id),
    status: open.length > 0 ? "unfinished" : ending,
    rows: rows.length,
    total: toAmount(batch.totalRaw),
    paidRows: paid.length,
    paid: toAmount(totalOf(paid)),
    ...(failed.length > 0 && { failedLines: linesOf(failed) }),
    ...(doubtful.size > 0 && { doubtfulLines: linesOf([...doubtful]) }),
  };
  return { summary, unsigned, open };
}

/**
 * After a restore, rows that were paid since the backup have lost their request IDs. No approval may repeat them. A row
 * can also have failed because a copy of the wallet paid it first.
 */
async function doubtfulRows(tx: Tx, batch: Batch, rows: StoredRow[]): Promise<Set<StoredRow>> {
  const recovered = await tx.sql.all<{ destination: string }>(
    "SELECT DISTINCT destination FROM payments INDEXED BY payments_recovered WHERE details ->> 'recovered'",
  );
  const suspects = new Set(recovered.map(({ destination }) => destination));
  const doubtful = new Set<StoredRow>();
  for (const row of rows.filter(({ status, address }) => (!status || status === "failed") && suspects.has(address))) {
    if (await isDoubtful(tx, batch, row)) doubtful.add(row);
  }
  return doubtful;
}

/** The doubt is counted from the batch's date, so that a row is not paid just by repeating the batch much later. */
function isDoubtful(tx: Tx, { createdAt }: Batch, row: BatchRow): Promise<boolean> {
  return repeatsUnknownSend({ ...tx, earliest: Math.min(tx.earliest, createdAt) }, termsOf(row));
}

const termsOf = ({ address, amountRaw }: BatchRow) => ({ destination: address, amountRaw });

/** Throws unless all of these rows could be paid now, by the balances that were last seen. */
async function requirePayable(tx: Tx, { agent, budget }: Batch, rows: BatchRow[]): Promise<void> {
  if (rows.length === 0) return;
  await requireCaughtUp(tx);
  const [grant, unfinished, totalRaw] = [callerGrant(tx), await unfinishedPayments(tx), totalOf(rows)];
  const spend = { actor: tx.principal.actor, agent, budget, approved: true, selection: "automatic" } as const;
  const verdict = await decide(tx, { ...spend, ...termsOf(rows[0]!), kind: "payment" }, unfinished);
  if (verdict.decision === "deny" && ["access", "frozen", "paused"].includes(verdict.rule)) throw verdict.error;
  const errors = errorsOf(rows);
  for (const row of rows) {
    const refusal = recipientRefusal(grant, termsOf(row)) ?? perPaymentRefusal(grant, row);
    if (refusal) errors.add(row.line, refusal);
  }
  errors.throwIfAny();

  const requireWithin = (leftRaw: bigint, what: string, code: "SPENDING_LIMIT" | "INSUFFICIENT_BALANCE") => {
    if (totalRaw <= leftRaw) return;
    const message = `The rows to pay come to ${formatAtto(totalRaw)} ATTO, but ${what} has only ` +
      `${formatAtto(leftRaw)} ATTO left. None of them was paid.`;
    throw new AttoError(code, message, { details: { neededRaw: `${totalRaw}`, remainingRaw: `${leftRaw}` } });
  };
  for (const { days, remainingRaw } of verdict.windows) {
    requireWithin(remainingRaw, `the ${days}-day limit`, "SPENDING_LIMIT");
  }
  if (budget !== undefined) requireWithin(verdict.budgetRaw ?? 0n, "the budget", "SPENDING_LIMIT");
  const balances = (await loadAccounts(tx, grant.pool.indexes)).map(balanceOf);
  const heldRaw = sum(unfinished.filter(({ index }) => grant.pool.indexes.includes(index)).map((one) => one.amountRaw));
  requireWithin(sum(balances) > heldRaw ? sum(balances) - heldRaw : 0n, "the pool", "INSUFFICIENT_BALANCE");
  for (const { line, amountRaw } of grant.pool.consolidate ? [] : rows) {
    const richest = balances.reduce((best, balance, at) => balance > balances[best]! ? at : best, 0);
    if (balances[richest]! < amountRaw) errors.add(line, consolidationRefusal());
    else balances[richest]! -= amountRaw;
  }
  errors.throwIfAny();
}

function isAboveAsk(tx: Tx, { totalRaw }: Batch): boolean {
  const { askAbove } = callerGrant(tx);
  return tx.principal.actor !== "owner" && askAbove !== null && totalRaw > capRaw(askAbove);
}

async function isApproved(tx: Tx, { id }: Batch): Promise<boolean> {
  return (await findApproval(tx, id))?.status === "approved";
}

/** What the owner sees before confirming a batch of their own. Changes nothing. */
export async function reviewBatch(tx: Tx, order: BatchOrder) {
  const { batch, newRows } = await readOrder(tx, order);
  const { summary, unsigned, open } = await progressOf(tx, batch, newRows);
  await requirePayable(tx, batch, unsigned);
  if (open.length === summary.rows) return { summary, outline: batch.outline, open };
  // The stored outline also covers rows that this confirmation will not pay.
  const { newPayees, largest } = await outlineOf(tx, open, batch.digest);
  return { summary, outline: { ...batch.outline, newPayees, largest }, open };
}

/**
 * Stores the batch if it is new, checks what is left of it, and asks the owner if need be. `after` is the number of the
 * row before the first that is open. `signedOnly` means that the rest is refused or waits for the owner, but a
 * signed row is still to be finished.
 */
export async function openBatch(tx: Tx, order: BatchOrder) {
  const { batch, newRows } = await readOrder(tx, order);
  const { summary, unsigned, open } = await progressOf(tx, batch, newRows);
  const after = open.reduce((least, { number }) => Math.min(least, number - 1), summary.rows);
  const signedOnly = open.some(isUnderWay);
  try {
    await requirePayable(tx, batch, unsigned);
  } catch (error) {
    if (error instanceof AttoError && signedOnly) return { summary, after, signedOnly };
    throw error;
  }
  if (newRows) await storeBatch(tx, batch, newRows);
  if (unsigned.length === 0 || !isAboveAsk(tx, batch) || await isApproved(tx, batch)) return { summary, after };
  const { id: requestId, agent, totalRaw: amountRaw, budget } = batch;
  const { expiresAt } = await askOwner(tx, { requestId, agent, amountRaw, budget, repeatOnly: true });
  const command = ownerCommand(tx.vault.directory, ["approve"], typedId(requestId));
  return { summary, after, signedOnly, question: { command, expiresAt } };
}

/** The same for the terminal. A label may have moved since the owner was `shown` the rows. */
export function openReviewedBatch(ctx: CallContext, order: BatchOrder, shown?: BatchRow[]): Promise<unknown> {
  return writing(ctx, async (tx) => {
    const seen = new Set(shown?.map(({ number, address }) => `${number} ${address}`));
    if (
      shown && !(await reviewBatch(tx, order)).open.every(({ number, address }) => seen.has(`${number} ${address}`))
    ) {
      throw new AttoError("WALLET_CHANGED", "The rows are no longer the ones that you confirmed. Nothing was paid.");
    }
    return await openBatch(tx, order);
  });
}

/** How the batch stands at the end of a call. Its question ends when no row is left to sign. */
export async function leaveBatch(tx: Tx, batchId: string): Promise<BatchSummary> {
  const { batch } = await readOrder(tx, { batchId });
  const { summary, unsigned } = await progressOf(tx, batch);
  if (unsigned.length === 0 && !batch.isCancelled) await useApproval(tx, batch.id);
  return summary;
}

/** The next row and those that can be drafted, how long the pace delays it, and whether the owner has yet to answer. */
export async function nextRows(tx: Tx, batchId: string, after: number) {
  const { batch } = await readOrder(tx, { batchId });
  const paced = await paceRefusal(tx, { actor: tx.principal.actor, agent: batch.agent }, PACE_SHARE);
  return {
    rows: await readRows(tx.sql, batch.id, after, 1 + MAX_DRAFTED),
    delayMs: Number(paced?.details?.retryAfterMs ?? 0),
    isCancelled: batch.isCancelled,
    isWaiting: (await findApproval(tx, batch.id))?.status === "waiting",
  };
}

/** The next step of a row's payment. Its terms are the stored ones, so an approval of the batch covers no others. */
export async function payRow(
  given: SigningState,
  { batch, row }: { batch: Batch; row: StoredRow },
  asked: PaymentRequest,
): Promise<InnerStep<Published>> {
  const { address, label, amountRaw, reason } = row;
  const requestId = rowId(batch.id, row.number);
  requireSameNetwork(given, batch);
  const isSame = asked.destination === address && asked.unit !== "USD" &&
    parsePositiveAmount(asked.amount, asked.unit) === amountRaw;
  if (!isSame) throw conflict("it belongs to a row of a batch, which has another payee or amount");
  const { batchId } = given.principal;
  const permit = { requestId, destination: address, maxRaw: amountRaw };
  const isPermitted = batchId !== undefined && storedId(given, batchId) === batch.id;
  const state = isPermitted ? { ...given, principal: { ...given.principal, permit } } : given;
  const approved = await isApproved(state, batch);
  if (!row.status) await requireRowMayBegin(state, batch, row, approved);

  const binding = { network: batch.network, address, label };
  if (!await matchBinding(state, requestId, { destination: address })) {
    await saveBinding(state, requestId, binding, batch.agent);
  }
  const budget = batch.budget && shownId(state, batch.budget);
  const request = { requestId, destination: address, amount: `${amountRaw}`, unit: "RAW" as const, budget, reason };
  const step = await pay(state, request, binding, approved);
  // A long batch outlasts an approval's life, which therefore counts from its latest row.
  if (approved && !row.status && step.next === "publish" && !step.helping) await renewApproval(state, batch.id);
  return step;
}

async function requireRowMayBegin(tx: Tx, batch: Batch, row: BatchRow, approved: boolean): Promise<void> {
  if (batch.isCancelled) throw new AttoError("REQUEST_FAILED", "Nothing was paid: this row's batch was cancelled.");
  if (await isDoubtful(tx, batch, row)) {
    throw new AttoError("REQUEST_FAILED", "A send that this profile did not sign has probably paid this row already.");
  }
  if (approved || !isAboveAsk(tx, batch)) return;
  // A freeze or a pause ends the approval, and is then the cause to report.
  throw frozenRefusal(tx) ?? pauseRefusal(tx, tx.principal.actor) ??
    new AttoError("APPROVAL_REQUIRED", "The owner must approve this row's batch. Repeat send_batch to ask them.");
}

/** What would stop the rest of a batch now, even with the owner's approval. */
export async function obstacleToBatch(tx: Tx, id: string): Promise<Failure | undefined> {
  const batch = (await findBatch(tx.sql, id))!;
  return await requirePayable(tx, batch, (await progressOf(tx, batch)).unsigned).then(() => undefined, toFailure);
}

/** Ends a request for approval, or the rows of a batch that are not signed yet. Doing so twice is no error. */
export async function withdrawRequest(tx: Tx, requestId: string): Promise<void> {
  const batch = await findBatch(tx.sql, storedId(tx, requestId));
  if (!batch || !isVisible(tx, batch)) return await withdrawQuestion(tx, await storedRequestId(tx, requestId));
  if (batch.isCancelled) return;
  if ((await readRows(tx.sql, batch.id)).every(({ status }) => status)) {
    throw new AttoError(
      "PROPOSAL_APPROVED",
      "Every row of that batch has been signed, so it is too late to cancel it.",
    );
  }
  await tx.sql.run("UPDATE batches SET cancelled = 1 WHERE id = ?", batch.id);
  await appendReceipt(tx, "batch.cancelled", { requestId: batch.id });
  const question = { requestId: batch.id, destination: BATCH_PAYEE, amount: toAmount(batch.totalRaw) };
  if (await findApproval(tx, batch.id)) await refuse(tx, question, { by: "agent" });
}
