import { parsePositiveAmount } from "../../protocol/amount.ts";
import { qrPng } from "../../qr/png.ts";
import type { Handler } from "../types.ts";

export const invoiceCreate: Handler<"invoice_create"> = async (input, context) => {
  const { id, amount, unit, memo, expiresInSeconds } = input;
  const amountRaw = amount === undefined ? undefined : parsePositiveAmount(amount, unit);
  const order = { id, amountRaw, memo, lifeMs: expiresInSeconds && expiresInSeconds * 1000 };
  const answer = await context.receiver.invoices.create(order, context);
  context.receiver.nudge();
  context.attachImage(qrPng(answer.invoice.uri));
  return answer;
};

export const invoiceGet: Handler<"invoice_get"> = ({ id, waitMs = 0 }, { receiver, signal, progress }) => {
  if (waitMs > 0) progress("Waiting for a payment");
  return receiver.invoices.enquire(id, waitMs, signal);
};

export const invoiceList: Handler<"invoice_list"> = (query, { receiver, signal }) =>
  receiver.invoices.list(query, signal);

export const invoiceCancel: Handler<"invoice_cancel"> = async ({ id }, { vault }) => ({
  invoice: await vault.cancelInvoice(id),
});
