import { trackChanges } from "../../lib/playground/changes.ts";
import type { Behaviour, Context } from "../../lib/playground/context.ts";
import { Elections } from "../../lib/playground/elections.ts";
import { faucetGenesis, payOut } from "../../lib/playground/faucet.ts";
import { createRouter } from "../../lib/playground/router.ts";
import { append, readStored, SCHEMA } from "../../lib/playground/store.ts";
import { type Block, hashBlock } from "../../lib/protocol/block.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import { headOf, type Position } from "../../lib/protocol/next_block.ts";
import { readReceivable, type Receivable } from "../../lib/protocol/records.ts";
import { readTransaction, type Transaction } from "../../lib/protocol/transaction.ts";
import { MemoryDatabase } from "./memory_database.ts";
import type { Timeline } from "./timeline.ts";

export type Confirmed = Transaction & { hash: Hex; sequence: number; at: number; accountJson: string };
type Row = { hash: Hex; sequence: number; transaction_json: string; account_json: string };

const database = new MemoryDatabase(SCHEMA);

/** The playground's ledger, and the truth about it: which block holds each height, and since when. */
export class Chain {
  readonly confirmed = new Map<Hex, Confirmed>();
  readonly handle: (request: Request) => Promise<Response>;
  readonly #accounts = new Map<Hex, Confirmed[]>();
  readonly #context: Context;
  readonly #elections: Elections;

  constructor(clock: Timeline, readonly behaviour: Behaviour) {
    database.fill();
    const { read, write } = database.connect({ after: () => this.#noteNewBlocks() });
    const closing = new AbortController().signal;
    this.#context = { network: "LOCAL", clock, behaviour, changes: trackChanges(1), closing, read, write };
    this.#elections = new Elections(this.#context);
    this.handle = createRouter({ ...this.#context, elections: this.#elections, faucet: this.faucet });
  }

  async open(): Promise<void> {
    const genesis = faucetGenesis("LOCAL");
    const standing = { account: null, receivable: null };
    await this.#context.write((sql) => append(sql, genesis, hashBlock(genesis.block), standing, 0));
  }

  readonly faucet = (publicKey: Hex, amountRaw: bigint): Promise<Hex> =>
    payOut(this.#context, { publicKey, amountRaw, once: false, withWork: false });

  async submit(transaction: Transaction): Promise<void> {
    await this.#elections.submit(transaction, hashBlock(transaction.block), true);
  }

  blocksOf(publicKey: Hex): Confirmed[] {
    return this.#accounts.get(publicKey) ?? [];
  }

  /** The confirmed block at this one's height. */
  holderOf({ publicKey, height }: Block): Confirmed | undefined {
    return this.blocksOf(publicKey)[Number(height) - 1];
  }

  positionOf(publicKey: Hex): Position {
    const last = this.blocksOf(publicKey).at(-1);
    return { network: "LOCAL", publicKey, head: last ? headOf(last.block, last.hash) : null };
  }

  balanceOf(publicKey: Hex): bigint {
    return this.positionOf(publicKey).head?.balance ?? 0n;
  }

  receivables(publicKey: Hex): Receivable[] {
    return database.rows<{ json: string }>(
      "SELECT receivable_json AS json FROM blocks WHERE unclaimed_by = ?",
      publicKey,
    )
      .map(({ json }) => readStored(readReceivable, json)!);
  }

  #noteNewBlocks(): void {
    for (const row of database.rows<Row>("SELECT * FROM blocks WHERE sequence > ?", this.confirmed.size)) {
      const { hash, sequence, account_json: accountJson } = row;
      const transaction = readStored(readTransaction, row.transaction_json)!;
      const confirmed = { ...transaction, hash, sequence, accountJson, at: this.#context.clock.now() };
      this.confirmed.set(hash, confirmed);
      this.#accounts.set(confirmed.block.publicKey, [...this.blocksOf(confirmed.block.publicKey), confirmed]);
    }
  }
}
