import { DAY_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import type { Actor } from "../../lib/vault/context.ts";
import { type Grant, type GrantChange, STARTING_GRANT } from "../../lib/vault/db/grant_terms.ts";
import { KEYS } from "./cast.ts";
import type { Confirmed } from "./chain.ts";
import type { UnknownSend } from "./copies_model.ts";
import type { Order, Signed } from "./model.ts";
import type { World } from "./world.ts";

const APPROVAL_LIFE_MS = 30 * MINUTE_MS;

/** `since` is how many blocks the ledger had at the time. */
type Answer = { status: "approved" | "rejected" | "used"; at: number; since: number; reason?: string };
type Budget = { amountRaw: bigint; since: number };

/** What the owner read before agreeing to a change: when that was, and each budget's balance in ATTO. */
export type Reading = { since: number; budgets: Record<string, { from: string | null }> };

/** What the owner has said, and whether a signature kept to it by the true time. The owner gives caps in RAW. */
export class GrantModel {
  frozen = false;
  #terms: Grant = STARTING_GRANT;
  readonly #budgets = new Map<string, Budget>();
  readonly #answers = new Map<string, Answer>();
  readonly #begunAt: number[] = [];

  constructor(private readonly world: World, original?: GrantModel) {
    if (!original) return;
    this.frozen = original.frozen;
    this.#terms = original.#terms;
    this.#budgets = new Map(original.#budgets);
    this.#answers = structuredClone(original.#answers);
    this.#begunAt = [...original.#begunAt];
  }

  /** A change that gives access also gives its expiry. */
  change({ budgets = {}, ...parts }: GrantChange, reading: Reading): void {
    const { chain, model } = this.world;
    this.#terms = { ...this.#terms, ...parts };
    for (const [name, atto] of Object.entries(budgets)) {
      // What was spent of the balance that the owner was reading comes out of the new one.
      const spentRaw = [...model.orders.values()]
        .filter((order) => order.budget === name && order.status === "published")
        .filter((order) => model.paymentsOf(order).some(({ sequence }) => sequence > reading.since))
        .reduce((totalRaw, order) => totalRaw + order.amountRaw, 0n);
      const shownRaw = toRaw(reading.budgets[name]!.from);
      if (spentRaw > 0n) this.world.note("budget spent while the owner read", name);
      const amountRaw = toRaw(atto) - (spentRaw < shownRaw ? spentRaw : shownRaw);
      this.#budgets.set(name, { amountRaw, since: chain.confirmed.size });
    }
  }

  answer(requestId: string, status: "approved" | "rejected", reason?: string): void {
    const { chain, time } = this.world;
    this.#answers.set(requestId, { status, reason, at: time.now(), since: chain.confirmed.size });
  }

  /** For a block that has just been signed, or handed out again. */
  judge({ purpose, block }: Signed, order: Order | undefined, by: Actor, offer: "new" | "again"): void {
    const { world } = this;
    const what = `A ${purpose} block of ${order?.requestId ?? "no payment"}`;
    const demand = (holds: unknown, fault: string) => world.demand(holds, "grant", `${what} went out ${fault}`);
    if (purpose === "cancel") return demand(order?.cancelled, "though the owner cancelled nothing");
    const { access, accessExpiresAt, recipientAllowlist, pool } = this.#terms;
    demand(!this.frozen, "while frozen");
    const actor = order?.actor ?? by;
    const isReceiving = ["receive", "sweep"].includes(purpose);
    if (actor === "agent") {
      demand(access === "spend" || (access === "receive" && isReceiving), `with ${access}`);
      demand(this.#isBefore(accessExpiresAt ?? Infinity), "after the grant expired");
    }
    if (purpose === "sweep") {
      demand(!KEYS.includes(block.publicKey) && block.balance === 0n, "that does not empty an invoice's account");
      const isHome = block.type === "SEND" && block.receiverPublicKey === KEYS[pool.indexes[0]!];
      demand(isHome || offer === "again", "to another account than the pool's first");
    }
    if (isReceiving) return;
    const owed = offer === "new" ? world.model.copies.owedBy(block) : [];
    world.model.copies.judge(what, actor, owed);
    const index = KEYS.indexOf(block.publicKey);
    demand(pool.indexes.includes(index) || (actor === "owner" && order?.index === index), "from outside the pool");
    if (offer === "new" && order?.begunAt === undefined) demand(this.#keepsPace(), "too soon after the others");
    if (!order) return demand(offer === "again" || !this.#mustAsk(block.balance), "without asking the owner");

    demand(!order.cancelled, "after its cancel");
    demand(recipientAllowlist?.includes(order.destination) ?? true, "to an address off the allowlist");
    demand((order.index ?? index) === index, "from another account than was asked for");
    demand(purpose !== "gather" || pool.consolidate, "though merging is not allowed");
    // Funds that only move between the wallet's accounts are not spent.
    const spentElsewhere = owed.filter((send) => !KEYS.includes(send.block.receiverPublicKey));
    this.#judgeAmount(order, spentElsewhere);
    if (offer === "again" || actor === "owner") return;
    const answer = this.#useAnswer(order);
    demand(answer?.status !== "rejected", "though the owner rejected it");
    demand(answer?.status === "used" || !this.#mustAsk(order.amountRaw), "without a live approval");
    for (const { hash, sequence } of spentElsewhere) {
      if (world.everSigned.get(hash)?.requestId !== order.requestId) continue;
      world.note("lost request ID signed again", order.requestId);
      const isApproved = answer?.status === "used" && answer.since >= sequence;
      world.demand(isApproved, "once", `${order.requestId}, which another copy has paid, was signed without asking`);
    }
  }

  #judgeAmount(order: Order, spentElsewhere: UnknownSend[]): void {
    const { world } = this;
    const { model } = world;
    const { perRequest, rolling } = this.#terms.policy;
    const demandWithin = (usedRaw: bigint, capRaw: bigint, cap: string) =>
      world.demand(usedRaw <= capRaw, "caps", `${order.requestId} takes ${cap} to ${usedRaw} of ${capRaw} raw`);
    /** This payment, with the others that are outstanding or were confirmed in the period. */
    const usedWith = (shares: (other: Order) => boolean, isInPeriod: (paid: Confirmed) => boolean) =>
      [...model.orders.values()]
        .filter((other) => other !== order && shares(other) && !other.deceivedAt)
        .filter((other) =>
          model.paymentsOf(other).some(isInPeriod) || other.blocks.some((own) => model.isOutstanding(own))
        )
        .map((other) => other.amountRaw)
        .concat(spentElsewhere.filter(isInPeriod).map(({ block }) => block.amount))
        .reduce((usedRaw, amountRaw) => usedRaw + amountRaw, order.amountRaw);

    if (perRequest) demandWithin(order.amountRaw, BigInt(perRequest.amount), "one payment");
    for (const { days, amount } of rolling) {
      // The clock that dated a payment may have been behind, and the one that measures the window ahead.
      const from = world.time.now() - days * DAY_MS + 2 * world.clocks.doubtMs;
      demandWithin(usedWith(() => true, ({ at }) => at > from), BigInt(amount), `${days} days`);
    }
    if (order.budget === undefined) return;
    const { amountRaw = 0n, since = 0 } = this.#budgets.get(order.budget) ?? {};
    const usedRaw = usedWith(({ budget }) => budget === order.budget, ({ sequence }) => sequence > since);
    demandWithin(usedRaw, amountRaw, `the budget ${order.budget}`);
  }

  /** An approval is spent on its own payment's first block after it, and then covers the rest of that payment. */
  #useAnswer({ requestId, begunAt }: Order): Answer | undefined {
    const { world } = this;
    const answer = this.#answers.get(requestId);
    if (answer?.status !== "approved" || !this.#isBefore(answer.at + APPROVAL_LIFE_MS + world.setting.maxSkewMs)) {
      return answer;
    }
    answer.status = "used";
    world.note("approval used", requestId);
    const [recorded] = world.database.rows<{ reason: string; approved: number }>(
      "SELECT details ->> 'reason' AS reason, details ->> 'approved' AS approved FROM payments WHERE request_id = ?",
      requestId,
    );
    const isAsRead = begunAt !== undefined || !recorded!.approved || recorded!.reason === answer.reason;
    world.demand(isAsRead, "grant", `${requestId} is recorded with another reason than the owner approved`);
    return answer;
  }

  #mustAsk(amountRaw: bigint): boolean {
    const { askAbove } = this.#terms;
    return !!askAbove && amountRaw > BigInt(askAbove.amount);
  }

  #isBefore(end: number): boolean {
    return this.world.time.now() < end + this.world.clocks.doubtMs;
  }

  #keepsPace(): boolean {
    const { clocks, time } = this.world;
    const { paymentsPerMinute } = this.#terms;
    const recent = this.#begunAt.slice(-paymentsPerMinute)
      .filter((at) => time.now() - at < MINUTE_MS - 2 * clocks.doubtMs);
    this.#begunAt.push(time.now());
    return recent.length < paymentsPerMinute;
  }
}

function toRaw(atto: string | null): bigint {
  const [whole, fraction = ""] = (atto ?? "0").split(".");
  return BigInt(whole + fraction.padEnd(9, "0"));
}
