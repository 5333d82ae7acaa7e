import { toAddress } from "../../protocol/address.ts";
import { formatAtto, parsePositiveAmount, sum, toAmount } from "../../protocol/amount.ts";
import { AttoError } from "../../core/errors.ts";
import { parseDestination } from "../../protocol/payment_uri.ts";
import { parsePeriod } from "../../core/period.ts";
import { sendPayment } from "../../workflows/payments/send.ts";
import { withStanding } from "../../workflows/payments/standing.ts";
import type { PaymentOrder } from "../generated/shapes.ts";
import type { Handler } from "../types.ts";

/** Takes the address, and the amount if it has one, out of a payment link. */
function withoutLink<Order extends PaymentOrder>(order: Order) {
  const { amount, unit = "ATTO" } = order;
  const link = order.destination === undefined ? undefined : parseDestination(order.destination);
  const request = { ...order, ...(link && { destination: link.address }) };
  if (link?.amountRaw === undefined) {
    if (amount !== undefined) return { ...request, amount, unit };
    const details = { fields: ["amount"] };
    throw new AttoError("INVALID_INPUT", "amount is required unless the destination is a link that has one.", {
      details,
    });
  }
  if (amount !== undefined && (unit === "USD" || parsePositiveAmount(amount, unit) !== link.amountRaw)) {
    const message = `The link asks for ${
      formatAtto(link.amountRaw)
    } ATTO, which is not the amount given. Leave amount out.`;
    throw new AttoError("INVALID_AMOUNT", message);
  }
  return { ...request, amount: link.amountRaw.toString(), unit: "RAW" as const };
}

export const send: Handler<"send"> = async ({ waitMs = 0, ...order }, context) =>
  await sendPayment(context.signer, withoutLink(order), { ...context, waitMs });

export const sendPreview: Handler<"send_preview"> = async (order, context) => {
  const preview = await context.signer.run("preview", withoutLink(order), context);
  if (!preview.reason || order.requestId === undefined || context.ownAdvice) return preview;
  return { ...preview, reason: await withStanding(context.vault, order.requestId, preview.reason) };
};

export const sendCancel: Handler<"send_cancel"> = async ({ requestId }, { vault }) => {
  await vault.withdrawQuestion(requestId);
  return { requestId, withdrawn: true };
};

export const poolGet: Handler<"pool_get"> = async (_input, { signer, receiver, signal }) => {
  const { pool, members } = await signer.readPool(signal);
  const pending = await receiver.pending(members.map(({ publicKey }) => publicKey), signal);
  const pendingOf = (counted: typeof members) => {
    const raw = sum(counted.map(({ publicKey }) => pending.raw.get(publicKey) ?? 0n));
    return raw > 0n ? { pending: toAmount(raw) } : {};
  };
  const accounts = pool.indexes.map((index) => {
    const member = members.find((candidate) => candidate.index === index);
    return {
      index,
      address: member ? toAddress(member.publicKey) : null,
      opened: member?.opened ?? false,
      balance: toAmount(member?.balanceRaw ?? 0n),
      ...pendingOf(member ? [member] : []),
      workReady: member !== undefined && member.opened && !member.workWanted,
      busy: member?.busy ?? false,
    };
  });
  const totalOf = (counted: typeof members) => toAmount(sum(counted.map(({ balanceRaw }) => balanceRaw)));
  return {
    pool,
    accounts,
    total: totalOf(members),
    available: totalOf(members.filter(({ busy }) => !busy)),
    ...pendingOf(members),
    ...(pending.mayBeBehind && { pendingMayBeBehind: true as const }),
  };
};

export const journalList: Handler<"journal_list"> = async ({ since, until, ...query }, { vault }) =>
  await vault.listRecords({ ...query, ...parsePeriod({ since, until }) });

export const journalGet: Handler<"journal_get"> = async ({ requestId }, { vault }) => ({
  record: await vault.getRecord(requestId),
});
