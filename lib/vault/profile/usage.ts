import { sum, toAmount } from "../../protocol/amount.ts";
import { toPlain } from "../../protocol/exact_json.ts";
import type { Tx } from "../context.ts";
import { briefGrant } from "../db/allowlists.ts";
import { capRaw } from "../db/grant_terms.ts";
import { isVisible, mayReadBudget, shownId } from "../db/ownership.ts";
import { readPrice } from "../db/prices.ts";
import { accessNow } from "../grant/access.ts";
import { boundAgent, callerGrant } from "../grant/agent_grants.ts";
import { findApproval, listApproved, listWaiting, type Waiting, waitingAsSeenBy } from "../grant/approvals.ts";
import { visibleBudgets } from "../grant/budgets.ts";
import { readProposals } from "../grant/proposals.ts";
import { budgetUse, rollingWindows } from "../grant/spending.ts";
import { unfinishedPayments } from "../journal/payments.ts";
import { obstacleTo } from "../signing/pay_approved.ts";

export type Usage = Awaited<ReturnType<typeof readUsage>>;

/** The whole grant, how much of it is used, and what waits for the owner. */
export async function readUsage(tx: Tx) {
  const { access: _granted, ...grant } = callerGrant(tx);
  const { perRequest } = grant.policy;
  const unfinished = await unfinishedPayments(tx);
  const budgets = (await visibleBudgets(tx)).map(([name, balanceRaw]) => {
    const { remainingRaw, reservedRaw } = budgetUse(name, balanceRaw, unfinished);
    return { name: shownId(tx, name), remaining: toAmount(remainingRaw), reserved: toAmount(reservedRaw) };
  });
  const isInBudget = ({ budget }: Waiting) => mayReadBudget(tx, budget);
  const approvedUnpaid = [];
  for (const approved of (await listApproved(tx)).filter(isInBudget)) {
    const approval = (await findApproval(tx, approved.requestId))!;
    const heldUp = await obstacleTo(tx, approval, tx.vault.keys.isLocked(tx.profile));
    approvedUnpaid.push({ ...waitingAsSeenBy(tx, approved), ...(heldUp && { heldUp }) });
  }
  const price = await readPrice(tx);
  return {
    ...briefGrant(grant),
    ...(tx.principal.agent !== undefined && { agent: tx.principal.agent }),
    mcpAccess: accessNow(tx),
    frozen: tx.profile.flags.frozen,
    paused: !!tx.profile.flags.pause,
    proposal: (await readProposals(tx)).at(-1) ?? null,
    pendingRaw: sum(unfinished.filter((payment) => isVisible(tx, payment)).map(({ amountRaw }) => amountRaw))
      .toString(),
    perRequest: perRequest && { ...perRequest, limitRaw: capRaw(perRequest).toString() },
    rolling: toPlain(await rollingWindows(tx, unfinished, boundAgent(tx))),
    budgets,
    awaitingApproval: (await listWaiting(tx)).filter(isInBudget).map((waiting) => waitingAsSeenBy(tx, waiting)),
    ...(approvedUnpaid.length > 0 && { approvedUnpaid }),
    ...(price && { price }),
  };
}
