import { untilAborted } from "../../core/clock.ts";
import { AttoError, fromFailure } from "../../core/errors.ts";
import { toAmount } from "../../protocol/amount.ts";
import type { Network } from "../../protocol/network.ts";
import { MAX_SITE_LENGTH } from "../../protocol/sites.ts";
import type { PurchaseStanding } from "../../vault/journal/purchases.ts";
import type { Bought, PurchaseRequest } from "../../vault/signing/buy.ts";
import { type SignedSend, toPayload, X402_VERSION } from "../../x402/scheme.ts";
import { approvalWaiter, type SendTask } from "../payments/send.ts";
import { type Answer, pageOf, toAnswer } from "./answers.ts";
import { awaitConfirmation, type BuyerParts, deliver, type Trouble } from "./delivery.ts";
import { digestOf, exchange, resourceOf, type SiteRequest } from "./exchange.ts";
import { choosePrice, paymentRequiredOf } from "./offers.ts";
import { sweepPurchases, voidIfDue } from "./voiding.ts";

export const FIRST_EXCHANGE_MS = 30_000;
/** So many answers stay in memory to be read on. Paid ones are also in the vault. */
export const KEPT_ANSWERS = 16;
/** Stands for a request that the wallet never sees. The ID is then bound to the payee and price alone. */
const CALLER_DIGEST = "caller";

export type Order = Pick<PurchaseRequest, "requestId" | "budget" | "reason"> & {
  request: SiteRequest;
  maxRaw: bigint;
  offset: number;
};
export type CallerOrder = { requestId: string; requirements: object; url?: string; maxRaw: bigint };
export type BuyTask = Omit<SendTask, "waitMs">;

type PurchaseReceipt = ReturnType<typeof toReceipt>;
type Fetched = { answer: Answer; payment?: PurchaseReceipt; replayed?: true };

/** Fetches from approved sites, and pays those that ask for it, at most once for each request ID. */
export class Buyer {
  /** By request ID. A delivery outlives its call, so that a slow seller's answer is there for the retry. */
  readonly #deliveries = new Map<string, Promise<Trouble | null>>();
  readonly #kept = new Map<string, Fetched>();
  #sweepsWanted = 0;

  constructor(private readonly parts: BuyerParts, private readonly network: Network) {}

  async fetch(order: Order, task: BuyTask) {
    const digest = digestOf(order.request);
    const key = digest + order.requestId;
    const fetched = order.offset > 0 && this.#kept.get(key) || await this.#fetchWhole(order, digest, task);
    const { answer, ...rest } = fetched;
    const page = pageOf(answer, order.offset);
    if (page.nextOffset) {
      this.#kept.delete(key);
      if (this.#kept.set(key, fetched).size > KEPT_ANSWERS) this.#kept.delete(this.#kept.keys().next().value!);
    }
    return { ...rest, ...page };
  }

  async #fetchWhole(order: Order, digest: string, task: BuyTask): Promise<Fetched> {
    const { request, maxRaw, offset, ...terms } = order;
    const { requestId } = terms;
    const { vault } = this.parts;
    const earlier = await vault.findPurchase(requestId, digest);
    const replayed = earlier?.state === "published" && { replayed: true as const };
    if (earlier?.answer && earlier.state !== "held") return { ...toFetched(earlier, null), ...replayed };
    if (offset > 0 && !earlier?.answer) {
      throw new AttoError("INVALID_CURSOR", "No answer to this request is kept. Fetch it again without offset.");
    }

    const purchase: PurchaseRequest = {
      ...terms,
      digest,
      site: new URL(request.url).origin,
      resource: resourceOf(request),
    };
    if (!earlier) {
      const reply = await whileWanted(exchange(this.parts, request, FIRST_EXCHANGE_MS), task.signal);
      if (!reply) throw new AttoError("CANCELLED", "The call ended before the site answered.");
      if (reply.status !== 402) return { answer: toAnswer(request, reply) };
      purchase.offer = choosePrice(paymentRequiredOf(reply), this.network, maxRaw);
    }
    let settling = this.#deliveries.get(requestId);
    if (!settling) {
      const bought = earlier?.answer ? earlier : await this.#sign(purchase, task);
      // Another call with this ID may have got here meanwhile.
      settling = this.#deliveries.get(requestId) ?? this.#settle(requestId, request, bought);
    }
    task.progress?.("Waiting for the seller");
    const trouble = await whileWanted(settling, task.signal);
    const standing = (await vault.findPurchase(requestId, digest))!;
    if (trouble === undefined && !standing.answer) throw undecided(standing, "The seller has not answered yet.");
    return { ...toFetched(standing, trouble ?? null), ...replayed };
  }

