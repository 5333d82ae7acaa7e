import { parsePositiveAmount } from "../../protocol/amount.ts";
import { qrPng } from "../../qr/png.ts";
import { searchEarlierInvoices } from "../../workflows/invoices/search.ts";
import type { Handler } from "../types.ts";

export const invoiceCreate: Handler<"invoice_create"> = async (input, context) => {
  const { vault, signer, receiver } = context;
  const { id, amount, unit, memo, expiresInSeconds } = input;
  const amountRaw = amount === undefined ? undefined : parsePositiveAmount(amount, unit);
  const order = { id, amountRaw, memo, lifeMs: expiresInSeconds && expiresInSeconds * 1000 };
  const [next] = await vault.nextInvoiceKeys(id);
  if (next && (await signer.reader.node.accounts([next.publicKey], context.signal)).size > 0) {
    await vault.noteIssuedElsewhere(next.index);
  }
  let invoice;
  while (!(invoice = await vault.createInvoice(order))) await searchEarlierInvoices(signer.reader, context);
  receiver.nudge();
  context.attachImage(qrPng(invoice.uri));
  return { invoice };
};

export const invoiceGet: Handler<"invoice_get"> = async ({ id, waitMs = 0 }, { receiver, signal, progress }) => {
  if (waitMs > 0) progress("Waiting for a payment");
  return await (await receiver.invoices()).enquire({ id, waitMs, finishes: !receiver.stays }, signal);
};

export const invoiceList: Handler<"invoice_list"> = (query, { vault }) => vault.listInvoices(query);
