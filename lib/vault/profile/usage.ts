import { sum, toAmount } from "../../protocol/amount.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import { unfinishedPayments } from "../journal/payments.ts";
import type { Tx } from "../context.ts";
import { accessNow } from "../grant/access.ts";
import { listWaiting } from "../grant/approvals.ts";
import { readBudgets } from "../grant/budgets.ts";
import { capRaw } from "../db/grant_terms.ts";
import { readProposal } from "../grant/proposals.ts";
import { budgetUse, rollingWindows } from "../grant/spending.ts";

export type Usage = Awaited<ReturnType<typeof readUsage>>;

/** The whole grant, how much of it is used, and what waits for the owner. */
export async function readUsage(tx: Tx) {
  const { access: _granted, ...grant } = tx.profile.grant;
  const { perRequest } = grant.policy;
  const unfinished = await unfinishedPayments(tx);
  const budgets = [...await readBudgets(tx)].map(([name, balanceRaw]) => {
    const { remainingRaw, reservedRaw } = budgetUse(name, balanceRaw, unfinished);
    return { name, remaining: toAmount(remainingRaw), reserved: toAmount(reservedRaw) };
  });
  return {
    ...grant,
    mcpAccess: accessNow(tx),
    frozen: tx.profile.flags.frozen,
    paused: !!tx.profile.flags.pause,
    proposal: await readProposal(tx),
    pendingRaw: sum(unfinished.map((payment) => payment.amountRaw)).toString(),
    perRequest: perRequest && { ...perRequest, limitRaw: capRaw(perRequest).toString() },
    rolling: toPlain(await rollingWindows(tx, unfinished)),
    budgets,
    awaitingApproval: await listWaiting(tx),
  };
}
