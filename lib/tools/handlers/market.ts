import { AttoError } from "../../core/errors.ts";
import { parsePositiveAmount } from "../../protocol/amount.ts";
import type { Handler } from "../types.ts";

export const metricsGet: Handler<"metrics_get"> = (_input, { market, signal }) => market.metrics(signal);

export const priceQuote: Handler<"price_quote"> = async (input, { market, signal }) => {
  const from = input.from ?? (input.to === "USD" ? "ATTO" : "USD");
  if (input.to !== undefined && (from === "USD") === (input.to === "USD")) {
    const details = { fields: ["from", "to"] };
    throw new AttoError("INVALID_INPUT", "Exactly one of from and to must be USD.", { details });
  }
  if (from === "USD") return await market.quote(input.amount, signal);
  return await market.worth(parsePositiveAmount(input.amount, from), signal);
};

export const termsGet: Handler<"terms_get"> = (_input, { vault }) => vault.terms();

export const termsAccept: Handler<"terms_accept"> = ({ version }, { vault }) => vault.acceptTerms(version);
