// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/x402.ts by scripts/build_library.ts. Do not edit.
/// <reference lib="esnext.disposable" />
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
import type { AssetAmount, PaymentRequirements, Price, SchemeNetworkServer } from "@x402/core/types";
/** The seller's side. It needs no key and no node: a facilitator checks and publishes each payment. */
export declare class ExactAttoServer implements SchemeNetworkServer {
    readonly scheme: string;
    readonly defaultAssetTransferMethod: string;
    readonly paymentFlows: SchemeNetworkServer["paymentFlows"];
    /** A price is in ATTO, such as "0.01" or "0.01 ATTO", or in RAW as `{ asset: "atto", amount: "10000000" }`. */
    parsePrice(price: Price): Promise<AssetAmount>;
    /** Buyers refuse any spelling of `payTo` but the canonical one. */
    enhancePaymentRequirements(requirements: PaymentRequirements): Promise<PaymentRequirements>;
    /** The payment's own `resource` is the buyer's word, so the facilitator is also told what was served. */
    enrichSettlementPayload(context: {
        transportContext?: unknown;
    }): Promise<Record<string, unknown> | void>;
}
