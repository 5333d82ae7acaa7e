import { hasCode } from "../core/errors.ts";
import { REFUND_WARNING } from "../presenters/payments.ts";
import { parsePositiveAmount, sum, toAmount } from "../protocol/amount.ts";
import { qrMatrix } from "../qr/matrix.ts";
import { dueRefunds, getInvoice, type Owner } from "../vault/owner_api.ts";
import type { Request } from "./requests.ts";
import { changedMeanwhile, digestOf, provenAgain, type Session, withKey } from "./session.ts";

export async function showInvoice({ owner }: Session, id: string) {
  const invoice = await getInvoice(owner, id);
  const { orders, more } = await refundsOf(owner, id);
  const items = orders.map(({ destination, amount }) => ({ destination, amount: toAmount(BigInt(amount)) }));
  const refund = { items, more, digest: digestOf(orders), warning: REFUND_WARNING };
  return { invoice, qr: qrMatrix(invoice.uri), refund: orders.length > 0 ? refund : undefined };
}

function refundsOf(owner: Owner, id: string): ReturnType<typeof dueRefunds> {
  return dueRefunds(owner, id).catch((error) => {
    if (hasCode(error, "INVALID_INPUT")) return { orders: [], more: 0 };
    throw error;
  });
}

export async function createInvoice(session: Session, request: Request<"createInvoice">): Promise<string> {
  const [id, amount, memo] = [request.id.trim(), request.amount.trim() || undefined, request.memo.trim() || undefined];
  const amountRaw = amount === undefined ? undefined : parsePositiveAmount(amount, "ATTO");
  const { problem } = await withKey(session, request, async () => {
    using _permit = await session.permit({ intent: "invoice", id, amountRaw });
    return await session.call("invoice_create", { id, amount, memo, expiresInSeconds: request.expiresIn });
  });
  return `Invoice created. ${problem?.message ?? ""}`.trimEnd();
}

/** Pays exactly the refunds that were shown. Limits bind them as they bind any payment of the owner's. */
export async function refundInvoice(session: Session, request: Request<"refund">): Promise<string> {
  const { orders, more } = await refundsOf(session.owner, request.id);
  if (digestOf(orders) !== request.digest) throw changedMeanwhile();
  await provenAgain(session, request).prove();
  await withKey(session, request, async () => {
    for (const order of orders) {
      const { requestId, destination, amount } = order;
      using _permit = await session.permit({ intent: "pay", requestId, destination, maxRaw: BigInt(amount) });
      await session.call("send", order);
    }
  });
  const total = toAmount(sum(orders.map(({ amount }) => BigInt(amount))));
  return `Refunded ${total.atto} ATTO.${more > 0 ? ` Open the invoice again for the other ${more}.` : ""}`;
}
