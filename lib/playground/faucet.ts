import { MAX_RAW } from "../protocol/amount.ts";
import { type Block, hashBlock, workOrderOf } from "../protocol/block.ts";
import { AttoError } from "../core/errors.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Network } from "../protocol/network.ts";
import { claimBlock, sendBlock } from "../protocol/next_block.ts";
import { readAccount } from "../protocol/records.ts";
import { signBlock, type Transaction } from "../protocol/transaction.ts";
import type { Sql } from "../storage/database.ts";
import { findWork } from "../work/kernel.ts";
import type { Context } from "./context.ts";
import { FAUCET_PRIVATE_KEY, FAUCET_PUBLIC_KEY } from "./faucet_key.ts";
import { append, newest, readStored } from "./store.ts";

const GENESIS_TIMESTAMP = Date.UTC(2024, 0, 1);
const NO_WORK = "0".repeat(16);
const geneses = new Map<Network, Transaction>();

/** Only LOCAL's work can be found in passing. */
function sign(block: Block, withWork: boolean): Transaction {
  return signBlock(
    block,
    FAUCET_PRIVATE_KEY,
    withWork && block.network === "LOCAL" ? findWork(workOrderOf(block)) : NO_WORK,
  );
}

/** The OPEN that gives the faucet the whole supply. */
export function faucetGenesis(network: Network): Transaction {
  if (!geneses.has(network)) {
    const supply = { hash: "0".repeat(64), amount: MAX_RAW, timestamp: 0 };
    const at = { network, publicKey: FAUCET_PUBLIC_KEY, head: null };
    geneses.set(network, sign(claimBlock(at, supply, FAUCET_PUBLIC_KEY, GENESIS_TIMESTAMP), true));
  }
  return geneses.get(network)!;
}

export type Payout = { publicKey: Hex; amountRaw: bigint; once: boolean; withWork: boolean };

/** Returns the hash of the SEND: with `once`, that of an earlier payout to the key if there was one. */
export async function payOut(context: Context, payout: Payout): Promise<Hex> {
  const { hash, sequence } = await context.write(async (sql) =>
    (payout.once && await earlierPayout(sql, payout.publicKey)) || await appendPayout(sql, context, payout)
  );
  context.changes.announce(sequence);
  return hash;
}

type Paid = { hash: Hex; sequence: number };

function earlierPayout(sql: Sql, publicKey: Hex): Promise<Paid | undefined> {
  return sql.get(
    `SELECT hash, sequence FROM blocks WHERE public_key = ? AND receivable_json ->> 'receiverPublicKey' = ?
     ORDER BY height LIMIT 1`,
    FAUCET_PUBLIC_KEY,
    publicKey,
  );
}

async function appendPayout(sql: Sql, { network, clock }: Context, payout: Payout): Promise<Paid> {
  const { publicKey, amountRaw, withWork } = payout;
  const row = await sql.get<{ json: string | null }>(
    `SELECT ${newest("account_json", "?")} AS json`,
    FAUCET_PUBLIC_KEY,
  );
  const account = readStored(readAccount, row?.json);
  if (publicKey === FAUCET_PUBLIC_KEY) throw new AttoError("SELF_SEND", "The faucet cannot pay itself.");
  if (!account || amountRaw <= 0n || amountRaw > account.balance) {
    throw new AttoError("INVALID_AMOUNT", `The faucet pays from 1 raw up to the ${account?.balance ?? 0} that it has.`);
  }
  const { height, balance, lastTransactionHash, lastTransactionTimestamp } = account;
  const head = { hash: lastTransactionHash, height, balance, timestamp: lastTransactionTimestamp };
  const block = sendBlock({ network, publicKey: FAUCET_PUBLIC_KEY, head }, publicKey, amountRaw, clock.now());
  const hash = hashBlock(block);
  const { sequence } = await append(sql, sign(block, withWork), hash, { account, receivable: null }, clock.now());
  return { hash, sequence };
}
