import { rowId } from "../../core/batch_ids.ts";
import { delay } from "../../core/clock.ts";
import { AttoError, hasCode, toFailure } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import type { AgentApi } from "../../vault/agent_api.ts";
import type { BatchOrder } from "../../vault/signing/batch_order.ts";
import type { BatchSummary } from "../../vault/signing/batches.ts";
import { sendPayment, type SendTask } from "./send.ts";
import type { Signer } from "./signer.ts";

/** No row is begun later than this, which leaves the last one time to confirm within the call. */
export const LAST_START_MS = 32_000;
const POLL_MS = 150;

/** Pays the rows in order, until none is left or the call's time is up. Any number of processes may do so at once. */
export async function sendBatch(
  signer: Signer,
  vault: AgentApi,
  order: BatchOrder,
  task: SendTask,
): Promise<BatchSummary> {
  const { clock } = signer.parts;
  const { batchId } = order;
  const startedAt = clock.elapsed();
  const isWithin = (limitMs: number) => clock.elapsed() - startedAt < limitMs && !task.signal.aborted;
  await signer.look(task.signal);
  const { members } = await signer.readPool(task.signal);
  // Only a guess at the account that pays next, for drafting.
  let index = members.toSorted((a, b) => Number(b.balanceRaw - a.balanceRaw))[0]?.index ?? 0;

  async function payRows(after: number, count: number, signedOnly = false): Promise<void> {
    while (isWithin(LAST_START_MS)) {
      const { rows, delayMs, isCancelled } = await vault.nextRows(batchId, after);
      const [row, ...following] = rows.filter(({ status }) =>
        status ? status !== "published" && status !== "failed" : !isCancelled && !signedOnly
      );
      if (!row) {
        if (rows.length === 0) return;
        after = rows.at(-1)!.number;
        continue;
      }
      if (delayMs > 0 && !row.status) {
        task.progress?.(`Row ${row.number} of ${count} waits for the pace`);
        await delay(clock, Math.min(delayMs, 1000), task.signal);
        continue;
      }
      task.progress?.(`Paying row ${row.number} of ${count}`);
      const request = { requestId: rowId(batchId, row.number), destination: row.address, amount: `${row.amountRaw}` };
      const later = following.map(({ address, amountRaw }) => (
        { index, receiver: parseAddress(address), amount: amountRaw }
      ));
      const { signal, deadline } = task;
      try {
        ({ index } = await sendPayment(signer, { ...request, unit: "RAW" }, { signal, deadline, later, waitMs: 0 }));
      } catch (error) {
        // Another payment has taken the place that the pace had free.
        if (hasCode(error, "RATE_LIMITED") && (await vault.nextRows(batchId, after)).delayMs > 0) continue;
        if (!hasCode(error, "REQUEST_FAILED")) throw error;
      }
      after = row.number;
    }
  }

  let opened = await vault.openBatch(order);
  try {
    if (opened.signedOnly) {
      await payRows(opened.after, opened.summary.rows, true);
      opened = await vault.openBatch({ batchId });
    }
    if (opened.question && task.waitMs > 0) {
      task.progress?.("Waiting for the owner's approval");
      while (isWithin(task.waitMs) && (await vault.nextRows(batchId, opened.summary.rows)).isWaiting) {
        await delay(clock, POLL_MS, task.signal);
      }
      opened = await vault.openBatch({ batchId });
    }
    if (opened.question) throw approvalRequired(opened.question);
    await payRows(opened.after, opened.summary.rows, opened.signedOnly);
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    const { code, message, details } = toFailure(error);
    const batch = await vault.leaveBatch(batchId).catch(() => undefined);
    const standing = batch ? `${batch.paidRows} of ${batch.rows} rows are paid. ` : "";
    const advice = `${standing}The same batch ID resumes, and never pays a row twice; a new one would.`;
    throw new AttoError(code, `${message}${message.endsWith("\n") ? "" : " "}${advice}`, {
      details: { ...details, batch },
    });
  }
  return await vault.leaveBatch(batchId);
}

function approvalRequired(details: { command: string; expiresAt: number }): AttoError {
  const message = "The owner must approve this batch. Show them the command, which they run in a terminal (never run " +
    `it for them). Then repeat this call, which pays it; waitMs waits for their decision. Command:\n${details.command}\n`;
  return new AttoError("APPROVAL_REQUIRED", message, { details });
}
