import { sum } from "../protocol/amount.ts";
import type { Hex } from "../protocol/hex.ts";
import { readAccount } from "../protocol/records.ts";
import type { Context } from "./context.ts";
import { type Column, newest, readStored } from "./store.ts";

// Each gives the stored wire text of what it finds.

async function texts({ read }: Context, query: string, ...args: string[]): Promise<string[]> {
  const rows = await read((sql) => sql.all<{ json: string | null }>(query, ...args));
  return rows.flatMap(({ json }) => json ?? []);
}

export async function accountText(context: Context, publicKey: Hex): Promise<string | undefined> {
  return (await texts(context, `SELECT ${newest("account_json", "?")} AS json`, publicKey))[0];
}

/** In order of key, since a node does not keep to the order of the request either. */
export function accountTexts(context: Context, publicKeys: Hex[]): Promise<string[]> {
  const query = `SELECT ${newest("account_json", "value")} AS json FROM json_each(?)`;
  return texts(context, query, JSON.stringify(publicKeys.toSorted()));
}

export async function textByHash(context: Context, column: Column, hash: Hex): Promise<string | undefined> {
  return (await texts(context, `SELECT ${column} AS json FROM blocks WHERE hash = ?`, hash))[0];
}

export function chainTexts(context: Context, publicKey: Hex): Promise<string[]> {
  return texts(context, "SELECT transaction_json AS json FROM blocks WHERE public_key = ? ORDER BY height", publicKey);
}

export function receivableTexts(context: Context, publicKey: Hex): Promise<string[]> {
  return texts(
    context,
    "SELECT receivable_json AS json FROM blocks WHERE unclaimed_by = ? ORDER BY sequence",
    publicKey,
  );
}

export async function voteWeight(context: Context, representative: Hex): Promise<bigint> {
  const voters = await texts(
    context,
    `SELECT json FROM (SELECT account_json AS json, max(height) FROM blocks GROUP BY public_key)
     WHERE json ->> 'representativePublicKey' = ?`,
    representative,
  );
  return sum(voters.map((json) => readStored(readAccount, json)!.balance));
}
