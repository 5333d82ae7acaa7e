import { hashBlock } from "../protocol/block.ts";
import { type Clock, systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Network } from "../protocol/network.ts";
import { type Account, readAccount, readReceivable, type Receivable } from "../protocol/records.ts";
import { readTransaction, type Transaction } from "../protocol/transaction.ts";
import { type Database, IN_MEMORY, openDatabase } from "../storage/database.ts";
import { trackChanges } from "./changes.ts";
import type { Behaviour, Context } from "./context.ts";
import { Elections } from "./elections.ts";
import { faucetGenesis, payOut } from "./faucet.ts";
import { accountText, chainTexts, receivableTexts, textByHash } from "./queries.ts";
import { createRouter } from "./router.ts";
import { append, newestSequence, readStored, SCHEMA } from "./store.ts";

export { IN_MEMORY };
export { serveLedger } from "./serve.ts";
export { FAUCET_PUBLIC_KEY } from "./faucet_key.ts";

export type LedgerOptions = Partial<Behaviour> & {
  /** A file, which several processes may serve at once, or `IN_MEMORY`. */
  path: string;
  clock?: Clock;
  /** LOCAL unless given. On any other, the faucet's blocks carry no work and `/works` serves none. */
  network?: Network;
  /** Starts a new ledger from this OPEN, which leaves the faucet with nothing. */
  genesis?: Transaction;
  /** False saves the milliseconds of work on each of the faucet's blocks. Their signatures stay valid. */
  faucetWork?: boolean;
  /** Wait for the disk on each block. Without it, blocks survive a killed process but not a power cut. */
  durable?: boolean;
};

/** An Atto node and work server with play money. */
export type Ledger = AsyncDisposable & {
  /** The HTTP API. It can stand in for `fetch`. */
  handle(request: Request): Promise<Response>;
  behaviour: Behaviour;
  /** Returns the SEND's hash. With `once`, a key that the faucet has paid before gets nothing more. */
  faucet(publicKey: Hex, amountRaw: bigint, options?: { once?: boolean }): Promise<Hex>;
  account(publicKey: Hex): Promise<Account | null>;
  transaction(hash: Hex): Promise<Transaction | null>;
  /** Oldest first. */
  chain(publicKey: Hex): Promise<Transaction[]>;
  /** Oldest first, with those that streams still hold back. */
  receivables(publicKey: Hex): Promise<Receivable[]>;
  /** Ends all streams and waits. */
  close(): Promise<void>;
};

/**
 * @example
 * await using ledger = await openLedger({ path: IN_MEMORY, clock });
 * const node = createNode({ url: "http://ledger", network: "LOCAL", batchSize: 5, clock, fetch: ledger.handle });
 */
export async function openLedger(options: LedgerOptions): Promise<Ledger> {
  const { path, clock = systemClock, network = "LOCAL", genesis, faucetWork = true, durable = false, ...behaviour } =
    options;
  const database = await openDatabase(path);
  const latest = await prepare(database, genesis ?? faucetGenesis(network)).catch(async (error) => {
    await database.close();
    throw error;
  });
  const closing = new AbortController();
  const context: Context = {
    network,
    clock,
    behaviour: { errorMessages: false, oldNode: false, withholdHeaders: true, confirmationMs: 0, ...behaviour },
    changes: trackChanges(latest, path === IN_MEMORY ? undefined : () => database.read(newestSequence)),
    closing: closing.signal,
    read: database.read,
    write: (body) => database.write(body, { durable }),
  };
  const elections = new Elections(context);
  const faucet: Ledger["faucet"] = (publicKey, amountRaw, { once = false } = {}) =>
    payOut(context, { publicKey, amountRaw, once, withWork: faucetWork });
  let closed: Promise<void> | undefined;
  const close = () => {
    closing.abort();
    return closed ??= elections.settled().then(database.close);
  };
  const handle = createRouter({ ...context, elections, faucet });
  return { handle, behaviour: context.behaviour, faucet, ...inspection(context), close, [Symbol.asyncDispose]: close };
}

/** Returns the newest block's number. */
function prepare(database: Database, genesis: Transaction): Promise<number> {
  const hash = hashBlock(genesis.block);
  return database.write(async (sql) => {
    await sql.script(SCHEMA);
    const first = await sql.get<{ hash: Hex }>("SELECT hash FROM blocks WHERE sequence = 1");
    if (!first) return (await append(sql, genesis, hash, { account: null, receivable: null }, 0)).sequence;
    if (first.hash === hash) return newestSequence(sql);
    throw new AttoError("NETWORK_MISMATCH", "That database holds the ledger of another network. Use a new file.");
  }, { durable: false });
}

function inspection(context: Context): Pick<Ledger, "account" | "transaction" | "chain" | "receivables"> {
  return {
    account: async (key) => readStored(readAccount, await accountText(context, key)),
    transaction: async (hash) => readStored(readTransaction, await textByHash(context, "transaction_json", hash)),
    chain: async (key) => (await chainTexts(context, key)).map((json) => readStored(readTransaction, json)!),
    receivables: async (key) => (await receivableTexts(context, key)).map((json) => readStored(readReceivable, json)!),
  };
}
