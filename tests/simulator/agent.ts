import { toAddress } from "../../lib/protocol/address.ts";
import type { Actor, Principal } from "../../lib/vault/context.ts";
import { takeBack } from "./approvals.ts";
import { playBatch, sendBatch } from "./batches.ts";
import { BUDGETS, INDEXES, inFull, KEYS, ownId, STRANGERS } from "./cast.ts";
import { lookAround } from "./identities.ts";
import { bill } from "./invoices.ts";
import type { Order, Terms } from "./model.ts";
import { type Machine, Process } from "./process.ts";
import { buy } from "./purchases.ts";
import { Seller } from "./sellers.ts";
import type { World } from "./world.ts";

/** Not a whole ATTO, so that sums carry. */
export const STEP_RAW = 700_000_001n;

export function newOrder(world: World, actor: Actor, terms: Partial<Terms> = {}): Order {
  const { asked, random, model } = world;
  const invent = () => ({
    destination: random.chance(0.1) ? toAddress(random.pick(KEYS)) : random.pick(STRANGERS),
    amountRaw: STEP_RAW * BigInt(random.pick(world.setting.gathers ? [1, 13, 19, 21, 32] : [1, 1, 2, 2, 3, 5, 8, 20])),
  });
  const { agent = "default" } = terms;
  const requestId = inFull(agent, `r${asked.filter((earlier) => earlier.agent === agent).length}`);
  const buys = actor === "agent" && !terms.batch && world.setting.buys && world.strikes(0.7);
  const purchase = buys && { purchase: true as const, index: undefined };
  asked.push({ requestId, actor, agent, ...(model.upcoming ?? invent()), ...terms, ...purchase });
  if (asked.at(-1)!.purchase) world.sellers.set(requestId, new Seller(world, asked.at(-1)!));
  model.upcoming = invent();
  return model.orderFor(asked.at(-1)!);
}

/** Sends or buys, and holds the answer against the ledger. */
export async function send(world: World, process: Process, order: Order, more: object = {}, signal?: AbortSignal) {
  if (order.purchase) return await buy(world, process, order, signal);
  if (order.batch) return await sendBatch(world, process, order.batch.id, signal);
  const { model } = world;
  const { requestId, destination, amountRaw, index, budget } = order;
  // Each call words its reason differently.
  const reason = `by ${order.agent} at ${world.time.elapsedMs}`;
  const input = {
    requestId: ownId(order),
    destination,
    amount: `${amountRaw}`,
    unit: "RAW",
    index,
    budget,
    reason,
    ...more,
  };
  const hadBlock = order.blocks.length > 0;
  const { result, error } = await process.call<{ hash: string }>("send", JSON.parse(JSON.stringify(input)), signal);
  const paid = model.paymentsOf(order);
  // Two live copies can sign the very same block for different requests, and it is then each one's own.
  const isAnothers = result
    ? !order.blocks.some(({ hash }) => hash === result.hash) &&
      ![undefined, requestId].includes(world.everSigned.get(result.hash)?.requestId)
    : error?.code === "REQUEST_CONFLICT";
  world.demand(!isAnothers, "apart", `${requestId} was taken for another's payment`);
  if (result) {
    const isTrue = paid.some(({ hash }) => hash === result.hash);
    model.demandUnlessDeceived(isTrue, order, "calls", `${requestId} was reported paid by a block not on the ledger`);
  } else if (error?.code === "REQUEST_FAILED") {
    const isTrue = model.isDead(order);
    model.demandUnlessDeceived(isTrue, order, "proof", `${requestId} was reported failed, but is or may be paid`);
  } else if (error?.message.includes("Nothing was signed")) {
    world.demand(!hadBlock, "calls", `${requestId} was reported unsigned, but has a block`);
  }
  return { result, error };
}

export function principalOf(agent: string, client: string): Principal {
  return { actor: "agent", client, ...(agent !== "default" && { agent }) };
}

/** An MCP client with a server of its own, which it starts again whenever it dies. */
export class Agent {
  #process?: Process;
  #starts = 0;
  readonly #world: World;
  readonly #budget?: string;
  readonly #staysOn: boolean;

