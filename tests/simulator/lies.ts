import { type Block, hashBlock, workOrderOf } from "../../lib/protocol/block.ts";
import { DAY_MS } from "../../lib/core/clock.ts";
import { parseExactJson, stringifyExactJson } from "../../lib/protocol/exact_json.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import { headOf, type OpenPosition } from "../../lib/protocol/next_block.ts";
import { type Account, readAccount } from "../../lib/protocol/records.ts";
import { type Transaction, transactionJson } from "../../lib/protocol/transaction.ts";
import { KEYS, STRANGER_KEYS, workFor } from "./cast.ts";
import type { Exchange, Fault } from "./faults.ts";
import { idleBlock, signElsewhere } from "./other_wallet.ts";
import type { World } from "./world.ts";

/** What the node remembers, so that its lies hang together. */
export class Stories {
  /** Blocks that it serves by hash although they are not confirmed. */
  readonly blocks = new Map<Hex, Transaction>();
  /** Every block that the wallet has offered. */
  readonly offered: Transaction[] = [];
  /** For a while, these stand in for an account's real blocks at their heights. */
  branch?: { untilMs: number; shown: Transaction[] };

  constructor(private readonly world: World) {}

  async answer(exchange: Exchange): Promise<Response> {
    const { world, branch } = this;
    const invented = this.blocks.get(exchange.path.split("/")[2] ?? "");
    if (world.stormy && invented) return new Response(transactionJson(invented));
    if (!world.stormy || !branch || world.time.elapsedMs > branch.untilMs) return await exchange.deliver();
    const { publicKey, height } = branch.shown.at(-1)!.block;
    if (exchange.kind === "accounts") {
      return await retell(exchange, (account) => account.publicKey === publicKey ? { ...account, height } : account);
    }
    if (exchange.kind !== "range") return await exchange.deliver();
    return new Response(branch.shown.map((shown) => `${transactionJson(shown)}\n`).join(""));
  }

  withHead(account: Account, transaction: Transaction): Account {
    const { hash, height, balance, timestamp } = headOf(transaction.block);
    this.blocks.set(hash, transaction);
    return { ...account, height, balance, lastTransactionHash: hash, lastTransactionTimestamp: timestamp };
  }
}

async function retell({ deliver, world }: Exchange, change: (account: Account) => Account | null): Promise<Response> {
  world.model.copies.noteWithheld();
  const accounts = (parseExactJson(await (await deliver()).text()) as unknown[]).map(readAccount);
  return new Response(stringifyExactJson(accounts.flatMap((account) => change(account) ?? [])));
}

const aboutAccounts = (change: (account: Account, exchange: Exchange) => Account | null): Fault => ({
  on: ["accounts"],
  strike: (exchange) => retell(exchange, (account) => change(account, exchange)),
});

const openPosition = ({ chain }: World, publicKey: Hex) => chain.positionOf(publicKey) as OpenPosition;

function forged(block: Block): Transaction {
  return { block, signature: "5A".repeat(63) + "05", work: workFor(workOrderOf(block)) };
}

/** Lies that signatures expose, or that only withhold the truth. Every rule must survive them. */
export const LIES: Record<string, Fault> = {
  "wrong account": aboutAccounts((account) => ({ ...account, publicKey: STRANGER_KEYS[0]! })),
  "account called unopened": aboutAccounts(() => null),
  "inflated balance": aboutAccounts((account) => ({ ...account, balance: account.balance + 10n ** 12n })),
  "old account state": aboutAccounts(({ publicKey }, { world }) =>
    readAccount(parseExactJson(world.random.pick(world.chain.blocksOf(publicKey).slice(-4)).accountJson))
  ),
  "forged head": aboutAccounts((account, { world, stories }) =>
    stories.withHead(account, forged(idleBlock(world, openPosition(world, account.publicKey))))
  ),
  "another account's head": aboutAccounts((account, { world, stories }) => {
    const other = world.chain.blocksOf(world.random.pick(KEYS.filter((key) => key !== account.publicKey))).at(-1);
    return other ? stories.withHead(account, other) : account;
  }),
  "unrelated block": {
    on: ["publish", "block", "range"],
    strike: ({ world }) => new Response(`${transactionJson(world.random.pick([...world.chain.confirmed.values()]))}\n`),
  },
  "block denied": { on: ["block"], strike: () => new Response(null, { status: 404 }) },
  "false time": {
    on: ["time"],
    async strike({ deliver, world }) {
      // With our own clock wrong as well, nothing could tell the time.
      if (world.setting.wrongClock === "ours") return await deliver();
      world.clocks.nodeHasErred = true;
      const reply = await (await deliver()).json();
      const errorMs = world.random.pick([-3 * DAY_MS, -3 * DAY_MS, -30 * DAY_MS, 50_000, 2 * DAY_MS]);
      return Response.json({ ...reply, differenceMillis: reply.differenceMillis + errorMs });
    },
  },
  "false receivable": {
    on: ["receivables"],
    strike({ world }) {
      const pending = KEYS.flatMap((key) => world.chain.receivables(key));
      return new Response(
        pending.map((item) => `${stringifyExactJson({ ...item, amount: item.amount + 1n })}\n`).join(""),
      );
    },
  },
};

/** The node calls a block confirmed that the wallet's key really signed. Only its word says whether that is so. */
export const PERJURIES: Record<string, Fault> = {
  "confirmation of a dropped block": { on: ["publish"], strike: ({ body }) => new Response(body) },
  "unconfirmed block as head": aboutAccounts((account, { world, stories }) => {
    const own = stories.offered.filter(({ block }) => block.publicKey === account.publicKey).slice(-3);
    return own.length > 0 ? stories.withHead(account, world.random.pick(own)) : account;
  }),
  "rival that never won": {
    on: ["publish"],
    strike: (exchange) =>
      withLostRival(exchange, (rival) => {
        exchange.stories.offered.push(rival);
      }),
  },
  "losing branch under the real head": { on: ["publish"], strike: (it) => withLostRival(it, graft.bind(null, it)) },
};

/** The other wallet signs a rival to the offered block and loses. The node then hides which of them won. */
async function withLostRival(exchange: Exchange, use: (rival: Transaction) => void | Promise<void>) {
  const { world, deliver, stories } = exchange;
  const { block } = stories.offered.at(-1)!;
  const before = world.chain.positionOf(block.publicKey);
  await deliver();
  const hasWon = before.head?.height === block.height - 1n && world.chain.confirmed.has(hashBlock(block));
  if (hasWon && KEYS.includes(block.publicKey)) {
    await use(signElsewhere(world, idleBlock(world, before as OpenPosition)));
  }
  return new Response(null, { status: 500 });
}

/** Shows the rival with a head that descends from the winner: next to each other, or with a gap that hides the join. */
async function graft({ world, stories }: Exchange, rival: Transaction): Promise<void> {
  const { publicKey } = rival.block;
  const added: Transaction[] = [];
  for (let count = world.random.pick([1, 3]); count > 0; count--) {
    added.push(signElsewhere(world, idleBlock(world, openPosition(world, publicKey))));
    await world.chain.submit(added.at(-1)!);
  }
  const onRival = () => signElsewhere(world, idleBlock(world, { ...rival.block, head: headOf(rival.block) }));
  stories.branch = { untilMs: world.time.elapsedMs + 5000, shown: [rival, added.length > 1 ? onRival() : added[0]!] };
}
