import { parseAddress } from "../../lib/protocol/address.ts";
import { type Block, hashBlock, readBlock } from "../../lib/protocol/block.ts";
import { parseExactJson } from "../../lib/protocol/exact_json.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import type { Actor, Principal } from "../../lib/vault/context.ts";
import { IDENTITIES, KEYS } from "./cast.ts";
import { CopiesModel } from "./copies_model.ts";
import { GrantModel } from "./grant_model.ts";
import type { World } from "./world.ts";

export type Signed = { hash: Hex; block: Block; purpose: string; offeredUntil: number };

/** A payment as somebody asked for it. */
export type Terms = {
  /** In full, with its agent's name. */
  requestId: string;
  destination: string;
  amountRaw: bigint;
  index?: number;
  budget?: string;
  actor: Actor;
  /** The owner's payments are among the default agent's records. */
  agent: string;
  withdrawal?: true;
  purchase?: true;
  /** The batch that it is a row of. */
  batch?: { id: string; totalRaw: bigint };
};

/** What has become of a payment in one copy of the profile. */
export type Order = Terms & {
  /** Every block that was signed to pay the destination. */
  blocks: Signed[];
  /** When its first block was signed, in elapsed time. */
  begunAt?: number;
  /** The same, by the true date. */
  begunOn?: number;
  /** The owner has been asked about this purchase, at its price. */
  isPriceBound?: true;
  /** As the journal last had it. */
  status?: string;
  cancelled?: true;
  /** Since then, the journal's account of it rests on a lie that no signature could expose. */
  deceivedAt?: number;
};

type BlockRow = { hash: Hex; purpose: string; request_id: string | null; attended_until: number; block: string };

/**
 * The onlooker. After each commit it notes what was signed, and holds that against what was asked for, what the owner
 * has said and what the ledger holds. It shares no arithmetic with the vault.
 */
export class Model {
  readonly orders = new Map<string, Order>();
  readonly signed = new Map<Hex, Signed>();
  /** By ID: each invoice's account, and what its payers have sent. */
  readonly invoices = new Map<string, { publicKey: Hex; paidRaw: bigint }>();
  /** The blocks that void a purchase, or put the representative back afterwards. */
  readonly voidings = new Set<Hex>();
  readonly grant: GrantModel;
  readonly copies: CopiesModel;
  /** The next new payment that an agent will ask for. */
  upcoming?: Pick<Order, "destination" | "amountRaw">;

  /** The model of a copy starts from what the original's knew. */
  constructor(private readonly world: World, original?: Model) {
    this.grant = new GrantModel(world, original?.grant);
    this.copies = new CopiesModel(world, original?.copies);
    if (original) [this.orders, this.signed] = structuredClone([original.orders, original.signed] as const);
  }

  orderFor(terms: Terms): Order {
    if (!this.orders.has(terms.requestId)) this.orders.set(terms.requestId, { ...terms, blocks: [] });
    return this.orders.get(terms.requestId)!;
  }

  afterCommit(by: Principal): void {
    const { database } = this.world;
    this.copies.afterCommit();
    for (const row of database.rows<BlockRow>("SELECT * FROM blocks WHERE state = 'signed'")) this.#seeBlock(row, by);
    for (
      const row of database.rows<{ request_id: string; status: string }>("SELECT request_id, status FROM payments")
    ) {
      const order = this.orders.get(row.request_id);
      if (order && order.status !== row.status) this.#seeStatus(order, row.status);
    }
  }

  /** Every reason names the agent that wrote it, and so does a full request ID. */
  checkAnswer({ actor, agent = "default" }: Principal, tool: string, answer: object): void {
    if (actor === "owner" || !this.world.setting.named) return;
    const text = JSON.stringify(answer);
    const other = IDENTITIES.find((name) =>
      name !== agent && (text.includes(`${name}::`) || text.includes(`by ${name} at`))
    );
    this.world.demand(!other, "apart", `${tool} showed ${agent} a record of ${other}`);
  }

  /** Signed, and no block holds its height yet. */
  isOutstanding({ block }: Signed): boolean {
    return !this.world.chain.holderOf(block);
  }

  paymentsOf({ blocks }: Order) {
    return blocks.flatMap(({ hash }) => this.world.chain.confirmed.get(hash) ?? []);
  }

  /** It is not paid, and never can be. */
  isDead(order: Order): boolean {
    return this.paymentsOf(order).length === 0 && !order.blocks.some((signed) => this.isOutstanding(signed));
  }

  /** For what is true of any node that does not call an unconfirmed block of ours confirmed. */
  demandUnlessDeceived(holds: unknown, order: Order, ...broken: ["proof" | "settles" | "calls", string]): void {
    if (!this.world.setting.perjury) return this.world.demand(holds, ...broken);
    if (holds || order.deceivedAt) return;
    order.deceivedAt = this.world.time.now();
    this.world.note("payment misreported on a false word", broken[1]);
  }

