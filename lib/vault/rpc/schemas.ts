// Schemas of the values that cross the RPC. Each is a function, so that nothing is built at start-up.

import * as z from "zod/v4";
import { MAX_RAW } from "../../protocol/amount.ts";
import { isHex } from "../../protocol/hex.ts";
import { MAX_INDEX } from "../../protocol/keys.ts";
import { NETWORKS } from "../../protocol/network.ts";
import { readReceivable } from "../../protocol/records.ts";
import { readTransaction } from "../../protocol/transaction.ts";

export const text = (maxLength: number) => z.string().max(maxLength);
export const list = <Item extends z.ZodType>(item: Item, maxLength: number) => z.array(item).max(maxLength);
export const index = () => z.int().min(0).max(MAX_INDEX);
export const time = () => z.int().min(0).max(8.64e15);
export const raw = () => z.bigint().min(0n).max(MAX_RAW);
export const network = () => z.enum(NETWORKS);
export const hex = (byteLength: number) => z.string().refine((value) => isHex(value, byteLength));
/** A block's hash or a public key. */
export const hash = () => hex(32);
export const workOrder = () => z.strictObject({ network: network(), timestamp: time(), target: hash() });
export const transaction = () => z.looseObject({}).transform((value) => readTransaction(value));
export const receivable = () => z.looseObject({}).transform((value) => readReceivable(value));

export const quote = () =>
  z.strictObject({
    usd: text(100),
    priceUsd: text(100),
    priceDate: text(100),
    source: text(2048),
    fetchedAt: text(100),
    amount: z.strictObject({ atto: text(80), raw: text(80) }),
    informational: z.literal(true),
  });

/** An object as it would read back from JSON. */
export const jsonObject = (maxLength: number) =>
  z.unknown().transform((value, context): Record<string, unknown> => {
    try {
      const json = JSON.stringify(value);
      if (json.startsWith("{") && json.length <= maxLength) return JSON.parse(json);
    } catch {
      // It has a cycle or a bigint, or is nested too deeply.
    }
    context.addIssue({ code: "custom" });
    return z.NEVER;
  });
