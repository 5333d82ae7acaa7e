import { type Clock, deadline, untilAborted } from "../../lib/core/clock.ts";
import { AttoError } from "../../lib/core/errors.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import type { Transaction } from "../../lib/protocol/transaction.ts";
import { type FetchSite, headerOf } from "../../lib/workflows/buying/exchange.ts";
import { BEHAVIOURS, createSeller } from "../support/seller.ts";
import { SITE } from "./cast.ts";
import type { Terms } from "./model.ts";
import type { World } from "./world.ts";

type Behaviour = keyof typeof BEHAVIOURS;

/** The wallet lets no seller hold a block for longer. */
export const LONGEST_HOLD_MS = 120_000;
const TIMEOUTS_IN_SECONDS = [5, 20, 20, 60, 3600];
const CONDUCTS = [...Object.keys(BEHAVIOURS), "honest", "honest", "hold"] as Behaviour[];

/** The seller of one purchase. It has a sound node of its own, and is honest once faults have stopped. */
export class Seller {
  readonly url: string;
  readonly holdMs: number;
  /** A request that carried a payment was refused or broke off, so the buyer may void the block at once. */
  hasFailed = false;
  /** A story sets this in place of chance. */
  behaviour?: Behaviour;
  readonly #shop: ReturnType<typeof createSeller>;
  readonly #headers = new Map<Hex, string>();

  constructor(
    private readonly world: World,
    private readonly terms: Terms,
    maxTimeoutSeconds = world.random.pick(TIMEOUTS_IN_SECONDS),
  ) {
    const { asked, chain, time } = world;
    this.url = `${SITE}/${asked.length}`;
    this.holdMs = Math.min(maxTimeoutSeconds * 1000, LONGEST_HOLD_MS);
    const options = { clock: time, payTo: parseAddress(terms.destination), maxTimeoutSeconds };
    this.#shop = createSeller(chain, options as object);
  }

  async handle(request: Request, payment?: string): Promise<Response> {
    const { world } = this;
    const { random } = world;
    const shop = this.#shop;
    const asksMore = !payment && world.strikes(0.15);
    if (asksMore) world.note("seller quotes a higher price");
    shop.offer = { ...shop.offer, amount: this.terms.amountRaw * (asksMore ? 2n : 1n) };
    if (!payment) return await shop.handle(request);
    const behaviour = shop.behaviour = this.behaviour ?? (world.stormy ? random.pick(CONDUCTS) : "honest");
    world.note(`seller: ${behaviour}`, this.terms.requestId);
    const reply = shop.handle(request);
    const transaction: Transaction = shop.payments.at(-1)!;
    this.#see(hashBlock(transaction.block), payment);
    // Often at about the deadline, where the block meets its rival.
    const delayMs = random.pick([0, 0, this.holdMs / 2, this.holdMs, this.holdMs]) + random.between(0, 1500);
    if (world.strikes(0.5)) world.time.after(delayMs, () => this.#cash(transaction));
    return await reply;
  }

  #see(hash: Hex, payment: string): void {
    const { world, terms: { requestId } } = this;
    const isOwn = world.everSigned.get(hash)?.requestId === requestId;
    world.demand(isOwn, "once", `The seller of ${requestId} got a block that is not on disk as its payment`);
    world.demand((this.#headers.get(hash) ?? payment) === payment, "buys", `A retry of ${requestId} sent other bytes`);
    this.#headers.set(hash, payment);
  }

  async #cash(transaction: Transaction): Promise<void> {
    const { chain } = this.world;
    if (chain.confirmed.has(hashBlock(transaction.block))) return;
    const isCashed = await this.#shop.cash(transaction as never);
    this.world.note(isCashed ? "seller cashes late" : "seller cashes too late", this.terms.requestId);
  }
}

/** One process's way to the sellers. `admit` throws unless the site is approved. */
export function connectToSellers(world: World, clock: Clock, admit: (site: string) => Promise<unknown>): FetchSite {
  const { random, sellers, time } = world;
  return async ({ url, timeoutMs, ...init }) => {
    const seller = sellers.values().find((candidate) => candidate.url === url)!;
    const payment = headerOf(init.headers, "payment-signature");
    using limit = deadline(clock, timeoutMs);
    const travel = async () => {
      await time.sleep(random.between(1, 40));
      if (world.strikes(world.setting.networkFaultRate / 2)) throw new Error("The request was lost");
      const reply = await seller.handle(new Request(url, { ...init, signal: limit.signal }), payment);
      const body = await reply.bytes();
      await time.sleep(world.strikes(0.1) ? random.pick([3000, 50_000]) : random.between(1, 40));
      return { status: reply.status, headers: [...reply.headers], body, isWhole: true };
    };
    let isServed = false;
    try {
      await admit(SITE);
      const reply = await Promise.race([travel().catch(() => {}), untilAborted(limit.signal).then(() => {})]);
      if (!reply) throw new AttoError("SITE_UNAVAILABLE", "The site did not answer.");
      isServed = reply.status < 400;
      return reply;
    } finally {
      if (payment && !isServed) seller.hasFailed = true;
    }
  };
}