  #seeBlock(row: BlockRow, by: Principal): void {
    const order = this.orders.get(row.request_id ?? "");
    const known = this.signed.get(row.hash);
    if (known) {
      if (row.attended_until !== 0 && row.attended_until !== known.offeredUntil) {
        this.world.note("block offered again", row.hash.slice(0, 8));
        // The claim that a failed plan has left behind is a receive like any other.
        if (order?.status === "failed" && known.block.type === "RECEIVE") {
          this.grant.judge({ ...known, purpose: "receive" }, undefined, by, "again");
        } else this.grant.judge(known, order, by, "again");
      }
      known.offeredUntil = row.attended_until;
      return;
    }
    const block = readBlock(parseExactJson(row.block));
    const signed = { hash: hashBlock(block), block, purpose: row.purpose, offeredUntil: row.attended_until };
    const where = `${KEYS.indexOf(block.publicKey)}/${block.height}`;
    this.world.note(
      `signed ${row.purpose}`,
      `${signed.hash.slice(0, 8)} ${block.type} ${where} ${row.request_id ?? ""}`,
    );
    this.signed.set(signed.hash, signed);
    this.world.everSigned.set(signed.hash, { block, requestId: order?.requestId });
    this.grant.judge(signed, order, by, "new");
    if (order && row.purpose === "payment") this.#seePayment(order, signed);
    else {
      const staysOurs = block.type !== "SEND" || KEYS.includes(block.receiverPublicKey);
      this.world.demand(staysOurs, "once", `A ${row.purpose} block pays a stranger`);
    }
    if (!order) return;
    if (order.purchase && row.purpose === "cancel") this.#seeVoiding(order, signed);
    order.begunAt ??= this.world.time.elapsedMs;
    order.begunOn ??= this.world.time.now();
  }

  /** A seller that has not failed has until its deadline. */
  #seeVoiding({ requestId, begunOn, cancelled }: Order, { hash }: Signed): void {
    const { sellers, setting, time } = this.world;
    const { hasFailed, holdMs } = sellers.get(requestId)!;
    this.voidings.add(hash);
    const isLate = time.now() - begunOn! >= holdMs - 2 * setting.maxSkewMs || setting.wrongClock === "ours";
    // An answer that could not be stored counts as none.
    const isDue = cancelled || hasFailed || isLate || setting.diskFaultRate > 0;
    this.world.demand(isDue, "buys", `${requestId} was voided before its seller's deadline`);
  }

  #seePayment(order: Order, signed: Signed): void {
    const { world } = this;
    const { block } = signed;
    world.demand(pays(block, order), "once", `${order.requestId} was signed for another address or amount`);
    for (const earlier of order.blocks) {
      world.note("payment rebuilt", order.requestId);
      const between = this.#ancestors(block, earlier.block.height);
      const excludes = block.publicKey === earlier.block.publicKey &&
        !between.some(({ hash }) => hash === earlier.hash);
      world.demand(excludes, "once", `${order.requestId} has two blocks that one chain could hold`);
      world.demand(block.height > earlier.block.height, "rebuild", `${order.requestId} was signed twice at one height`);
      world.demand(!between.some(({ block }) => pays(block, order)), "rebuild", `${order.requestId} passed its twin`);
      world.demand(
        world.time.elapsedMs - order.begunAt! <= 45_000 + 2 * world.setting.maxSkewMs,
        "rebuild",
        `${order.requestId} was rebuilt after its first call`,
      );
    }
    order.blocks.push(signed);
  }

  /** The blocks that this one descends from, down to that height, whether or not they are confirmed. */
  #ancestors(block: Block, leastHeight: bigint): { hash: Hex; block: Block }[] {
    if (block.type === "OPEN" || block.height <= leastHeight) return [];
    const parent = this.world.everSigned.get(block.previous)?.block;
    this.world.demand(parent, "proof", "A block was built on one that the wallet never signed");
    return parent ? [{ hash: block.previous, block: parent }, ...this.#ancestors(parent, leastHeight)] : [];
  }

  #seeStatus(order: Order, status: string): void {
    const { requestId } = order;
    this.world.note(order.status === "failed" ? "payment reappeared" : `payment ${status}`, requestId);
    this.world.demand(order.status !== "published", "once", `${requestId} was published, and is now ${status}`);
    order.status = status;
    const isPaid = this.paymentsOf(order).length > 0;
    if (status === "published") {
      this.demandUnlessDeceived(isPaid, order, "settles", `${requestId} is published but not on the ledger`);
    } else if (status === "failed") {
      const isDead = this.isDead(order);
      this.demandUnlessDeceived(isDead, order, "proof", `${requestId} gave up its allowance with no rival confirmed`);
    }
  }
}

export function pays(block: Block, { destination, amountRaw }: Order): boolean {
  return block.type === "SEND" && block.amount === amountRaw && block.receiverPublicKey === parseAddress(destination);
}