  /** For a program that talks to the seller itself. It can reach any site, so the owner's list does not apply. */
  async signForCaller(order: CallerOrder, task: BuyTask): Promise<Record<string, unknown>> {
    const { requestId, requirements, url, maxRaw } = order;
    const offer = choosePrice({ x402Version: X402_VERSION, accepts: [requirements] }, this.network, maxRaw);
    const claimed = URL.parse(url ?? "");
    const resource = claimed?.protocol.startsWith("http") && claimed.origin.length <= MAX_SITE_LENGTH
      ? resourceOf({ method: "unchecked claim of an x402 client:", url: claimed.href })
      : "x402 client";
    const { signed, error } = await this.#sign({ requestId, digest: CALLER_DIGEST, resource, offer }, task);
    if (signed) return toPayload(signed.transaction as SignedSend);
    throw error ? fromFailure(error) : new AttoError("PUBLICATION_UNCERTAIN", "The payment is being voided.");
  }

  async finishForCaller(requestId: string, isRefused: boolean): Promise<PurchaseReceipt> {
    const { vault, signer, closed } = this.parts;
    const find = async () => {
      const found = await vault.findPurchase(requestId, CALLER_DIGEST);
      if (found?.hash) return found;
      throw new AttoError("JOURNAL_NOT_FOUND", "No payment has been signed under that requestId.");
    };
    const standing = await find();
    if (isRefused) {
      await vault.abandonPurchase(requestId);
      await voidIfDue(signer, standing.index, closed);
    } else await awaitConfirmation(this.parts, requestId, standing);
    return toReceipt(await find());
  }

  /** Has the vault rule on the purchase and sign its block. */
  async #sign(purchase: PurchaseRequest, task: BuyTask): Promise<Bought> {
    const { signer, vault, clock } = this.parts;
    const onApproval = approvalWaiter(vault, clock, { ...task, waitMs: 0 });
    try {
      return await signer.run("buy", purchase, { ...task, onApproval });
    } finally {
      // Also after a failure, which may have come between the transfers that gather the funds.
      this.#sweep();
    }
  }

  #settle(requestId: string, request: SiteRequest, bought: Bought): Promise<Trouble | null> {
    const { parts } = this;
    const settle = async () => {
      if (bought.signed) return await deliver(parts, requestId, request, { ...bought, signed: bought.signed });
      if (bought.state === "held") await awaitConfirmation(parts, requestId, bought);
      else await voidIfDue(parts.signer, bought.index, parts.closed).catch(() => {});
      return null;
    };
    const settling = settle().finally(() => this.#deliveries.delete(requestId));
    this.#deliveries.set(requestId, settling);
    return settling;
  }

  /** A server with no background work still finishes the purchases that it has begun. */
  #sweep(): void {
    const { signer, closed } = this.parts;
    if (this.#sweepsWanted++ > 0) return;
    sweepPurchases(signer, closed, true).then(() => {
      // A purchase may have been signed just as the sweep found none.
      const isWantedAgain = this.#sweepsWanted > 1;
      this.#sweepsWanted = 0;
      if (isWantedAgain) this.#sweep();
    });
  }
}

/** Undefined if the signal aborts first. The work carries on. */
function whileWanted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return Promise.race([work, untilAborted(signal).then(() => undefined)]);
}

function toReceipt({ state, hash, destination, amountRaw }: PurchaseStanding) {
  const status = state === "published" ? "paid" : state === "failed" ? "voided" : "unconfirmed";
  return { status, hash: hash!, destination, amount: toAmount(amountRaw) } as const;
}

function toFetched(standing: PurchaseStanding & { answer?: string }, trouble: Trouble | null): Fetched {
  const { state, answer, hash, error } = standing;
  if (answer) return { answer: JSON.parse(answer), payment: toReceipt(standing) };
  const { cause = "", ...about } = trouble ?? {};
  if (state === "published") {
    const message = `Paid, but no answer: the seller took the payment in block ${hash}. ${cause} Repeating this ` +
      "call asks the seller again and pays nothing. A new requestId would pay again.";
    throw new AttoError("PAID_NO_ANSWER", message, { details: { ...about, hash, payment: toReceipt(standing) } });
  }
  if (!error) throw undecided(standing, `${cause} The network has not confirmed the voiding yet.`.trim());
  const { message, details } = error;
  throw new AttoError("REQUEST_FAILED", `${cause} ${message}`.trim(), { details: { ...details, ...about } });
}

function undecided({ hash }: PurchaseStanding, cause: string): AttoError {
  return new AttoError("PUBLICATION_UNCERTAIN", cause, { details: { hash } });
}
