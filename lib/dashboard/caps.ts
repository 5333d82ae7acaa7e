import type { Amount } from "../protocol/amount.ts";

/** A cap of this many times the balance is taken for none. */
const NO_BOUND_FACTOR = 1000n;

/** There are caps, but each is so far above the balance that it holds nothing back. An empty wallet shows nothing. */
export function boundNothing(capsRaw: bigint[], balance?: Amount): boolean {
  const balanceRaw = BigInt(balance?.raw ?? 0);
  return balanceRaw > 0n && capsRaw.length > 0 && capsRaw.every((capRaw) => capRaw >= NO_BOUND_FACTOR * balanceRaw);
}

export const NO_BOUND_WARNING =
  "The cap on the total is at least a thousand times the balance, so an agent can send everything in this wallet.";
