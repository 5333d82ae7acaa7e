import { REFUND_WARNING } from "../../presenters/payments.ts";
import { hasCode } from "../../core/errors.ts";
import { parsePositiveAmount } from "../../protocol/amount.ts";
import { qrPng } from "../../qr/png.ts";
import { sendPayment } from "../../workflows/payments/send.ts";
import type { Handler } from "../types.ts";

export const invoiceCreate: Handler<"invoice_create"> = async (input, context) => {
  const { id, amount, unit, memo, expiresInSeconds } = input;
  const asked = amount === undefined
    ? {}
    : unit === "USD"
    ? { usd: amount, price: await priceFor(id, amount, context) }
    : { amountRaw: parsePositiveAmount(amount, unit) };
  const order = { id, ...asked, memo, lifeMs: expiresInSeconds && expiresInSeconds * 1000 };
  const answer = await context.receiver.invoices.create(order, context);
  context.receiver.nudge();
  context.attachImage(qrPng(answer.invoice.uri));
  return answer;
};

/** A repeat needs no price, and so works while there is none. */
async function priceFor(id: string, usd: string, { vault, market, signal }: Parameters<typeof invoiceCreate>[1]) {
  try {
    return void await vault.getInvoice(id);
  } catch (error) {
    if (!hasCode(error, "INVOICE_NOT_FOUND")) throw error;
  }
  await vault.requirePricedNetwork();
  const { priceUsd, priceDate } = await market.quote(usd, signal);
  return { priceUsd, priceDate };
}

export const invoiceGet: Handler<"invoice_get"> = ({ id, waitMs = 0 }, { receiver, signal, progress }) => {
  if (waitMs > 0) progress("Waiting for a payment");
  return receiver.invoices.enquire(id, waitMs, signal);
};

export const invoiceList: Handler<"invoice_list"> = (query, { receiver, signal }) =>
  receiver.invoices.list(query, signal);

export const invoiceCancel: Handler<"invoice_cancel"> = async ({ id }, { vault }) => ({
  invoice: await vault.cancelInvoice(id),
});

export const invoiceRefund: Handler<"invoice_refund"> = async ({ id }, context) => {
  const { orders, more } = await context.vault.dueRefunds(id);
  const refunds = [];
  for (const order of orders) {
    const { requestId, destination, amount, hash } = await sendPayment(context.signer, order, {
      ...context,
      waitMs: 0,
    });
    refunds.push({ requestId, destination, amount, hash });
  }
  const invoice = await context.vault.getInvoice(id);
  return { invoice, refunds, ...(more > 0 && { more }), ...(refunds.length > 0 && { warning: REFUND_WARNING }) };
};
