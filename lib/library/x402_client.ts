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
import { SCHEME } from "../x402/scheme.ts";
import type { Inputs, Results } from "../tools/generated/shapes.ts";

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
export class ExactAttoClient implements SchemeNetworkClient {
  readonly scheme: string = SCHEME;
  readonly #wallet: PayingWallet;
  readonly #options: ClientOptions;
  // x402 passes the same requirements object to each step of one payment.
  readonly #urls = new WeakMap<object, string | undefined>();
  readonly #requestIds = new WeakMap<object, string>();

  readonly schemeHooks: SchemeNetworkClient["schemeHooks"] = {
    onBeforePaymentCreation: ({ paymentRequired, selectedRequirements }) =>
      Promise.resolve(void this.#urls.set(selectedRequirements, paymentRequired.resource?.url)),
    onPaymentResponse: async ({ requirements, settleResponse }) => {
      const requestId = this.#requestIds.get(requirements);
      // The caller must get its response whatever happens here, and the wallet settles the payment by itself later.
      if (requestId) await this.#wallet.x402.finish({ requestId, refused: !settleResponse?.success }).catch(() => {});
    },
  };

  constructor(wallet: PayingWallet, options: ClientOptions) {
    if (typeof options?.maxAmount !== "string") throw new TypeError('Give maxAmount in ATTO, such as "0.5".');
    this.#wallet = wallet;
    this.#options = options;
  }

  async createPaymentPayload(x402Version: number, requirements: PaymentRequirements): Promise<PaymentPayloadResult> {
    const url = this.#urls.get(requirements);
    const requestId = this.#options.requestId?.(url) ?? `x402-${crypto.randomUUID()}`;
    const { maxAmount } = this.#options;
    const { payload } = await this.#wallet.x402.sign({ requirements, url, maxAmount, requestId });
    this.#requestIds.set(requirements, requestId);
    return { x402Version, payload };
  }
}
