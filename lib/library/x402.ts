/**
 * Atto's `exact` scheme for x402's own middleware. The scheme is a draft.
 *
 * @example
 * const facilitator = new HTTPFacilitatorClient({ url: "http://127.0.0.1:2887" });
 * const server = new x402ResourceServer(facilitator).register("atto:live", new ExactAttoServer());
 * const accepts = { scheme: "exact", network: "atto:live", price: "0.01", payTo: "atto://…" };
 * app.use(paymentMiddleware({ "GET /report": { accepts } }, server));
 *
 * @module
 */

import type { HTTPTransportContext } from "@x402/core/server";
import type { AssetAmount, PaymentRequirements, Price, SchemeNetworkServer } from "@x402/core/types";
import { canonicalAddress } from "../protocol/address.ts";
import { parsePositiveAmount } from "../protocol/amount.ts";
import { ASSET, EXTRA, SCHEME, SERVED_RESOURCE } from "../x402/scheme.ts";

/** The seller's side. It needs no key and no node: a facilitator checks and publishes each payment. */
export class ExactAttoServer implements SchemeNetworkServer {
  readonly scheme: string = SCHEME;
  readonly defaultAssetTransferMethod: string = EXTRA.assetTransferMethod;
  readonly paymentFlows: SchemeNetworkServer["paymentFlows"] = {
    [EXTRA.assetTransferMethod]: { supported: [EXTRA.paymentFlow], default: EXTRA.paymentFlow },
  };

  /** A price is in ATTO, such as "0.01" or "0.01 ATTO", or in RAW as `{ asset: "atto", amount: "10000000" }`. */
  // deno-lint-ignore require-await
  async parsePrice(price: Price): Promise<AssetAmount> {
    const { asset, amount, extra } = typeof price === "object" ? price : { asset: ASSET, amount: price, extra: {} };
    const text = `${amount}`.trim();
    if (asset !== ASSET || text.startsWith("$")) {
      throw new TypeError('An Atto price is in ATTO, such as "0.01", or is { asset: "atto", amount: RAW }.');
    }
    const raw = typeof price === "object"
      ? parsePositiveAmount(text, "RAW")
      : parsePositiveAmount(text.replace(/atto$/i, ""), "ATTO");
    return { asset, amount: raw.toString(), extra };
  }

  /** Buyers refuse any spelling of `payTo` but the canonical one. */
  // deno-lint-ignore require-await
  async enhancePaymentRequirements(requirements: PaymentRequirements): Promise<PaymentRequirements> {
    return { ...requirements, payTo: canonicalAddress(requirements.payTo) };
  }

  /** The payment's own `resource` is the buyer's word, so the facilitator is also told what was served. */
  enrichSettlementPayload(context: { transportContext?: unknown }): Promise<Record<string, unknown> | void> {
    const url = (context.transportContext as Partial<HTTPTransportContext> | undefined)?.request?.adapter?.getUrl();
    return Promise.resolve(url ? { [SERVED_RESOURCE]: url.split("?")[0] } : undefined);
  }
}
