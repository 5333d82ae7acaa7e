import { derivePrivateKey, publicKeyOf } from "../../protocol/keys.ts";
import type { Network } from "../../protocol/network.ts";
import { convertRecord, type Imported, type Keys } from "./convert.ts";
import { damaged } from "./problems.ts";
import type { OriginalRecord } from "./shapes.ts";
import { checking, type OriginalState } from "./state.ts";

/** The original's data, checked against the wallet's keys and ready to be written. */
export type Prepared = { state: OriginalState; keys: Keys; payments: Imported[] };

/** Every index that the state names. */
export function indexesIn({ addresses, grant, records, receives }: OriginalState): number[] {
  const named = new Set([...grant.pool.indexes, ...grant.messageSigningIndexes]);
  for (const { index } of [...addresses, ...receives, ...records]) named.add(index);
  for (const { plan } of records) plan?.indexes.forEach((index) => named.add(index));
  return [...named];
}

export function keysAt(seed: Uint8Array, indexes: number[]): Keys {
  return new Map(indexes.map((index) => [index, publicKeyOf(derivePrivateKey(seed, index))]));
}

/** The slow part, so it is done outside any transaction. `network` is ours, for a state that names none. */
export function prepare(state: OriginalState, records: OriginalRecord[], keys: Keys, network: Network): Prepared {
  if (state.addresses.some(({ index, publicKey }) => keys.get(index) !== publicKey)) {
    throw damaged("an address is not this wallet's");
  }
  const convert = (record: OriginalRecord) => convertRecord(record, state, keys, state.settings?.network ?? network);
  return { state, keys, payments: checking(() => records.map(convert)) };
}
