import { DAY_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import type { Principal } from "../../lib/vault/context.ts";
import { type Grant, type GrantChange, STARTING_GRANT } from "../../lib/vault/db/grant_terms.ts";
import { APPROVER, inFull, KEYS, SITE } from "./cast.ts";
import type { Confirmed } from "./chain.ts";
import type { UnknownSend } from "./copies_model.ts";
import type { Order, Signed } from "./model.ts";
import type { World } from "./world.ts";

const APPROVAL_LIFE_MS = 30 * MINUTE_MS;

/** `since` is how many blocks the ledger had at the time. */
type Answer = {
  status: "approved" | "rejected" | "used";
  at: number;
  since: number;
  reason?: string;
  /** How far ahead our clock was, until the node's has been read. */
  aheadMs: number;
};
type Budget = { amountRaw: bigint; since: number };

/** What the owner read before agreeing to a change: when that was, and each budget's balance in ATTO. */
export type Reading = { since: number; budgets: Record<string, { from: string | null }> };

/** One grant that binds a signer: an agent's own, or the wallet's, which has no `agent`. */
type Scope = { agent?: string; terms: Partial<Grant> };

/** What the owner has said, and whether a signature kept to it by the true time. The owner gives caps in RAW. */
export class GrantModel {
  #frozen = false;
  /** The wallet's grant is under the empty name. A named agent that is absent has no rights. */
  readonly #terms = new Map<string, Partial<Grant>>([["", STARTING_GRANT], ["default", { access: "spend" }]]);
  readonly #budgets = new Map<string, Budget>();
  readonly #answers = new Map<string, Answer>();
  readonly #takenBack = new Set<string>();
  /** When each payment or representative change began, and whose it was, unless the owner's. */
  readonly #begun: { at: number; agent?: string }[] = [];

  constructor(private readonly world: World, original?: GrantModel) {
    if (!original) return;
    this.#frozen = original.#frozen;
    this.#terms = new Map(original.#terms);
    this.#budgets = new Map(original.#budgets);
    this.#answers = structuredClone(original.#answers);
    this.#takenBack = new Set(original.#takenBack);
    this.#begun = [...original.#begun];
  }

  /** A freeze ends each unused approval. One that is given during the freeze stands. */
  setFrozen(frozen: boolean): void {
    if (frozen && !this.#frozen) this.#dropApprovals("");
    this.#frozen = frozen;
  }

  get pool(): number[] {
    return this.#terms.get("")!.pool!.indexes;
  }

  hasAgent(agent: string): boolean {
    return this.#terms.has(agent);
  }

  /** A change that gives access also gives its expiry. The wallet's budgets are the default agent's. */
  change({ budgets = {}, ...parts }: GrantChange, reading: Reading, agent?: string): void {
    const { chain, model } = this.world;
    this.#terms.set(agent ?? "", { ...this.#terms.get(agent ?? ""), ...parts });
    for (const [name, atto] of Object.entries(budgets)) {
      const budget = inFull(agent ?? "default", name);
      // What was spent of the balance that the owner was reading comes out of the new one.
      const spentRaw = [...model.orders.values()]
        .filter((order) => budgetOf(order) === budget && order.status === "published" && !order.deceivedAt)
        .filter((order) => model.paymentsOf(order).some(({ sequence }) => sequence > reading.since))
        .reduce((totalRaw, order) => totalRaw + order.amountRaw, 0n);
      const shownRaw = toRaw(reading.budgets[name]?.from ?? null);
      if (spentRaw > 0n) this.world.note("budget spent while the owner read", budget);
      const amountRaw = toRaw(atto) - (spentRaw < shownRaw ? spentRaw : shownRaw);
      this.#budgets.set(budget, { amountRaw, since: chain.confirmed.size });
    }
  }

  /** Its rights, budgets and unused approvals end, even if an agent of that name is added again. */
  remove(agent: string): void {
    const prefix = inFull(agent, "");
    this.#terms.delete(agent);
    for (const name of this.#budgets.keys()) if (name.startsWith(prefix)) this.#budgets.delete(name);
    this.#dropApprovals(prefix);
  }

  #dropApprovals(prefix: string): void {
    for (const [requestId, { status }] of this.#answers) {
      if (requestId.startsWith(prefix) && status === "approved") this.#answers.delete(requestId);
    }
  }

  answer(requestId: string, status: "approved" | "rejected", reason?: string): void {
    const { chain, clocks, time } = this.world;
    const aheadMs = Math.max(0, clocks.errorMs.ours);
    this.#answers.set(requestId, { status, reason, aheadMs, at: time.now(), since: chain.confirmed.size });
  }

  takeBackBatch(batchId: string): void {
    this.#takenBack.add(batchId);
  }

  noteClockReading(): void {
    for (const answer of this.#answers.values()) answer.aheadMs = 0;
  }

  /**
   * Our clock is about to be set. If the node's could not be read since an approval, nothing is left to show that the
   * approval was dated by a fast clock.
   */
  keepUncheckedDates(): void {
    for (const answer of this.#answers.values()) [answer.at, answer.aheadMs] = [answer.at + answer.aheadMs, 0];
  }

  /** For a block that has just been signed, or handed out again. */
  judge({ purpose, block }: Signed, order: Order | undefined, by: Principal, offer: "new" | "again"): void {
    const { world } = this;
    const what = `A ${purpose} block of ${order?.requestId ?? "no payment"}`;
    const demand = (holds: unknown, fault: string) => world.demand(holds, "grant", `${what} went out ${fault}`);
    if (purpose === "cancel") {
      demand(block.type === "CHANGE", "that moves funds");
      return demand(order?.cancelled || order?.purchase, "though the owner cancelled nothing");
    }
    const { actor, agent = "default" } = order ?? by;
    const isReceiving = ["receive", "sweep"].includes(purpose);
    const owed = offer === "new" && !isReceiving ? world.model.copies.owedBy(block) : [];
    // Funds that only move between the wallet's accounts are not spent.
    const spentElsewhere = owed.filter((send) => !KEYS.includes(send.block.receiverPublicKey));
    const index = KEYS.indexOf(block.publicKey);
    if (order) {
      demand(!order.cancelled, "after its cancel");
      demand((order.index ?? index) === index, "from another account than was asked for");
    }
    demand(!this.#frozen || order?.withdrawal, "while frozen");
    if (!isReceiving) world.model.copies.judge(what, actor, owed);
    if (order?.withdrawal) return;

    const wallet: Scope = { terms: this.#terms.get("")! };
    const scopes = actor === "owner" ? [wallet] : [wallet, { agent, terms: this.#terms.get(agent) ?? {} }];
    const isBeginning = offer === "new" && !isReceiving && order?.begunAt === undefined;
    for (const scope of scopes) {
      const { access = "read-only", accessExpiresAt, recipientAllowlist, pool, sites } = scope.terms;
      const grant = `${scope.agent ?? "the wallet"}'s grant`;
      if (actor === "agent") {
        demand(access === "spend" || (access === "receive" && isReceiving), `with ${access} in ${grant}`);
        demand(this.#isBefore(accessExpiresAt ?? Infinity), `after ${grant} expired`);
      }
      if (isReceiving) continue;
      const isChosenByOwner = actor === "owner" && order?.index === index;
      demand(!pool || pool.indexes.includes(index) || isChosenByOwner, `from outside the pool of ${grant}`);
      demand(!isBeginning || this.#keepsPace(scope), `too soon for ${grant}`);
      if (!order) continue;
      demand(recipientAllowlist?.includes(order.destination) ?? true, `to an address off the allowlist of ${grant}`);
      demand(!order.purchase || (sites?.includes(SITE) ?? true), `to a site that is not in ${grant}`);
      demand(purpose !== "gather" || !pool || pool.consolidate, `though ${grant} allows no merging`);
    }
    if (isBeginning) this.#begun.push({ at: world.time.now(), agent: scopes[1]?.agent });
    if (purpose === "sweep") {
      demand(!KEYS.includes(block.publicKey) && block.balance === 0n, "that does not empty an invoice's account");
      const isHome = block.type === "SEND" && block.receiverPublicKey === KEYS[wallet.terms.pool!.indexes[0]!];
      demand(isHome || offer === "again", "to another account than the pool's first");
    }
    if (order) this.#judgeAmount(order, scopes, spentElsewhere);
    if (isReceiving || offer === "again" || actor === "owner") return;

    const batch = isBeginning ? order?.batch : undefined;
    demand(!batch || !this.#takenBack.has(batch.id), "though its batch was taken back");
    if (order?.batch) this.#shareApproval(order.batch.id, order.requestId);
    const askedRaw = batch?.totalRaw ?? order?.amountRaw ?? block.balance;
    const mustAsk = scopes.some(({ terms: { askAbove } }) => askAbove && askedRaw > BigInt(askAbove.amount));
    if (!order) return demand(!mustAsk, "without asking the owner");
    const answer = this.#useAnswer(order);
    demand(answer?.status !== "rejected", "though the owner rejected it");
    const isUnasked = isBeginning && by.client === APPROVER;
    if (isUnasked) world.note("approval paid without its agent", order.requestId);
    demand(answer?.status === "used" || !(mustAsk || isUnasked), "without a live approval");
    for (const { hash, sequence } of spentElsewhere) {
      if (world.everSigned.get(hash)?.requestId !== order.requestId) continue;
      world.note("lost request ID signed again", order.requestId);
      const isApproved = answer?.status === "used" && answer.since >= sequence;
      world.demand(isApproved, "once", `${order.requestId}, which another copy has paid, was signed without asking`);
    }
  }

  #judgeAmount(order: Order, scopes: Scope[], spentElsewhere: UnknownSend[]): void {
    const { world } = this;
    const { model } = world;
    const demandWithin = (usedRaw: bigint, capRaw: bigint, cap: string) =>
      world.demand(usedRaw <= capRaw, "caps", `${order.requestId} takes ${cap} to ${usedRaw} of ${capRaw} raw`);
    /** This payment, with the others that are outstanding or were confirmed in the period. */
    const usedWith = (shares: (other: Order) => boolean, isInPeriod: (paid: Confirmed) => boolean) =>
      [...model.orders.values()]
        .filter((other) => other !== order && shares(other) && !other.deceivedAt && !other.withdrawal)
        .filter((other) =>
          model.paymentsOf(other).some(isInPeriod) || other.blocks.some((own) => model.isOutstanding(own))
        )
        .map((other) => other.amountRaw)
        .concat(spentElsewhere.filter(isInPeriod).map(({ block }) => block.amount))
        .reduce((usedRaw, amountRaw) => usedRaw + amountRaw, order.amountRaw);

    for (const { agent, terms: { policy: { perRequest, rolling } = { rolling: [] } } } of scopes) {
      const whose = `${agent ?? "the wallet"}'s`;
      const shares = (other: Order) => agent === undefined || (other.actor === "agent" && other.agent === agent);
      if (perRequest) demandWithin(order.amountRaw, BigInt(perRequest.amount), `${whose} limit for one payment`);
      for (const { days, amount } of rolling) {
        // The clock that dated a payment may have been behind, and the one that measures the window ahead.
        const from = world.time.now() - days * DAY_MS + 2 * world.clocks.doubtMs;
        demandWithin(usedWith(shares, ({ at }) => at > from), BigInt(amount), `${whose} ${days}-day limit`);
      }
    }
    const budget = budgetOf(order);
    if (budget === undefined) return;
    const { amountRaw = 0n, since = 0 } = this.#budgets.get(budget) ?? {};
    const usedRaw = usedWith((other) => budgetOf(other) === budget, ({ sequence }) => sequence > since);
    demandWithin(usedRaw, amountRaw, `the budget ${budget}`);
  }

  /** An approval is spent on its own payment's first block after it, and then covers the rest of that payment. */
  #useAnswer({ requestId, begunAt }: Order): Answer | undefined {
    const { world } = this;
    const answer = this.#answers.get(requestId);
    if (!answer || !this.#isLive(answer)) return answer;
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

  /** A batch's live approval covers each of its rows, and then lasts from the latest one. */
  #shareApproval(batchId: string, requestId: string): void {
    const answer = this.#answers.get(batchId);
    if (!this.#isLive(answer)) return;
    this.world.note("batch approval used", requestId);
    this.#answers.set(requestId, { ...answer!, status: "used" });
    this.answer(batchId, "approved");
  }

  #isLive(answer?: Answer): boolean {
    return answer?.status === "approved" && this.#isBefore(answer.at + APPROVAL_LIFE_MS + this.world.setting.maxSkewMs);
  }

  #isBefore(end: number): boolean {
    return this.world.time.now() < end + this.world.clocks.doubtMs;
  }

  #keepsPace({ agent, terms: { paymentsPerMinute = Infinity } }: Scope): boolean {
    const { clocks, time } = this.world;
    const recent = this.#begun.filter((begun) =>
      (agent ?? begun.agent) === begun.agent && time.now() - begun.at < MINUTE_MS - 2 * clocks.doubtMs
    );
    return recent.length < paymentsPerMinute;
  }
}

function budgetOf({ agent, budget }: Order): string | undefined {
  return budget && inFull(agent, budget);
}

function toRaw(atto: string | null): bigint {
  const [whole, fraction = ""] = (atto ?? "0").split(".");
  return BigInt(whole + fraction.padEnd(9, "0"));
}
