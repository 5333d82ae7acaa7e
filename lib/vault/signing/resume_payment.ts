import { AttoError } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import { claimBlock, sendBlock } from "../../protocol/next_block.ts";
import type { Outline } from "../../protocol/outline.ts";
import { hasWork, loadAccount, loadAccounts, type OwnAccount } from "../accounts/accounts.ts";
import { appendReceipt } from "../audit/receipts.ts";
import type { Actor, Tx } from "../context.ts";
import { mayRead, shownId } from "../db/ownership.ts";
import { grantOf } from "../grant/agent_grants.ts";
import { findApproval, useApproval } from "../grant/approvals.ts";
import { countForPace, decide } from "../grant/decide.ts";
import { blocksOfRequests, findBlock, type OwnBlock, updateBlock } from "../journal/blocks.ts";
import { failPayment, markSigned, markUnknown, mayRebuild } from "../journal/payment_states.ts";
import { findPayment, isUnfinished, type Payment, type PlanStep, savePayment } from "../journal/payments.ts";
import { isVoidDue, markVoiding } from "../journal/purchases.ts";
import { blockOfStep, toStepRecord } from "../journal/records.ts";
import { storedRequestId } from "../journal/requests.ts";
import type { InnerEffect, SigningState } from "./effects.ts";
import { signRival } from "./rivals.ts";
import { offerAgain, positionOf, prepareHead, republishConfirmed, signNew } from "./sign.ts";
import { hasPublishLease, lookForUnknownSends, readEffect, reservationOf, wasRead } from "./state.ts";

// What a payment needs once it is in the journal: its next block, a cancel, help from a call that it holds up, and
// its standing when a call gives up on it.

