import { inBatches } from "../../network/batches.ts";
import { toAmount } from "../../protocol/amount.ts";
import { AttoError } from "../../core/errors.ts";
import type { Network } from "../../protocol/network.ts";
import type { Entry } from "../../tools/generated/shapes.ts";
import {
  blockNotes,
  currentProfile,
  type DerivedAccount,
  listLabels,
  ownAccounts,
  saleNotes,
} from "../../vault/owner_api.ts";
import type { Context } from "../context.ts";
import type { Spool, Spooled } from "./spool.ts";
import { type Period, Tally } from "./tally.ts";

// The most that the tools take. Calls of this size, one at a time, stay far below the limit on calls a second.
const ADDRESSES_AT_ONCE = 100;
const PAGE = { order: "newest", limit: 1000, timeoutMs: 30_000 };

/** A statement, but for its movements, which are in the spool. */
export type Gathered = {
  network: Network;
  period: Period;
  labels: Map<string, string>;
  tallies: Tally[];
  movements: number;
  /** The part of the money in and out that came from or went to the wallet's own accounts. */
  ownInRaw: bigint;
  ownOutRaw: bigint;
};

type Listed = { addressLabels?: Record<string, { global: { label: string }[] }> };
type Job = { context: Context; spool: Spool; own: Map<string, DerivedAccount>; gathered: Gathered; onPage(): void };

/** Reads every account from its head back to the start of the period. It throws unless all of them add up. */
export async function gather(context: Context, period: Period, spool: Spool, onProgress: (movements: number) => void) {
  const ctx = await context.reader();
  const accounts = await ownAccounts(ctx);
  const labels = new Map((await listLabels(ctx)).map(({ address, label }) => [address, label]));
  const { network } = (await currentProfile(ctx.vault)).settings;
  if (accounts.length === 0) throw new AttoError("WALLET_NOT_INITIALIZED", "There is no wallet. Run `atto-mcp setup`.");
  const gathered: Gathered = { network, period, labels, tallies: [], movements: 0, ownInRaw: 0n, ownOutRaw: 0n };
  const own = new Map(accounts.map((account) => [account.address, account]));
  const job = { context, spool, own, gathered, onPage: () => onProgress(gathered.movements) };

  for (const addresses of inBatches([...own.keys()], ADDRESSES_AT_ONCE)) {
    for (const { address, account } of (await context.call("account_get", { addresses })).accounts!) {
      if (account) gathered.tallies.push(new Tally(own.get(address)!, account, period));
    }
  }
  const moved = gathered.tallies.filter(({ head }) => head.lastTransactionTimestamp >= (period.sinceMs ?? 0));
  for (const tallies of inBatches(moved, ADDRESSES_AT_ONCE)) await readChains(job, tallies);
  // Last, so that a payment made while the chains were read has its note too.
  for (const readNotes of [blockNotes, saleNotes]) {
    for (let afterSeq: number | undefined = 0; afterSeq !== undefined;) {
      const seq: number = afterSeq;
      const { notes, lastSeq } = await readNotes(ctx, seq);
      await spool.addNotes(notes);
      afterSeq = lastSeq;
    }
  }
  return gathered;
}

async function readChains(job: Job, tallies: Tally[]): Promise<void> {
  const byAddress = new Map(tallies.map((tally) => [tally.account.address, tally]));
  const addresses = [...byAddress.keys()];
  let cursor: string | undefined;
  let reachedStart = false;
  do {
    const page = await job.context.call("history_list", { ...PAGE, addresses, cursor });
    if (page.timedOut && page.items.length === 0) {
      throw new AttoError("NODE_TIMEOUT", "The node stopped sending history. Nothing was written. Try again.");
    }
    const entries = (page.items as Entry[]).filter(({ timestamp }) => timestamp >= (job.gathered.period.sinceMs ?? 0));
    await job.spool.addMovements(entries.flatMap((entry) => {
      const changeRaw = byAddress.get(entry.address)!.count(entry);
      return changeRaw === 0n ? [] : record(job, entry, page as Listed);
    }));
    job.onPage();
    [cursor, reachedStart] = [page.nextCursor, entries.length < page.items.length];
  } while (cursor && !reachedStart);
  for (const tally of tallies) tally.requireComplete(reachedStart);
}

function record({ own, gathered }: Job, entry: Entry, { addressLabels }: Listed): Spooled {
  const { address, subjectAddress, timestamp, height, hash } = entry;
  const [account, other] = [own.get(address)!, own.get(subjectAddress)];
  const [type, amount] = [entry.blockType === "SEND" ? "out" : "in", entry.amount!] as const;
  const invoice = account.invoiceId === undefined ? other : account;
  gathered.movements++;
  if (other) gathered[type === "in" ? "ownInRaw" : "ownOutRaw"] += BigInt(amount.raw);
  return {
    timestamp,
    date: new Date(timestamp).toISOString(),
    type,
    amount,
    balance: toAmount(BigInt(entry.balance)),
    account: address,
    accountIndex: account.index,
    accountName: gathered.labels.get(address),
    counterparty: subjectAddress,
    counterpartyName: gathered.labels.get(subjectAddress),
    listedAs: addressLabels?.[subjectAddress]?.global[0]?.label,
    ownTransfer: other !== undefined,
    invoiceId: invoice?.invoiceId,
    memo: invoice?.memo,
    height,
    hash,
  };
}
