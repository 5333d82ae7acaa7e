import {
  decodePaymentRequiredHeader,
  decodePaymentResponseHeader,
  encodePaymentSignatureHeader,
} from "@x402/core/http";
import { AttoError } from "../../core/errors.ts";
import { toAddress } from "../../protocol/address.ts";
import { formatAtto, toAmount } from "../../protocol/amount.ts";
import type { Network } from "../../protocol/network.ts";
import { MAX_ENVELOPE_LENGTH, MAX_HOLD_MS } from "../../protocol/sites.ts";
import type { Bought, PurchaseRequest } from "../../vault/signing/buy.ts";
import { networkId, readOffer, type SignedSend, toPayload, X402_VERSION } from "../../x402/scheme.ts";
import { headerOf, type SiteReply } from "./exchange.ts";

// The buyer's side of x402's three headers.

type Price = NonNullable<PurchaseRequest["offer"]>;

function decoded({ headers }: SiteReply, name: string, decode: (header: string) => unknown): Record<string, unknown> {
  try {
    return Object(decode(headerOf(headers, name) ?? ""));
  } catch {
    return {};
  }
}

export function paymentRequiredOf(reply: SiteReply): Record<string, unknown> {
  return decoded(reply, "payment-required", decodePaymentRequiredHeader);
}

/** The lowest exact price on our network in a seller's 402, provided that it is at most `maxRaw`. */
export function choosePrice(required: Record<string, unknown>, network: Network, maxRaw: bigint): Price {
  const { x402Version, resource, accepts } = required;
  const [lowest] = (x402Version === X402_VERSION && Array.isArray(accepts) ? accepts : []).flatMap((accepted) => {
    const offer = readOffer(accepted, network);
    return typeof offer === "string" ? [] : [{ ...offer, accepted }];
  }).sort((a, b) => Number(a.amount - b.amount));
  const envelope = JSON.stringify({ x402Version, resource: withoutQuery(resource), accepted: lowest?.accepted });
  if (!lowest || envelope.length > MAX_ENVELOPE_LENGTH) {
    const message = `The site wants payment, but names no usable x402 version 2 exact price on ${networkId(network)}.`;
    throw new AttoError("PRICE_NOT_ACCEPTED", message);
  }
  const { amount: amountRaw, payTo, maxTimeoutSeconds } = lowest;
  if (amountRaw > maxRaw) {
    const message = `The site asks ${formatAtto(amountRaw)} ATTO, and maxAmount is ${formatAtto(maxRaw)} ATTO.`;
    throw new AttoError("PRICE_NOT_ACCEPTED", message, { details: { price: toAmount(amountRaw) } });
  }
  const holdMs = Math.min(maxTimeoutSeconds * 1000, MAX_HOLD_MS);
  return { destination: toAddress(payTo), amountRaw, holdMs, envelope };
}

/** A seller names what it sells by the URL that was asked for, whose query may hold a secret. The envelope is stored. */
function withoutQuery(resource: unknown): unknown {
  const { url } = Object(resource);
  return typeof url === "string" ? { ...Object(resource), url: url.replace(/\?.*/s, "") } : resource;
}

/** The same block and envelope always give the same bytes. */
export function paymentHeader({ envelope, transaction }: NonNullable<Bought["signed"]>): string {
  return encodePaymentSignatureHeader({ ...JSON.parse(envelope), payload: toPayload(transaction as SignedSend) });
}

/** The reason that a seller gives for refusing, if it has the form of one of x402's codes. */
export function refusalCode(reply: SiteReply): string | undefined {
  const reason = decoded(reply, "payment-response", decodePaymentResponseHeader).errorReason ??
    paymentRequiredOf(reply).error;
  return typeof reason === "string" && /^[a-z0-9]+(_[a-z0-9]+){1,8}$/.test(reason) ? reason.slice(0, 80) : undefined;
}
