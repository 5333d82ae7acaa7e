import { DAY_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import { type Grant, type GrantChange, STARTING_GRANT } from "../../lib/vault/db/grant_terms.ts";
import { KEYS } from "./cast.ts";
import type { Confirmed } from "./chain.ts";
import type { Committer, Order, Signed } from "./model.ts";
import type { World } from "./world.ts";

const APPROVAL_LIFE_MS = 30 * MINUTE_MS;

/** What the owner has said, and whether a signature kept to it. The owner gives caps in RAW and budgets in whole ATTO. */
export class GrantModel {
  frozen = false;
  #terms: Grant = STARTING_GRANT;
  /** `since` is how many blocks the ledger had when the budget was set. */
  readonly #budgets = new Map<string, { amountRaw: bigint; since: number }>();
  readonly #answers = new Map<string, { status: "approved" | "rejected" | "used"; at: number }>();
  readonly #begunAt: number[] = [];

  constructor(private readonly world: World) {}

  /** A change that gives access also gives its expiry. */
  change({ budgets = {}, ...parts }: GrantChange): void {
    this.#terms = { ...this.#terms, ...parts };
    for (const [name, atto] of Object.entries(budgets)) {
      this.#budgets.set(name, { amountRaw: BigInt(atto ?? 0) * 10n ** 9n, since: this.world.chain.confirmed.size });
    }
  }

  answer(requestId: string, status: "approved" | "rejected", at: number): void {
    this.#answers.set(requestId, { status, at });
  }

  /** For a block that has just been signed, or handed out again. */
  judge({ purpose, block }: Signed, order: Order | undefined, by: Committer, offer: "new" | "again"): void {
    const demand = (holds: unknown, fault: string) =>
      this.world.demand(holds, "grant", `A ${purpose} block of ${order?.requestId ?? "no payment"} went out ${fault}`);
    if (purpose === "cancel") return demand(order?.cancelled, "though the owner cancelled nothing");
    const { access, accessExpiresAt, recipientAllowlist, pool } = this.#terms;
    demand(!this.frozen, "while frozen");
    const isOwners = (order?.actor ?? by.actor) === "owner";
    if (!isOwners) {
      demand(access === "spend" || (access === "receive" && ["receive", "sweep"].includes(purpose)), `with ${access}`);
      demand(by.now < (accessExpiresAt ?? Infinity), "after the grant expired");
    }
    if (purpose === "sweep") {
      demand(!KEYS.includes(block.publicKey) && block.balance === 0n, "that does not empty an invoice's account");
      const isHome = block.type === "SEND" && block.receiverPublicKey === KEYS[pool.indexes[0]!];
      demand(isHome || offer === "again", "to another account than the pool's first");
    }
    if (!order) return;
    demand(!order.cancelled, "after its cancel");
    demand(recipientAllowlist?.includes(order.destination) ?? true, "to an address off the allowlist");
    const index = KEYS.indexOf(block.publicKey);
    demand(pool.indexes.includes(index) || (isOwners && order.index === index), "from outside the pool");
    demand((order.index ?? index) === index, "from another account than was asked for");
    demand(purpose !== "gather" || pool.consolidate, "though merging is not allowed");
    this.#judgeAmount(order, by.now);
    if (offer === "again") return;
    demand(isOwners || this.#isApproved(order, by.now), "without a live approval");
    if (order.begunAt === undefined) demand(this.#keepsPace(by.now), "too soon after the others");
  }

  #judgeAmount(order: Order, now: number): void {
    const { world } = this;
    const { perRequest, rolling } = this.#terms.policy;
    const demandWithin = (usedRaw: bigint, capRaw: bigint, cap: string) =>
      world.demand(usedRaw <= capRaw, "caps", `${order.requestId} takes ${cap} to ${usedRaw} of ${capRaw} raw`);
    if (perRequest) demandWithin(order.amountRaw, BigInt(perRequest.amount), "one payment");
    for (const { days, amount } of rolling) {
      // The clock that dated a payment may be behind by this much.
      const from = now - days * DAY_MS + world.setting.maxSkewMs;
      demandWithin(this.#usedWith(order, () => true, ({ at }) => at > from), BigInt(amount), `${days} days`);
    }
    if (order.budget === undefined) return;
    const { amountRaw = 0n, since = 0 } = this.#budgets.get(order.budget) ?? {};
    const usedRaw = this.#usedWith(order, ({ budget }) => budget === order.budget, ({ sequence }) => sequence > since);
    demandWithin(usedRaw, amountRaw, `the budget ${order.budget}`);
  }

  /** This payment, with the others that are outstanding or were confirmed in the period. */
  #usedWith(order: Order, shares: (other: Order) => boolean, isInPeriod: (paid: Confirmed) => boolean): bigint {
    const { model } = this.world;
    return [...model.orders.values()]
      .filter((other) => other !== order && shares(other) && !other.deceivedAt)
      .filter((other) =>
        model.paymentsOf(other).some(isInPeriod) || other.blocks.some((own) => model.isOutstanding(own))
      )
      .reduce((usedRaw, other) => usedRaw + other.amountRaw, order.amountRaw);
  }

  /** An approval is spent on its own payment's first block after it, and then covers the rest of that payment. */
  #isApproved({ requestId, amountRaw }: Order, now: number): boolean {
    const answer = this.#answers.get(requestId);
    if (answer?.status === "approved" && now < answer.at + APPROVAL_LIFE_MS) {
      answer.status = "used";
      this.world.note("approval used", requestId);
    }
    if (answer?.status === "rejected") return false;
    const { askAbove } = this.#terms;
    return answer?.status === "used" || !askAbove || amountRaw <= BigInt(askAbove.amount);
  }

  #keepsPace(now: number): boolean {
    const { paymentsPerMinute } = this.#terms;
    const recent = this.#begunAt.slice(-paymentsPerMinute).filter((at) => Math.abs(now - at) < MINUTE_MS);
    this.#begunAt.push(now);
    return recent.length < paymentsPerMinute;
  }
}
