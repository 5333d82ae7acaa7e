import { RAW_PER_ATTO } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { addSpending } from "../grant/spending.ts";
import { findBlock, type OwnBlock, saveBlock } from "../journal/blocks.ts";
import { type Payment, savePayment } from "../journal/payments.ts";
import { type Binding, saveBinding } from "../journal/requests.ts";
import type { Tx } from "../context.ts";
import { alreadyIn, insertAll } from "./bulk.ts";
import { type Imported, type Keys, storedBlock } from "./convert.ts";
import { damaged } from "./problems.ts";
import { checking, type OriginalState } from "./state.ts";

/** Adds payments whose request IDs have no record here. */
export async function addPayments(tx: Tx, imported: Imported[]): Promise<void> {
  const payments = imported.map(({ payment }) => payment);
  const pinned = await alreadyIn(tx, "requests", "request_id", payments.map(({ requestId }) => requestId));
  const blocks = imported.flatMap((item) => item.blocks);
  const hashes = blocks.map(({ hash }) => hash);
  if (new Set(hashes).size < hashes.length || (await alreadyIn(tx, "blocks", "hash", hashes)).size > 0) {
    throw damaged("two payments share a block");
  }
  // A payment outweighs a pin, and an approval given for what the ID meant here must not pass to it.
  for (const table of pinned.size > 0 ? ["approvals", "requests"] : []) {
    const where = "request_id IN (SELECT value FROM json_each(?))";
    await tx.sql.run(`DELETE FROM ${table} WHERE ${where}`, JSON.stringify([...pinned]));
  }
  await insertAll(tx, payments, (bulk, payment) => saveBinding(bulk, payment.requestId, bindingOf(payment)));
  await insertAll(tx, payments, savePayment);
  await insertAll(tx, blocks, saveBlock);
  await countSpending(tx, payments.filter(({ status }) => status === "published"));
}

export function bindingOf({ network, destination, label }: Payment): Binding {
  return { network, address: destination, label };
}

async function countSpending(tx: Tx, published: Payment[]): Promise<void> {
  const inOrder = published.toSorted((a, b) => a.publishedAt! - b.publishedAt!);
  if (await tx.sql.get("SELECT 1 FROM spending LIMIT 1")) {
    for (const { network, publishedAt, amountRaw } of inOrder) {
      await addSpending(tx, network, publishedAt!, amountRaw);
    }
    return;
  }
  // With nothing counted yet, the running totals can be written straight out.
  for (const [network, payments] of Map.groupBy(inOrder, (payment) => payment.network)) {
    let totalRaw = 0n;
    await insertAll(tx, payments, ({ sql }, { publishedAt, amountRaw }) => {
      totalRaw += amountRaw;
      const row = [network, publishedAt!, totalRaw / RAW_PER_ATTO, totalRaw % RAW_PER_ATTO];
      return sql.run("REPLACE INTO spending VALUES (?, ?, ?, ?)", ...row);
    });
  }
}

/** An ID that is already pinned here keeps that meaning. */
export async function addBindings(tx: Tx, { bindings }: OriginalState): Promise<void> {
  const pinned = await alreadyIn(tx, "requests", "request_id", [...bindings.keys()]);
  const missing = [...bindings].filter(([requestId]) => !pinned.has(requestId));
  await insertAll(tx, missing, (bulk, [requestId, binding]) => saveBinding(bulk, requestId, binding));
}

/** A receive that kept no block, or whose amount cannot be worked out, leaves nothing to report: the node decides. */
export async function addReceives(tx: Tx, { receives }: OriginalState, keys: Keys): Promise<void> {
  const finished = receives.flatMap(({ result, ...receive }) => result ? [{ ...receive, result }] : []);
  const known = await alreadyIn(tx, "blocks", "hash", finished.map(({ result }) => result.hash));
  const claims = finished.filter(({ result }) => !known.has(result.hash)).map(({ hash, index, result }) => {
    const found = checking(() => storedBlock({ result }));
    if (found && "sendHash" in found.block && found.block.sendHash === hash) {
      if (found.block.publicKey === keys.get(index)) return { found, index, raw: result.amount?.raw };
    }
    throw damaged("a receive's block does not match its record");
  });
  const balances = new Map(claims.map(({ found }) => [found.hash, found.block.balance]));
  const balanceAt = async (hash: Hex) => balances.get(hash) ?? (await findBlock(tx, hash))?.block.balance;
  const blocks: OwnBlock[] = [];
  for (const { found, index, raw } of claims) {
    const { block } = found;
    const before = raw ? block.balance - BigInt(raw) : block.type === "OPEN" ? 0n : await balanceAt(block.previous);
    if (before === undefined) continue;
    const state = { state: "confirmed", publishLeaseUntil: 0, refused: false, decidedAt: block.timestamp } as const;
    blocks.push({ ...found, ...state, index, purpose: "receive", amountRaw: block.balance - before });
  }
  await insertAll(tx, blocks, saveBlock);
}
