// @ts-nocheck: tests carry no annotations, and typed scripts import this.
// A paid API whose conduct a test chooses, and a buyer that has no limits.

import { hashBlock, workOrderOf } from "../../lib/protocol/block.ts";
import { derivePrivateKey, publicKeyOf } from "../../lib/protocol/keys.ts";
import { sendBlock } from "../../lib/protocol/next_block.ts";
import { signBlock, transactionJson } from "../../lib/protocol/transaction.ts";
import { serveLedger } from "../../lib/playground/serve.ts";
import { createCheckout, FORTUNE_OFFER } from "../../lib/playground/shop.ts";
import { findWork } from "../../lib/work/kernel.ts";
import { untilAborted } from "../../lib/core/clock.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { networkId, readOffer, readPayload, SCHEME, toPayload, toRequirements } from "../../lib/x402/scheme.ts";
import { SEED } from "./secrets.ts";

/** What a seller does with a request that carries a payment. Throwing drops the connection. */
export const BEHAVIOURS = {
  honest: ({ checkout, request, seller }) => checkout.sell(request, seller.offer, () => seller.answer(request)),
  /** Settles, and drops the reply. */
  "drop-reply": async ({ settle }) => {
    await settle();
    throw new Error("Dropped");
  },
  /** Settles, and answers 402 as if it had not. */
  "ask-again": async ({ checkout, request, seller, settle }) => {
    await settle();
    return checkout.askToPay(request, seller.offer);
  },
  /** Doubles the price each time that it is paid, and keeps the block. */
  "raise-price": ({ checkout, request, seller }) => {
    seller.offer = { ...seller.offer, amount: seller.offer.amount * 2n };
    return checkout.askToPay(request, seller.offer, "invalid_exact_atto_amount_mismatch");
  },
  /** Keeps the block and never answers. `seller.cash()` publishes it later. */
  hold: async ({ request }) => {
    await untilAborted(request.signal);
    throw new Error("The buyer left");
  },
  /** Answers and says that it settled, but publishes nothing. */
  lie: async ({ checkout, request, seller, block }) => {
    const receipt = {
      transaction: hashBlock(block),
      network: networkId(block.network),
      payer: toAddress(block.publicKey),
    };
    return checkout.withReceipt(await seller.answer(request), { success: true, ...receipt });
  },
  /** Settles, and says that the settlement failed. */
  deny: async ({ checkout, request, seller, settle }) => {
    const denial = { ...await settle(), success: false, errorReason: "unexpected_settle_error", transaction: "" };
    return checkout.withReceipt(checkout.askToPay(request, seller.offer), denial);
  },
  /** Fails without settling. */
  fail: () => new Response("Out of order", { status: 500 }),
};

/**
 * A seller without a socket: `handle` stands in for `fetch`. Every path costs `price` RAW, except those under /free.
 * `behaviour`, `offer` and `answer` may be changed at any time. `payments` lists each transaction that it was shown.
 */
export function createSeller(ledger, { price = FORTUNE_OFFER.amount, behaviour = "honest", clock, ...offer } = {}) {
  const checkout = createCheckout(ledger.handle, clock);
  const seller = {
    behaviour,
    offer: { ...FORTUNE_OFFER, amount: price, ...offer },
    answer: (request) => Response.json({ sold: new URL(request.url).pathname }),
    requests: [],
    payments: [],
    async handle(request) {
      seller.requests.push(request.clone());
      if (new URL(request.url).pathname.startsWith("/free")) return await seller.answer(request);
      const payment = checkout.paymentOf(request);
      const transaction = readPayload(payment?.payload);
      if (!transaction) return checkout.askToPay(request, seller.offer);
      seller.payments.push(transaction);
      const settle = () => checkout.settle(payment, seller.offer);
      return await BEHAVIOURS[seller.behaviour]({ checkout, request, seller, settle, block: transaction.block });
    },
    /** Publishes a payment that it was shown, whatever its deadline. True if the ledger confirmed it. */
    async cash(transaction = seller.payments.at(-1)) {
      const post = {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: transactionJson(transaction),
      };
      const reply = await ledger.handle(new Request("http://ledger/transactions?deduplicate=true", post));
      await reply.body?.cancel();
      return reply.ok;
    },
  };
  return seller;
}

/**
 * `createSeller` on a loopback port. It talks straight to the ledger, so `node.requests` lists the buyer's alone.
 *
 * @example
 * await using seller = startSeller(wallet.node, { price: atto(2), behaviour: "drop-reply" });
 */
export function startSeller({ ledger }, options) {
  const seller = createSeller(ledger, options);
  const { url, close } = serveLedger(seller);
  return Object.assign(seller, { url, close, [Symbol.asyncDispose]: close });
}

/** A signed payment of the offer from an index of the test phrase. `change` alters the block before it is signed. */
export async function signPayment(ledger, index, offer, change = {}) {
  const privateKey = derivePrivateKey(SEED, index);
  const publicKey = publicKeyOf(privateKey);
  const { lastTransactionHash: hash, lastTransactionTimestamp: timestamp, ...account } = await ledger.account(
    publicKey,
  );
  const at = { network: offer.network, publicKey, head: { ...account, hash, timestamp } };
  const block = { ...sendBlock(at, offer.payTo, offer.amount, Date.now()), ...change };
  return signBlock(block, privateKey, findWork(workOrderOf(block)));
}

/** The body of `/verify` and `/settle`. */
export function facilitatorRequest(offer, transaction, url = "https://shop.example/report") {
  const paymentPayload = {
    x402Version: 2,
    resource: { url },
    accepted: toRequirements(offer),
    payload: toPayload(transaction),
  };
  return { x402Version: 2, paymentPayload, paymentRequirements: toRequirements(offer) };
}

/** A client scheme for `@x402/fetch` that signs whatever is asked. */
export function rawKeyClient(ledger, index) {
  return {
    scheme: SCHEME,
    createPaymentPayload: async (x402Version, requirements) => ({
      x402Version,
      payload: toPayload(await signPayment(ledger, index, readOffer(requirements, "LOCAL"))),
    }),
  };
}
