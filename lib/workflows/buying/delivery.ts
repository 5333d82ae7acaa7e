import { type Clock, deadline, delay, untilAborted } from "../../core/clock.ts";
import { toFailure } from "../../core/errors.ts";
import type { AgentApi } from "../../vault/agent_api.ts";
import type { Bought } from "../../vault/signing/buy.ts";
import type { Signer } from "../payments/signer.ts";
import { toAnswer } from "./answers.ts";
import { exchange, type FetchSite, type SiteRequest, withPayment } from "./exchange.ts";
import { paymentHeader, refusalCode } from "./offers.ts";
import { voidIfDue } from "./voiding.ts";

// From a signed block to a decided payment: give it to the seller, keep the answer, and void the block if none comes.

/** A seller that settles at its last moment still gets this long to answer. */
const GRACE_MS = 30_000;
/** Our node may hear of a block later than the seller's, so it is asked again after each of these pauses. */
const LOOK_PAUSES_MS = [0, 100, 200, 400, 800, 1500];
const LOOK_LIMIT_MS = 8000;

export type BuyerParts = { vault: AgentApi; signer: Signer; fetchSite: FetchSite; clock: Clock; closed: AbortSignal };
export type Signed = Bought & Required<Pick<Bought, "signed">>;

/** Why there is no answer. */
export type Trouble = { cause: string; httpStatus?: number; sellerCode?: string };

/** Resolves with null once the seller's answer is stored. The vault then knows how the payment stands. */
export async function deliver(
  parts: BuyerParts,
  requestId: string,
  request: SiteRequest,
  bought: Signed,
): Promise<Trouble | null> {
  const { remainingMs, isNew } = bought.signed;
  const asking = ask(parts, requestId, request, bought);
  if (bought.state === "published") return await asking;

  using limit = deadline(parts.clock, remainingMs, parts.closed);
  const late: Trouble = { cause: "The seller did not answer by its deadline." };
  const trouble = await Promise.race([asking, untilAborted(limit.signal).then(() => late)]);
  // The seller has not failed, so a retry in the next process may offer it the block again.
  if (parts.closed.aborted) return trouble;
  // A seller that has answered keeps its block until the deadline, whatever the node says now. One that refuses a
  // retry may be settling an earlier attempt.
  if (!trouble || !isNew) await awaitConfirmation(parts, requestId, bought);
  if (!trouble) return null;
  await parts.vault.abandonPurchase(requestId);
  // If this fails, the purchase stays due, and the sweep tries again.
  await voidIfDue(parts.signer, bought.index, parts.closed).catch(() => {});
  const isPaid = trouble === late && (await parts.vault.getRecord(requestId)).status === "published";
  return isPaid ? await asking : trouble;
}

async function ask(parts: BuyerParts, requestId: string, request: SiteRequest, { signed }: Signed) {
  try {
    const reply = await exchange(parts, withPayment(request, paymentHeader(signed)), signed.remainingMs + GRACE_MS);
    const { status: httpStatus } = reply;
    if (httpStatus >= 400) {
      return { cause: `The seller answered with HTTP ${httpStatus}.`, httpStatus, sellerCode: refusalCode(reply) };
    }
    await parts.vault.saveAnswer(requestId, JSON.stringify(toAnswer(request, reply)));
    return null;
  } catch (error) {
    return { cause: toFailure(error).message };
  }
}

/** The seller's word that it has settled counts for nothing. Only the node's does. */
export async function awaitConfirmation(
  { vault, signer, clock, closed }: BuyerParts,
  requestId: string,
  bought: Bought,
) {
  using limit = deadline(clock, LOOK_LIMIT_MS, closed);
  for (const pauseMs of LOOK_PAUSES_MS) {
    if (pauseMs > 0) await delay(clock, pauseMs, limit.signal);
    if (limit.signal.aborted) return;
    const confirmed = await signer.reader.node.transaction(bought.hash!, limit.signal).catch(() => null);
    if (!confirmed) continue;
    // The vault dates the payment now, and must not go by our clock alone.
    if (!signer.time.isKnown) await signer.time.measure().catch(() => {});
    await vault.confirmPurchase(requestId);
    signer.notifier.notify();
    const { publicKey, network, timestamp } = confirmed.block;
    if (signer.worksAhead) signer.parts.work.prepare(publicKey, { network, timestamp, target: bought.hash! });
    return;
  }
}
