// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/x402_client.ts by scripts/build_library.ts. Do not edit.
// lib/x402/scheme.ts
var SCHEME = "exact";

// lib/library/x402_client.ts
var ExactAttoClient = class {
  scheme = SCHEME;
  #wallet;
  #options;
  // x402 passes the same requirements object to each step of one payment.
  #urls = /* @__PURE__ */ new WeakMap();
  #requestIds = /* @__PURE__ */ new WeakMap();
  schemeHooks = {
    onBeforePaymentCreation: ({ paymentRequired, selectedRequirements }) => Promise.resolve(void this.#urls.set(selectedRequirements, paymentRequired.resource?.url)),
    onPaymentResponse: async ({ requirements, settleResponse }) => {
      const requestId = this.#requestIds.get(requirements);
      if (requestId) await this.#wallet.x402.finish({ requestId, refused: !settleResponse?.success }).catch(() => {
      });
    }
  };
  constructor(wallet, options) {
    if (typeof options?.maxAmount !== "string") throw new TypeError('Give maxAmount in ATTO, such as "0.5".');
    this.#wallet = wallet;
    this.#options = options;
  }
  async createPaymentPayload(x402Version, requirements) {
    const url = this.#urls.get(requirements);
    const requestId = this.#options.requestId?.(url) ?? `x402-${crypto.randomUUID()}`;
    const { maxAmount } = this.#options;
    const { payload } = await this.#wallet.x402.sign({ requirements, url, maxAmount, requestId });
    this.#requestIds.set(requirements, requestId);
    return { x402Version, payload };
  }
};
export {
  ExactAttoClient
};