  /** An `unpinned` one is never held to a budget, so it can retry any payment. */
  constructor(
    private readonly machine: Machine,
    private readonly name: string,
    unpinned: boolean,
    readonly identity = "default",
  ) {
    const { random } = this.#world = machine.world;
    this.#budget = !unpinned && random.chance(0.25) ? random.pick(BUDGETS) : undefined;
    this.#staysOn = random.chance(0.25);
  }

  get process(): Process {
    if (this.#process?.alive) return this.#process;
    const principal = { ...principalOf(this.identity, this.name), budget: this.#budget };
    this.#process = new Process(this.machine, `${this.name}${++this.#starts}`, principal);
    if (this.#staysOn) this.#process.wallet.receiver.start();
    return this.#process;
  }

  stop(): void {
    this.#process?.kill();
  }

  async act(): Promise<unknown> {
    const { random, chain } = this.#world;
    const index = random.pick(INDEXES);
    if (this.#world.setting.invoices && random.chance(0.3)) return await bill(this.#world, this.process);
    if (this.#world.isCopy && random.chance(0.3)) return await this.retry();
    if (this.#world.setting.named && random.chance(0.15)) {
      return await lookAround(this.#world, this.process, this.identity);
    }
    if (this.#world.setting.asks && random.chance(0.15)) {
      return await takeBack(this.#world, this.process, this.identity);
    }
    if (this.#world.setting.batches && random.chance(0.4)) return await this.payBatch();
    const roll = random.next();
    if (roll < 0.5) return await this.#pay();
    if (roll < 0.7) return await this.retry();
    if (roll < 0.75) return await this.#reuseId();
    if (roll < 0.86) {
      const hash = await chain.faucet(KEYS[index]!, STEP_RAW * BigInt(random.between(1, 9)));
      return await this.process.call(
        ...random.pick<[string, object]>([["receive", { index, hash }], ["receive_all", { index }]]),
      );
    }
    if (roll < 0.93) {
      return await this.process.call("representative_change", { index, representative: random.pick(STRANGERS) });
    }
    return await this.process.call(random.pick(["limits_get", "pool_get"]));
  }

  async #pay(): Promise<void> {
    const world = this.#world;
    const { random } = world;
    const order = newOrder(world, "agent", {
      agent: this.identity,
      index: random.chance(0.25) ? random.pick(INDEXES) : undefined,
      budget: this.#budget ?? (random.chance(0.15) ? random.pick(BUDGETS) : undefined),
    });
    const client = new AbortController();
    if (random.chance(0.1)) world.time.after(random.between(0, 1000), () => client.abort());
    const { result } = await send(world, this.process, order, { waitMs: random.pick([0, 3000]) }, client.signal);
    if (result || random.chance(0.5)) return;
    await world.time.sleep(random.pick([0, 500, 3000]));
    await send(world, this.process, order);
  }

  payBatch(budget = this.#budget): Promise<void> {
    return playBatch(this.#world, this.process, { agent: this.identity, budget });
  }

  /** Any agent's payment, finished or not, perhaps still in its first call, and perhaps made through another copy. */
  #earlier(): Order | undefined {
    const { asked, model, random } = this.#world;
    const earlier = asked.filter(({ actor, agent, budget }) =>
      actor === "agent" && agent === this.identity && (this.#budget ?? budget) === budget
    );
    return earlier.length > 0 ? model.orderFor(random.pick(earlier.slice(-4))) : undefined;
  }

  async retry(more: object = {}): Promise<void> {
    const order = this.#earlier();
    await (order ? send(this.#world, this.process, order, more) : this.#pay());
  }

  async #reuseId(): Promise<void> {
    const world = this.#world;
    const order = this.#earlier();
    if (!order?.status) return;
    const elsewhere = STRANGERS.find((address) => address !== order.destination);
    const change = world.random.pick([{ amount: `${order.amountRaw + 1n}` }, { destination: elsewhere }]);
    const input = {
      requestId: ownId(order),
      destination: order.destination,
      amount: `${order.amountRaw}`,
      unit: "RAW",
    };
    // Not even the same terms may turn a purchase into a send.
    const { result } = await this.process.call("send", { ...input, ...(!order.purchase && change) });
    world.demand(!result, "once", `${order.requestId} was accepted for another payment`);
  }
}
