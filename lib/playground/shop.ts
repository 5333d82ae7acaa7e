// The playground's paid API: the smallest seller that follows x402, with a facilitator of its own.

import {
  decodePaymentSignatureHeader,
  encodePaymentRequiredHeader,
  encodePaymentResponseHeader,
} from "@x402/core/http";
import type { PaymentPayload, SettleResponse, VerifyResponse } from "@x402/core/types";
import { type Clock, systemClock } from "../core/clock.ts";
import type { Fetch } from "../network/http.ts";
import { formatAtto, RAW_PER_ATTO } from "../protocol/amount.ts";
import { fromHex, type Hex } from "../protocol/hex.ts";
import { publicKeyOf } from "../protocol/keys.ts";
import { type Claims, type ClaimState, createFacilitator } from "../x402/facilitator.ts";
import { type Offer, toRequirements, X402_VERSION } from "../x402/scheme.ts";

export const FORTUNE_OFFER: Offer = {
  network: "LOCAL",
  amount: RAW_PER_ATTO / 4n,
  payTo: publicKeyOf(fromHex("5409".repeat(16))),
  maxTimeoutSeconds: 60,
};

const FORTUNES = [
  "A small payment, made once, is worth two made in haste.",
  "The answer that you retry is the answer that you already own.",
  "Whoever sets a limit today sleeps well tonight.",
  "Good work is found before it is needed.",
];

/** The steps of one sale. Tests put them in other orders, to play sellers that misbehave. */
export type Checkout = {
  /** Null if the request carries no payment that can be decoded. */
  paymentOf(request: Request): PaymentPayload | null;
  /** The 402 that names the price. */
  askToPay(request: Request, offer: Offer, error?: string): Response;
  verify(payment: PaymentPayload, offer: Offer): Promise<VerifyResponse>;
  settle(payment: PaymentPayload, offer: Offer): Promise<SettleResponse>;
  /** Adds the header that reports a settlement. */
  withReceipt(response: Response, settlement: SettleResponse): Response;
  /** All of them in the honest order. An answer that is an error is not charged for. */
  sell(request: Request, offer: Offer, answer: () => Response | Promise<Response>): Promise<Response>;
};

/** `ledger` stands in for `fetch`. Claims are kept in memory, which is enough for play money. */
export function createCheckout(ledger: Fetch, clock: Clock = systemClock): Checkout {
  const states = new Map<Hex, ClaimState>();
  const claims: Claims = {
    stateOf: (hash) => Promise.resolve(states.get(hash) ?? null),
    hold: () => Promise.resolve(true),
    record: ({ hash }) => Promise.resolve(void states.set(hash, states.get(hash) ?? "undecided")),
    settle: (hash) => Promise.resolve(states.get(hash) === "undecided" && !!states.set(hash, "settled")),
  };
  const facilitatorOf = ({ network }: Offer) =>
    createFacilitator({ url: "http://ledger", clock, fetch: ledger }, network);
  const bodyOf = (paymentPayload: PaymentPayload, offer: Offer) => ({
    x402Version: X402_VERSION,
    paymentPayload,
    paymentRequirements: toRequirements(offer),
  });

  const checkout: Checkout = {
    paymentOf({ headers }) {
      try {
        return decodePaymentSignatureHeader(headers.get("payment-signature") ?? "");
      } catch {
        return null;
      }
    },
    askToPay({ url }, offer, error = "Payment required") {
      const required = { x402Version: X402_VERSION, error, resource: { url }, accepts: [toRequirements(offer)] };
      const headers = { "payment-required": encodePaymentRequiredHeader(required) };
      return Response.json({ error, price: `${formatAtto(offer.amount)} ATTO` }, { status: 402, headers });
    },
    verify: (payment, offer) => facilitatorOf(offer).verify(bodyOf(payment, offer), claims),
    settle: (payment, offer) => facilitatorOf(offer).settle(bodyOf(payment, offer), claims),
    withReceipt(response, settlement) {
      response.headers.set("payment-response", encodePaymentResponseHeader(settlement));
      return response;
    },
    async sell(request, offer, answer) {
      const payment = checkout.paymentOf(request);
      if (!payment) return checkout.askToPay(request, offer);
      const { isValid, invalidReason } = await checkout.verify(payment, offer);
      if (!isValid) return checkout.askToPay(request, offer, invalidReason);
      const response = await answer();
      if (response.status >= 400) return response;
      const settlement = await checkout.settle(payment, offer);
      const outcome = settlement.success ? response : checkout.askToPay(request, offer, settlement.errorReason);
      return checkout.withReceipt(outcome, settlement);
    },
  };
  return checkout;
}

/** Answers `GET /shop`, which is free and lists the price, and `GET /shop/fortune`, which is paid. */
export function createShop(ledger: Fetch): Fetch {
  const { sell } = createCheckout(ledger);
  const fortune = () => Response.json({ fortune: FORTUNES[Math.floor(Math.random() * FORTUNES.length)] });
  return async (request) => {
    const { pathname } = new URL(request.url);
    const route = `${request.method} ${pathname.replace(/\/$/, "")}`;
    if (route === "GET /shop/fortune") return await sell(request, FORTUNE_OFFER, fortune);
    const sells = [{
      method: "GET",
      url: "/shop/fortune",
      price: `${formatAtto(FORTUNE_OFFER.amount)} ATTO`,
    }];
    return Response.json({ sells }, { status: route === "GET /shop" ? 200 : 404 });
  };
}
