import { parseAddress } from "../../lib/protocol/address.ts";
import { FIRST_INVOICE_INDEX } from "../../lib/protocol/invoice_indexes.ts";
import { claimBlock } from "../../lib/protocol/next_block.ts";
import { publishElsewhere } from "./other_wallet.ts";
import { isPublish } from "./test_node.ts";
import { atto, eventually, keyAt } from "./wallet.ts";

export const invoiceIndex = (number) => FIRST_INVOICE_INDEX + number;

export const pay = (wallet, { address }, amount) => wallet.node.ledger.faucet(parseAddress(address), atto(amount));

export const balanceAt = async ({ node }, index) => (await node.ledger.account(keyAt(index)))?.balance ?? 0n;

export const reaches = (wallet, index, amount) =>
  eventually(async () => await balanceAt(wallet, index) === atto(amount), 60_000);

/** Another copy of the wallet receives the oldest payment that is pending for an index. */
export async function claimElsewhere({ node: { ledger } }, index) {
  const [receivable] = await ledger.receivables(keyAt(index));
  return await publishElsewhere(ledger, index, (at) => claimBlock(at, receivable, keyAt(index), Date.now()));
}

/** Hands each published block to `fault` first. It answers in the node's place, or returns undefined. */
export function interceptBlocks({ node }, fault) {
  node.intercept = async (request, pass) => {
    return isPublish(request) && await fault((await request.clone().json()).block, pass) || await pass();
  };
}

export const bill = async (agent, id, amount, more) =>
  (await agent.ok("invoice_create", { id, amount, ...more })).invoice;
export const ask = async (agent, id, waitMs) => (await agent.ok("invoice_get", { id, waitMs })).invoice;
export const isListing = (request) => request.url.includes("/receivables/");
