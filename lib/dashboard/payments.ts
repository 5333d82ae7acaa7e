// Finding payments, telling each one's story, and finishing those that are stuck.

import { describeCancel, HOW_CANCELLING_WORKS } from "../presenters/cancel.ts";
import { BYTE_ORDER_MARK, csvLines, textCell } from "../presenters/csv.ts";
import { describeStory, MAKER_WORDS, STATUS_WORDS } from "../presenters/story.ts";
import {
  findPayment,
  type PaymentFilter,
  readPaymentStory,
  requestCancel,
  searchPayments,
} from "../vault/owner_api.ts";
import type { Request } from "./requests.ts";
import { type Session, withKey } from "./session.ts";

export const PAGE_SIZE = 50;
const HEADINGS = "time_utc direction amount_atto address name reason made_by budget status request_id hash".split(" ");

export async function findPayments({ owner }: Session, { filter, offset }: Request<"payments">) {
  return { ...await searchPayments(owner, filter, offset, PAGE_SIZE), offset, pageSize: PAGE_SIZE };
}

export async function exportPayments({ owner }: Session, filter: PaymentFilter) {
  const { items } = await searchPayments(owner, filter, 0, -1);
  const rows = items.map(({ at, direction, amount, address, name, nameNow, madeBy, status, key, ...item }) => [
    new Date(at).toISOString(),
    direction,
    amount.atto,
    address,
    textCell((direction === "in" ? nameNow : name)?.label),
    textCell(item.reason),
    madeBy ? textCell(MAKER_WORDS[madeBy](item.agent)) : "",
    textCell(item.budget),
    STATUS_WORDS[status],
    textCell(item.requestId),
    key.startsWith("request ") ? "" : key,
  ]);
  return { csv: BYTE_ORDER_MARK + csvLines([HEADINGS, ...rows]) };
}

export async function showStory({ owner }: Session, id: string) {
  const story = await readPaymentStory(owner, id);
  const { status, purchase, withdrawal, cancelRequested } = story.payment;
  const isUnfinished = status !== "published" && status !== "failed";
  return {
    facts: describeStory(story),
    /** Present while it can be cancelled. */
    howToCancel: isUnfinished ? HOW_CANCELLING_WORKS : undefined,
    // A seller publishes a purchase. Only `withdraw` finishes a withdrawal, and only its batch a row.
    canRetry: isUnfinished && !purchase && !withdrawal && !story.isBatchRow && !cancelRequested,
  };
}

/** Repeats the payment under its own request ID, which pays at most once. */
export async function retryPayment(session: Session, request: Request<"retry">): Promise<string> {
  const { requestId, destination, amountRaw, quote } = (await findPayment(session.owner, request.id)).payment;
  const amount = quote ? { amount: quote.usd, unit: "USD" } : { amount: `${amountRaw}`, unit: "RAW" };
  const { hash } = await withKey(session, request, async () => {
    using _permit = await session.permit({ intent: "pay", requestId, destination, maxRaw: amountRaw });
    return await session.call("send", { requestId, destination, ...amount });
  });
  return `Paid. Hash: ${hash}`;
}

export async function cancelPayment(session: Session, request: Request<"cancel">): Promise<string> {
  const { owner } = session;
  const { payment: { requestId }, isUnfinished } = await findPayment(owner, request.id);
  if (isUnfinished) {
    await withKey(session, request, async () => {
      using _permit = await session.permit({ intent: "cancel", requestId });
      await requestCancel(owner, requestId);
      await session.settleCancel(requestId);
    });
  }
  return describeCancel(await findPayment(owner, requestId));
}
