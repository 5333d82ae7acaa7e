import { createNode } from "../../lib/network/node.ts";
import { IN_MEMORY, type Ledger, type LedgerOptions, openLedger } from "../../lib/playground/ledger.ts";
import { type Block, workOrderOf } from "../../lib/protocol/block.ts";
import { publicKeyOf } from "../../lib/protocol/keys.ts";
import { claimBlock, headOf } from "../../lib/protocol/next_block.ts";
import { signBlock, type Transaction, transactionJson } from "../../lib/protocol/transaction.ts";
import { findWork } from "../../lib/work/kernel.ts";
import { fakeClock } from "../support/clock.ts";

export const BASE = "http://ledger.invalid";

function holder(seed: number) {
  const privateKey = new Uint8Array(32).fill(seed);
  const publicKey = publicKeyOf(privateKey);
  const sign = (block: Block) => signBlock(block, privateKey, findWork(workOrderOf(block)));
  const unopened = { network: "LOCAL", publicKey, head: null } as const;
  const after = ({ block }: Transaction) => ({ ...unopened, head: headOf(block) });
  return { publicKey, sign, unopened, after };
}

export const [alice, bob, carol] = [holder(1), holder(2), holder(3)];

export async function take<T>(items: AsyncIterable<T>, count: number): Promise<T[]> {
  const taken = [];
  for await (const item of items) if (taken.push(item) === count) break;
  return taken;
}

/** Opens the holder's account with money from the faucet. */
export async function fund(ledger: Ledger, who: typeof alice, amountRaw: bigint): Promise<Transaction> {
  await ledger.faucet(who.publicKey, amountRaw);
  const send = (await ledger.receivables(who.publicKey)).at(-1)!;
  const open = who.sign(claimBlock(who.unopened, send, who.publicKey, 0));
  const response = await ledger.handle(post("/transactions", transactionJson(open)));
  if (!response.ok) throw new Error(await response.text());
  return open;
}

export function post(path: string, body: string, base = BASE, signal?: AbortSignal): Request {
  return new Request(base + path, { method: "POST", body, headers: { "content-type": "application/json" }, signal });
}

/** A ledger in memory that explains its refusals, on a fake clock, with a client. */
export async function openWorld(options: Partial<LedgerOptions> = {}, batchSize = 1000) {
  const clock = fakeClock();
  const ledger = await openLedger({ path: IN_MEMORY, clock, errorMessages: true, faucetWork: false, ...options });
  const node = createNode({ url: BASE, network: "LOCAL", batchSize, clock, fetch: ledger.handle });
  const get = (path: string) => ledger.handle(new Request(BASE + path));
  /** "200", or the status and the reason given. */
  const offer = async (transaction: Transaction, query = "") => {
    const response = await ledger.handle(post(`/transactions${query}`, transactionJson(transaction)));
    if (response.ok) return "200";
    const { message } = await response.json();
    return `${response.status} ${/due to (\w+)/.exec(message)?.[1] ?? message}`;
  };
  return { clock, ledger, node, get, offer, [Symbol.asyncDispose]: ledger.close };
}
