import { parseAmount } from "../../protocol/amount.ts";
import { toSiteRequest } from "../../workflows/buying/exchange.ts";
import type { Handler } from "../types.ts";

export const paidFetch: Handler<"paid_fetch"> = async (input, context) => {
  const { requestId, budget, reason, maxAmount, unit = "ATTO", offset = 0 } = input;
  const order = {
    request: toSiteRequest(input),
    maxRaw: parseAmount(maxAmount, unit),
    requestId,
    budget,
    reason,
    offset,
  };
  return await (await context.buyer()).fetch(order, context);
};

export const x402Sign: Handler<"x402_sign"> = async ({ maxAmount, ...order }, context) => ({
  payload: await (await context.buyer()).signForCaller({ ...order, maxRaw: parseAmount(maxAmount, "ATTO") }, context),
});

export const x402Finish: Handler<"x402_finish"> = async ({ requestId, refused }, context) => ({
  payment: await (await context.buyer()).finishForCaller(requestId, refused),
});
