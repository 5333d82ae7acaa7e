import { sha256Hex } from "../../core/sha256.ts";
import type { Node, Scope } from "../../network/node.ts";
import { AttoError } from "../../core/errors.ts";
import { MAX_U64 } from "../../protocol/fields.ts";
import type { Hex } from "../../protocol/hex.ts";
import { type PlainTransaction, plainTransaction } from "../../protocol/transaction.ts";
import { plainEntry } from "./entries.ts";

// What history and watches share: an account's chain, read by height.

export type ChainEvent = "entry" | "transaction";
export type ChainItem = ReturnType<typeof plainEntry> | PlainTransaction;
/** One block's place in its chain, and the block as tools show it. */
export type Link = { publicKey: Hex; height: bigint; timestamp: number; item: ChainItem };
/** Both are inclusive. */
export type Heights = { fromHeight: bigint; toHeight?: bigint };

export async function* links(node: Node, event: ChainEvent, scope: Scope, signal: AbortSignal): AsyncGenerator<Link> {
  const link = ({ publicKey, height, timestamp }: Omit<Link, "item">, item: ChainItem) => {
    return { publicKey, height, timestamp, item };
  };
  if (event === "entry") {
    for await (const entry of node.entries(scope, signal)) {
      yield link(entry, plainEntry(entry));
    }
  } else {for await (const signed of node.transactions(scope, signal)) {
      yield link(signed.block, plainTransaction(signed));
    }}
}

export function parseHeights(input: { fromHeight?: string; toHeight?: string }): Heights {
  const fromHeight = BigInt(input.fromHeight ?? 1);
  const toHeight = input.toHeight === undefined ? undefined : BigInt(input.toHeight);
  if ([fromHeight, toHeight ?? 1n].some((height) => height < 1n || height > MAX_U64)) {
    throw new AttoError("INVALID_HEIGHT", `A height is from 1, an account's first block, to ${MAX_U64}.`);
  }
  if (fromHeight > (toHeight ?? MAX_U64)) {
    throw new AttoError("INVALID_HEIGHT", "fromHeight is above toHeight. Swap them.");
  }
  return { fromHeight, toHeight };
}

export function historyGap(): AttoError {
  return new AttoError("HISTORY_GAP", "The node left out some of an account's blocks. Try again, or run doctor.");
}

/** Lower-case hex SHA-256 of the compact JSON. */
export function digestOf(value: unknown): string {
  return sha256Hex(JSON.stringify(value));
}

export const lower = (a: bigint, b: bigint): bigint => a < b ? a : b;
