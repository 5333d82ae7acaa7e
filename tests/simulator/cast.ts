import { toAddress } from "../../lib/protocol/address.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import { derivePrivateKey, publicKeyOf } from "../../lib/protocol/keys.ts";
import { type WorkOrder, workThreshold } from "../../lib/protocol/work.ts";
import { findWork } from "../../lib/work/kernel.ts";

// The keys and addresses that every run uses.

export const SEED = new Uint8Array(64).fill(7);
export const INDEXES = [0, 1, 2];
export const KEYS = INDEXES.map((index) => publicKeyOf(derivePrivateKey(SEED, index)));
export const STRANGER_KEYS = ["A1", "B2", "C3"].map((byte) => byte.repeat(32));
export const STRANGERS = STRANGER_KEYS.map(toAddress);
export const BUDGETS = ["food", "tools"];
/** The default agent comes first. The others exist only in some runs. */
export const IDENTITIES = ["default", "ann", "bob"] as const;
/** The client name of a process that only pays what the owner has approved. */
export const APPROVER = "approver";
/** Requests go straight to the ledger's handler. */
export const NODE_URL = "http://ledger.invalid";
/** Every seller is at a path of this site. */
export const SITE = "https://shop.invalid";

/** An agent's request ID or budget name as the owner knows it. */
export const inFull = (agent: string, name: string) => agent === "default" ? name : `${agent}::${name}`;
/** A payment's request ID as its agent knows it. */
export const ownId = ({ requestId }: { requestId: string }) => requestId.split("::").at(-1)!;

const MAX_REMEMBERED = 500;

/** Remembers answers, up to a limit. */
export function memo<T>(): (key: string, make: () => T) => T {
  const known = new Map<string, T>();
  return (key, make) => {
    if (known.size >= MAX_REMEMBERED) known.clear();
    if (!known.has(key)) known.set(key, make());
    return known.get(key)!;
  };
}

const works = memo<Hex>();

export function workFor(order: WorkOrder): Hex {
  return works(`${order.target}:${workThreshold(order.network, order.timestamp)}`, () => findWork(order));
}
