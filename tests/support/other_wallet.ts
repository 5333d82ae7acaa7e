// @ts-nocheck: tests carry no annotations, and typed scripts import this.
// Another program that has the same phrase, acting straight on a ledger.

import assert from "node:assert/strict";
import { parseAddress } from "../../lib/protocol/address.ts";
import { hashBlock, workOrderOf } from "../../lib/protocol/block.ts";
import { delay, systemClock } from "../../lib/core/clock.ts";
import { derivePrivateKey, publicKeyOf } from "../../lib/protocol/keys.ts";
import { changeBlock, claimBlock, sendBlock } from "../../lib/protocol/next_block.ts";
import { signBlock, transactionJson } from "../../lib/protocol/transaction.ts";
import { findWork } from "../../lib/work/kernel.ts";
import { SEED } from "./secrets.ts";

/** Publishes the block that `build` makes on the account's head, and returns its hash. */
export async function publishElsewhere(ledger, index, build) {
  const privateKey = derivePrivateKey(SEED, index);
  const publicKey = publicKeyOf(privateKey);
  const account = await ledger.account(publicKey);
  const head = account
    ? {
      hash: account.lastTransactionHash,
      height: account.height,
      balance: account.balance,
      timestamp: account.lastTransactionTimestamp,
    }
    : null;
  const block = build({ network: "LOCAL", publicKey, head });
  const body = transactionJson(signBlock(block, privateKey, findWork(workOrderOf(block))));
  const headers = { "content-type": "application/json" };
  const reply = await ledger.handle(new Request("http://ledger/transactions", { method: "POST", headers, body }));
  assert.equal(reply.status, 200, await reply.text());
  // So that the next block, on whichever account, is dated later.
  if (Date.now() <= block.timestamp) await delay(systemClock, 2);
  return hashBlock(block);
}

export async function receiveElsewhere(ledger, index, amountRaw) {
  const publicKey = publicKeyOf(derivePrivateKey(SEED, index));
  const hash = await ledger.faucet(publicKey, amountRaw);
  const claim = { hash, amount: amountRaw, timestamp: (await ledger.transaction(hash)).block.timestamp };
  return await publishElsewhere(ledger, index, (at) => claimBlock(at, claim, publicKey, Date.now()));
}

export function sendElsewhere(ledger, index, address, amountRaw, timestamp) {
  return publishElsewhere(
    ledger,
    index,
    (at) => sendBlock(at, parseAddress(address), amountRaw, timestamp ?? Date.now()),
  );
}

export function changeElsewhere(ledger, index, address) {
  return publishElsewhere(ledger, index, (at) => changeBlock(at, parseAddress(address), Date.now()));
}
