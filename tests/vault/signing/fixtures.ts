import { parseAddress } from "../../../lib/protocol/address.ts";
import { hashBlock } from "../../../lib/protocol/block.ts";
import { sendBlock } from "../../../lib/protocol/next_block.ts";
import { IN_MEMORY, openDatabase } from "../../../lib/storage/database.ts";
import { loadAccount, saveExaminedHeight, saveHead } from "../../../lib/vault/accounts/accounts.ts";
import { describeWallet } from "../../../lib/vault/accounts/create_wallet.ts";
import { writing } from "../../../lib/vault/context.ts";
import { newProfile, saveProfile } from "../../../lib/vault/db/profile_row.ts";
import { MIGRATIONS } from "../../../lib/vault/db/schema.ts";
import { saveBlock } from "../../../lib/vault/journal/blocks.ts";
import { savePayment } from "../../../lib/vault/journal/payments.ts";
import { saveBinding } from "../../../lib/vault/journal/requests.ts";
import { fakeClock } from "../../support/clock.ts";
import { SEED } from "../../support/secrets.ts";
import { addressAt, atto, keyAt } from "../../support/wallet.ts";

export const NOW = Date.UTC(2027, 0, 15);
export const PAYEE = addressAt(50);

/**
 * Runs `body` in one transaction on a new profile in memory, with spend access. `balances` gives the pool's accounts in
 * ATTO, each with a head at height 1 that has been compared with the node's.
 */
export async function inProfile({ grant = {}, flags = {}, balances = { 0: 100 } }, body) {
  const database = await openDatabase(IN_MEMORY);
  try {
    const indexes = Object.keys(balances).map(Number);
    const profile = newProfile();
    await database.write(async (sql) => {
      await sql.script(MIGRATIONS.join(";"));
      await saveProfile(sql, {
        wallet: describeWallet(SEED, "file"),
        settings: { ...profile.settings, network: "LOCAL" },
        grant: { ...profile.grant, access: "spend", pool: { indexes, consolidate: false }, ...grant },
        flags: { ...profile.flags, ...flags },
      });
    });
    const vault = { directory: "/profile", database, clock: fakeClock(NOW), checked: new Set(indexes) };
    return await writing({ vault, principal: { actor: "agent", client: "test" } }, async (tx) => {
      for (const index of indexes) {
        await tx.sql.run("INSERT INTO addresses VALUES (?, ?, 1, 1)", index, keyAt(index));
        await saveHead(tx, index, headAt(index, balances[index]), null);
        await saveExaminedHeight(tx, await loadAccount(tx, index), 1n);
      }
      return await body(tx);
    });
  } finally {
    await database.close();
  }
}

export const headAt = (index, balance) => ({
  hash: keyAt(index),
  height: 1n,
  balance: atto(balance),
  timestamp: NOW - 1000,
});

/** A send on an account's head, as `settle` is given it. */
export function sendOn(index, head, amount, to = PAYEE, at = NOW) {
  const block = sendBlock({ network: "LOCAL", publicKey: keyAt(index), head }, parseAddress(to), atto(amount), at);
  return { block, hash: hashBlock(block), signature: "00".repeat(64), work: "00".repeat(8) };
}

/** Puts a payment in the journal with its block signed, and returns that block. */
export async function signedPayment(tx, requestId, index, amount, more = {}) {
  const signed = sendOn(index, (await loadAccount(tx, index)).head, amount);
  const { publishLeaseUntil = 0, ...details } = more;
  const amountRaw = atto(amount);
  await saveBinding(tx, requestId, { network: "LOCAL", address: PAYEE });
  const plan = { indexes: [index], steps: [] };
  const payment = {
    requestId,
    network: "LOCAL",
    destination: PAYEE,
    amountRaw,
    createdAt: NOW,
    index,
    plan,
    actor: "agent",
    agent: "default",
  };
  await savePayment(tx, { ...payment, status: "signed", hash: signed.hash, ...details });
  await saveBlock(tx, {
    ...signed,
    index,
    purpose: "payment",
    requestId,
    amountRaw,
    state: "signed",
    publishLeaseUntil,
    refused: false,
  });
  return signed;
}
