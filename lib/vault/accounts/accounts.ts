import type { Block } from "../../protocol/block.ts";
import type { Hex } from "../../protocol/hex.ts";
import { type Head, type Position, workTarget } from "../../protocol/next_block.ts";
import { isValidWork, type WorkOrder } from "../../protocol/work.ts";
import { notDerived } from "./addresses.ts";
import { parseStored } from "../db/profile_row.ts";
import type { Tx } from "../context.ts";

/** One of the wallet's accounts on the current network, as the vault last verified it. */
export type OwnAccount = Position & {
  index: number;
  saved: boolean;
  active: boolean;
  /** On the node's word, unless we have set it since. */
  representative: Hex | null;
  /** Found for this head, though perhaps for an earlier year. */
  work: Hex | null;
  /** The vault holds a confirmed block above this head, so the node has fallen behind or forgotten it. */
  nodeIsBehind: boolean;
  /** The blocks up to this height have been checked for sends that this profile did not sign. */
  examinedHeight: bigint;
};

type Row = {
  idx: number;
  public_key: Hex;
  saved: number;
  active: number;
  head: string | null;
  representative: Hex | null;
  work_target: Hex | null;
  work: Hex | null;
  node_is_behind: number;
  examined_height: number | null;
};

type StoredHead = [hash: Hex, height: number, balance: string, timestamp: number];

const UNCHECKED_AT_ONCE = 500;

const SELECT = `
  SELECT addresses.idx, public_key, saved, active, head, representative, work_target, work, examined_height, EXISTS (
    SELECT 1 FROM blocks WHERE network = ?1 AND idx = addresses.idx AND height = ifnull(head ->> 1, 0) + 1
    AND state = 'confirmed' AND NOT refused AND signature IS NOT NULL AND block ->> 'previous' IS head ->> 0
  ) AS node_is_behind
  FROM addresses LEFT JOIN accounts ON accounts.network = ?1 AND accounts.idx = addresses.idx
  WHERE addresses.idx IN (SELECT value FROM json_each(?2)) ORDER BY addresses.idx`;

/** Indexes that were never derived are left out. */
export async function loadAccounts({ sql, profile }: Tx, indexes: number[]): Promise<OwnAccount[]> {
  const { network } = profile.settings;
  return (await sql.all<Row>(SELECT, network, JSON.stringify(indexes))).map((row) => {
    const position = { network, publicKey: row.public_key, head: row.head === null ? null : parseHead(row.head) };
    return {
      ...position,
      index: row.idx,
      saved: row.saved === 1,
      active: row.active === 1,
      representative: row.representative,
      work: row.work_target === workTarget(position) ? row.work : null,
      examinedHeight: BigInt(row.examined_height ?? 0),
      nodeIsBehind: row.node_is_behind === 1,
    };
  });
}

/**
 * The saved accounts from which another copy of the wallet could have spent unseen: those that hold funds or are in the
 * pool, and the next of those that this process has not yet compared with the node's.
 */
export async function loadWatchedAccounts(tx: Tx): Promise<OwnAccount[]> {
  const { settings, grant } = tx.profile;
  const lists = (await tx.sql.get<{ saved: string; live: string }>(
    `SELECT json_group_array(addresses.idx) AS saved, json_group_array(addresses.idx)
       FILTER (WHERE head ->> 2 <> '0' OR ifnull(head ->> 1, 0) <> ifnull(examined_height, 0)) AS live
     FROM addresses INDEXED BY addresses_saved LEFT JOIN accounts ON network = ? AND accounts.idx = addresses.idx
     WHERE saved`,
    settings.network,
  ))!;
  const unchecked = (JSON.parse(lists.saved) as number[]).filter((index) => !tx.vault.checked.has(index));
  return await loadAccounts(tx, [
    ...grant.pool.indexes,
    ...JSON.parse(lists.live),
    ...unchecked.slice(0, UNCHECKED_AT_ONCE),
  ]);
}

export async function loadAccount(tx: Tx, index: number): Promise<OwnAccount> {
  const [account] = await loadAccounts(tx, [index]);
  if (account) return account;
  throw notDerived(tx, index);
}

export async function loadSavedAccount(tx: Tx, index: number): Promise<OwnAccount> {
  const account = await loadAccount(tx, index);
  if (account.saved) return account;
  throw notDerived(tx, index);
}

function parseHead(json: string): Head {
  const [hash, height, balance, timestamp] = parseStored<StoredHead>(json);
  return { hash, height: BigInt(height), balance: BigInt(balance), timestamp };
}

export function balanceOf({ head }: OwnAccount): bigint {
  return head?.balance ?? 0n;
}

export function isExamined({ head, examinedHeight }: OwnAccount): boolean {
  return examinedHeight >= (head?.height ?? 0n);
}

export function follows(block: Block, { head }: Position): boolean {
  return block.type === "OPEN" ? head === null : block.previous === head?.hash;
}

export function nextWorkOrder(account: OwnAccount, now: number): WorkOrder {
  return { network: account.network, timestamp: now, target: workTarget(account) };
}

export function hasWork(account: OwnAccount, now: number): boolean {
  return account.work !== null && isValidWork(nextWorkOrder(account, now), account.work);
}

/** A null representative keeps the one on record. */
export async function saveHead(
  tx: Tx,
  index: number,
  head: Head | null,
  representative: Hex | null,
): Promise<void> {
  const stored: StoredHead | null = head && [head.hash, Number(head.height), `${head.balance}`, head.timestamp];
  await tx.sql.run(
    `INSERT INTO accounts (network, idx, head, representative) VALUES (?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET head = excluded.head, representative = ifnull(excluded.representative, representative)`,
    tx.profile.settings.network,
    index,
    stored && JSON.stringify(stored),
    representative,
  );
}

export async function saveExaminedHeight({ sql }: Tx, { network, index }: OwnAccount, height: bigint): Promise<void> {
  await sql.run(
    "INSERT INTO accounts (network, idx, examined_height) VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET examined_height = ?3",
    network,
    index,
    height,
  );
}

/** Work is checked again when it is used, so it need not be durable or even right. */
export async function saveWork({ sql }: Pick<Tx, "sql">, publicKey: Hex, order: WorkOrder, work: Hex): Promise<void> {
  await sql.run(
    `INSERT INTO accounts (network, idx, work_target, work) SELECT ?, idx, ?, ? FROM addresses WHERE public_key = ?
     ON CONFLICT DO UPDATE SET work_target = excluded.work_target, work = excluded.work`,
    order.network,
    order.target,
    work,
    publicKey,
  );
}