function outstandingBlock({ signed }: SigningState, { requestId }: Payment): OwnBlock | undefined {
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
  if (isVoidDue(state, payment)) return await cancelEffect(state, await markVoiding(state, payment), outstanding);
  const account = outstanding && await loadAccount(state, outstanding.index);
  if (outstanding && account) {
    if (hasPublishLease(state, outstanding)) return { next: "wait", queueOn: account.index };
    // The node is asked before the grant is checked, so that a payment which has gone through is reported whatever the
    // grant says now.
    if (!wasRead(state, account)) return await readEffect(state, [account]);
  }
  if (await hasMissedRebuild(state, payment) || (account && await hasLostClaim(state, account, outstanding))) {
    await failPayment(state, payment);
    return { next: "again" };
  }
  if (payment.withdrawal && !state.principal.permit?.withdrawal) {
    throw new AttoError("LOCAL_APPROVAL_REQUIRED", "Only the owner can finish a withdrawal: `atto-mcp withdraw`.");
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
  if (account.nodeIsBehind) return await republishConfirmed(state, account);
  return payment.purchase && payment.hash ? { next: "held" } : await offerAgain(state, account, outstanding);
}

/** A second block is safe only on the head that was shown to descend from the first one's rival. */
async function hasMissedRebuild(state: SigningState, { rebuild, index }: Payment): Promise<boolean> {
  if (!rebuild?.on) return false;
  return !mayRebuild(state.now, rebuild) || (await loadAccount(state, index)).head?.hash !== rebuild.on;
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
  const remaining = planStep ? plan.steps.slice(plan.steps.indexOf(planStep)) : [];
  if (step.next === "work") return { ...step, outlines: await outlinesOf(state, payment, remaining, account) };
  if (step.next !== "publish" || step.replay) return step;

  const isNew = !state.unfinished.some((entered) => entered.requestId === requestId);
  if (isNew && !payment.withdrawal) await countForPace(state, payment);
  await (planStep ? savePayment(state, payment) : markSigned(state, payment, step.hash));
  await useApproval(state, requestId);
  const facts = { requestId, destination, amountRaw, budget, index, hash: step.hash, step: planStep?.id };
  await appendReceipt(state, planStep ? "payment.gathering" : "payment.signed", facts);
  if (planStep) return { ...step, outlines: await outlinesOf(state, payment, remaining.slice(1), account) };
  if (!payment.purchase) return step;
  // Publishing this block is left to the seller.
  await releaseBlock(state, step.hash, false);
  return { next: "held" };
}

/** The transfers of the plan that are still to be signed, and then the block that pays. */
async function outlinesOf(tx: Tx, payment: Payment, steps: PlanStep[], current: OwnAccount): Promise<Outline[]> {
  const { requestId, plan, index, destination, amountRaw } = payment;
  const isGathering = plan.steps.length > 0;
  const accounts = isGathering ? await loadAccounts(tx, plan.indexes) : [current];
  const blocks = isGathering ? await blocksOfRequests(tx, [requestId]) : [];
  const on = (index: number) => {
    const account = accounts.find((candidate) => candidate.index === index)!;
    return { index, at: positionOf(account), hasWork: hasWork(account, tx.now) };
  };
  const transfers = steps.map((step): Outline => {
    const amount = BigInt(step.raw);
    if (step.kind === "send") return { ...on(step.index), receiver: parseAddress(step.destination), amount };
    const sent = blockOfStep(blocks, step.sourceStepId!);
    return {
      ...on(step.index),
      claim: sent ? { hash: sent.hash, amount, timestamp: sent.block.timestamp } : "previous",
    };
  });
  return [...transfers, { ...on(index), receiver: parseAddress(destination), amount: amountRaw }];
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
    // A suspended machine's clocks all stand still, so an earlier reading cannot show that a grant has not expired.
    const canExpire = grantOf(state.profile, payment.agent).accessExpiresAt !== null;
    if (!planStep && canExpire && !state.observations.clockTried) return { next: "clock" };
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

/** Stops a payment that the owner has cancelled, or a purchase that is to be voided. */
async function cancelEffect(
  state: SigningState,
  payment: Payment,
  outstanding?: OwnBlock,
): Promise<InnerEffect> {
  if (outstanding?.block.type !== "SEND") {
    await failPayment(state, payment);
    return { next: "again" };
  }
  const account = await loadAccount(state, outstanding.index);
  if (!wasRead(state, account)) return await readEffect(state, [account]);
  if (account.nodeIsBehind) return await republishConfirmed(state, account);
  if (!account.head || account.head.height >= outstanding.block.height) {
    throw new AttoError("PUBLICATION_UNCERTAIN", "The node has not shown which block holds the payment's height.");
  }
  return await signRival(state, account, payment);
}

/** Moves on the payment that holds an account, under that payment's own rights. Null if it cannot move. */
export async function resumeReservation(state: SigningState, reserving: Payment): Promise<InnerEffect | null> {
  if (reserving.imported && !reserving.cancelRequested) {
    // It may turn out to be decided already.
    const unread = (await loadAccounts(state, reserving.plan.indexes)).filter((account) => !wasRead(state, account));
    return unread.length > 0 ? await readEffect(state, unread) : null;
  }
  try {
    const step = await resumePayment(state, reserving, reserving.actor);
    if ("ask" in step) return null;
    // If the purchase's block has just been signed, the caller's state lacks it, and would sign another.
    if (step.next === "held") return reserving.hash ? null : { next: "again" };
    return step.next === "publish" ? { ...step, helping: true } : step;
  } catch (error) {
    if (error instanceof AttoError) return null;
    throw error;
  }
}

/** What must happen before a block that is no payment's can be signed on this account; null if nothing. */
export async function unblockAccount(state: SigningState, account: OwnAccount): Promise<InnerEffect | null> {
  const reserving = reservationOf(state, account);
  if (!reserving) return await prepareHead(state, account);
  const step = await resumeReservation(state, reserving);
  if (step) return step;
  const message = "An unfinished payment holds this account. Retry that payment; the owner can also cancel it.";
  const details = mayRead(state, reserving.agent) ? { requestId: shownId(state, reserving.requestId) } : undefined;
  throw new AttoError("ACCOUNT_RESERVED", message, { details });
}

/** What a caller needs to know about a payment that may yet confirm. */
export type Unsettled = { requestId: string; hash?: Hex; steps?: { id: string; hash?: Hex; status: string }[] };

/** A call has stopped publishing this block. `refused` means that the node turned it down and does not hold it. */
export async function releaseBlock(tx: Tx, hash: Hex, refused: boolean): Promise<void> {
  const own = await findBlock(tx, hash);
  if (!own) return;
  // A payment's block stays outstanding whatever a node says. Any other can simply be made again.
  if (refused && own.state === "signed" && own.requestId === undefined) {
    // A send is remembered, so that it is known for ours if it is confirmed after all.
    if (own.block.type === "SEND") await updateBlock(tx, { ...own, state: "displaced", decidedAt: tx.now });
    else await tx.sql.run("DELETE FROM blocks WHERE hash = ?", hash);
  } else {
    await updateBlock(tx, { ...own, publishLeaseUntil: 0, refused: refused && own.state === "confirmed" });
  }
}

/** A call for this payment is ending in an error. Returns how the payment stands. */
export async function leavePayment(
  tx: Tx,
  requestId: string,
): Promise<Unsettled | "published" | "failed" | "unsigned"> {
  const payment = await findPayment(tx, await storedRequestId(tx, requestId));
  if (!payment) return "unsigned";
  if (!isUnfinished(payment)) return payment.status === "published" ? "published" : "failed";
  if (payment.rebuild?.on) {
    await failPayment(tx, payment);
    return "failed";
  }
  const blocks = await blocksOfRequests(tx, [payment.requestId]);
  if (blocks.length === 0) return "unsigned";
  if (payment.status !== "unknown" || payment.rebuild) await markUnknown(tx, payment);
  const steps = payment.plan.steps.map((step) => toStepRecord(step, { ...payment, status: "unknown" }, blocks))
    .map((step) => ({ id: step.id, ...("hash" in step && { hash: step.hash }), status: step.status }));
  return { requestId, ...(payment.hash && { hash: payment.hash }), ...(steps.length > 0 && { steps }) };
}
