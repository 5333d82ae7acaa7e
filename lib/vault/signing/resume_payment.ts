import { AttoError } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import { claimBlock, sendBlock } from "../../protocol/next_block.ts";
import { loadAccount, type OwnAccount } from "../accounts/accounts.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Actor } from "../context.ts";
import { findApproval, useApproval } from "../grant/approvals.ts";
import { countForPace, decide } from "../grant/decide.ts";
import { blocksOfRequests, findBlock, type OwnBlock } from "../journal/blocks.ts";
import { failPayment, markSigned } from "../journal/payment_states.ts";
import { type Payment, type PlanStep, savePayment } from "../journal/payments.ts";
import { blockOfStep } from "../journal/records.ts";
import { cancelEffect } from "./cancel.ts";
import type { InnerEffect, SigningState } from "./effects.ts";
import { prepareHead, republishConfirmed } from "./readiness.ts";
import { offerAgain, signNew } from "./sign.ts";
import { hasPublishLease, lookForUnknownSends, readEffect, wasRead } from "./state.ts";

export function outstandingBlock({ signed }: SigningState, { requestId }: Payment): OwnBlock | undefined {
  return signed.find((own) => own.requestId === requestId && own.purpose !== "cancel");
}

/**
 * The next thing that an unfinished payment needs, if the grant still allows it under the actor's rights.
 * `ask` names the rule by which it now needs the owner's approval.
 */
export async function resumePayment(
  state: SigningState,
  payment: Payment,
  actor: Actor,
): Promise<InnerEffect | { ask: string }> {
  const outstanding = outstandingBlock(state, payment);
  if (payment.cancelRequested) return await cancelEffect(state, payment, outstanding);
  const account = outstanding && await loadAccount(state, outstanding.index);
  if (outstanding && account) {
    if (hasPublishLease(state, outstanding)) return { next: "wait", queueOn: account.index };
    // Looking comes before the grant: a payment that has gone through is reported whatever the grant says now.
    if (!wasRead(state, account)) return await readEffect(state, [account]);
  }
  if (await hasMissedRebuild(state, payment) || (account && await hasLostClaim(state, account, outstanding))) {
    await failPayment(state, payment);
    return { next: "again" };
  }
  const answer = (await findApproval(state, payment.requestId))?.status;
  if (answer === "rejected" && !payment.hash) {
    await failPayment(state, payment, "rejected");
    return { next: "again" };
  }
  const approved = payment.approved || answer === "approved";
  const verdict = await decide(state, { ...payment, kind: "payment", actor, approved }, state.unfinished);
  if (verdict.decision === "deny") throw verdict.error;
  if (verdict.decision === "ask") return { ask: verdict.rule };
  if (!outstanding || !account) {
    return await lookForUnknownSends(state) ?? await signForPayment(state, { ...payment, approved });
  }
  return account.nodeIsBehind
    ? await republishConfirmed(state, account)
    : await offerAgain(state, account, outstanding);
}

/** A second block is safe only on the head that was shown to descend from the first one's rival. */
async function hasMissedRebuild(state: SigningState, { rebuild, index }: Payment): Promise<boolean> {
  if (!rebuild?.on) return false;
  return state.now >= rebuild.until || (await loadAccount(state, index)).head?.hash !== rebuild.on;
}

/**
 * Another wallet may have received a transfer of the plan, and then no node will ever take our claim of it. It can have
 * done so only if the account has moved since the transfer. Nothing that pays the destination is signed yet.
 */
async function hasLostClaim(state: SigningState, { head }: OwnAccount, { hash, block }: OwnBlock): Promise<boolean> {
  if (block.type !== "RECEIVE" || !head || !state.observations.gaveUp.includes(hash)) return false;
  return head.timestamp > (await findBlock(state, block.sendHash))!.block.timestamp;
}

/** Signs the payment's next block. The payment enters the journal, and takes its allowance, with its first one. */
export async function signForPayment(state: SigningState, payment: Payment, source?: OwnAccount): Promise<InnerEffect> {
  const { requestId, destination, amountRaw, budget, plan } = payment;
  const blocks = plan.steps.length > 0 ? await blocksOfRequests(state, [requestId]) : [];
  const planStep = plan.steps.find(({ id }) => blockOfStep(blocks, id)?.state !== "confirmed");
  const index = planStep?.index ?? payment.index;
  const account = source?.index === index ? source : await loadAccount(state, index);
  const step = await prepareHead(state, account) ?? await signLeg(state, account, payment, planStep, blocks);
  if (step.next !== "publish" || step.replay) return step;

  if (!state.unfinished.some((entered) => entered.requestId === requestId)) await countForPace(state);
  await (planStep ? savePayment(state, payment) : markSigned(state, payment, step.hash));
  await useApproval(state, requestId);
  const facts = { requestId, destination, amountRaw, budget, index, hash: step.hash, step: planStep?.id };
  await appendReceipt(state, planStep ? "payment.gathering" : "payment.signed", facts);
  return step;
}

async function signLeg(
  state: SigningState,
  account: OwnAccount,
  payment: Payment,
  planStep: PlanStep | undefined,
  blocks: OwnBlock[],
): Promise<InnerEffect> {
  const amountRaw = planStep ? BigInt(planStep.raw) : payment.amountRaw;
  const role = {
    purpose: planStep ? "gather" : "payment",
    requestId: payment.requestId,
    stepId: planStep?.id,
    amountRaw,
  } as const;
  if (planStep?.kind === "receive") {
    const { hash, block } = blockOfStep(blocks, planStep.sourceStepId!)!;
    const claim = { hash, amount: amountRaw, timestamp: block.timestamp };
    const representative = parseAddress(state.profile.settings.representative);
    return await signNew(state, account, role, (now) => claimBlock(account, claim, representative, now));
  }
  const { head } = account;
  if (head && head.balance >= amountRaw) {
    const receiver = parseAddress(planStep?.destination ?? payment.destination);
    return await signNew(state, account, role, (now) => sendBlock({ ...account, head }, receiver, amountRaw, now));
  }
  if (!wasRead(state, account)) return await readEffect(state, [account]);
  if (!state.unfinished.some(({ requestId }) => requestId === payment.requestId)) {
    throw new AttoError("INSUFFICIENT_BALANCE", "The account holds less than that.");
  }
  // Another wallet has spent the funds that the plan counted on, and no block that pays the destination is out.
  await failPayment(state, payment);
  return { next: "again" };
}
