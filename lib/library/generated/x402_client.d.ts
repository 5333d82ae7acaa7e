// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/x402_client.ts by scripts/build_library.ts. Do not edit.
/// <reference lib="esnext.disposable" />
/**
 * Atto's `exact` scheme for x402's own clients, such as `@x402/fetch`. Each payment passes the owner's limits, and no
 * key enters your process. The scheme is a draft.
 *
 * @example
 * const client = new ExactAttoClient(await openWallet(), { maxAmount: "0.5" });
 * const schemes = [{ network: "atto:live", client }];
 * const paidFetch = wrapFetchWithPaymentFromConfig(fetch, { schemes, spendControls: false });
 *
 * @module
 */
import type { PaymentPayloadResult, PaymentRequirements, SchemeNetworkClient } from "@x402/core/types";
import type { Inputs, Results } from "../../tools/generated/shapes.ts";
/** What `openWallet` resolves with. */
export type PayingWallet = {
    x402: {
        sign(input: Inputs["x402_sign"]): Promise<Results["x402_sign"]>;
        finish(input: Inputs["x402_finish"]): Promise<Results["x402_finish"]>;
    };
};
export type ClientOptions = {
    /** The most to pay for one request, in ATTO. */
    maxAmount: string;
    /**
     * Names each payment; by default at random. With a name that a retry repeats, the retry carries the same block, and
     * an approval by the owner covers it.
     */
    requestId?(url: string | undefined): string;
};
/** The buyer's side. The wallet voids a block that the seller refuses, or has not used by its deadline. */
export declare class ExactAttoClient implements SchemeNetworkClient {
    #private;
    readonly scheme: string;
    readonly schemeHooks: SchemeNetworkClient["schemeHooks"];
    constructor(wallet: PayingWallet, options: ClientOptions);
    createPaymentPayload(x402Version: number, requirements: PaymentRequirements): Promise<PaymentPayloadResult>;
}
