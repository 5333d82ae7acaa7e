// Tells a sandbox which addresses to ask the node about, and which payments to receive next.

import { MINUTE_MS } from "../../core/clock.ts";
import type { Failure } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Claim } from "../../protocol/next_block.ts";
import { MAX_DRAFTED } from "../../protocol/outline.ts";
import type { Receivable } from "../../protocol/records.ts";
import type { Tx } from "../context.ts";
import { IS_UNCLAIMED, readListener, sourceOf } from "./pending.ts";
import { dueRaw, findInvoice, type InvoiceRow } from "./queries.ts";

/** Even an address that is listened to is asked about this often, since a stream can fail without a word. */
export const RECHECK_MS = 10 * MINUTE_MS;
const JOBS_OF_A_KIND = 4;

export type Target = {
  index: number;
  publicKey: Hex;
  invoice?: {
    /** The newest block whose payments are counted. Absent if the vault's own head is another. */
    headHash?: Hex | null;
    /** It is past its expiry, and the node has not been asked since. */
    awaitsExpiry: boolean;
    isDoubtful: boolean;
    /** The largest payments that are stored as pending. */
    pending: Hex[];
  };
};

/**
 * - `likeliest`: those most likely to be paid next, which are active addresses and the newest open invoices by turns.
 * - `unlisted`, `unverified`: those whose pending payments, or whose accounts, are due to be asked about.
 * - `doubtful`: invoices whose status cannot be told before the node is asked.
 * - a number: that index.
 */
export type TargetQuery = {
  kind: "likeliest" | "unlisted" | "unverified" | "doubtful" | number;
  count: number;
  skip?: number[];
};

/** An account with a payment to receive, or an invoice's account whose funds are still to be forwarded. */
export type Job = { index: number; kind: "address" | "invoice" | "marker"; receivable?: Receivable; later?: Claim[] };
export type JobQuery = { index?: number; skipIndexes: number[]; skipHashes: Hex[] };

export type ListenerReport = {
  holder: string;
  /** Whether it hears of every payment, and whether it has done so ever since its last report. */
  coverage: "none" | "new" | "unbroken" | "leaving";
  problem: Failure | null;
};

/** Takes or keeps the job of listening for every process of this profile. False if another has it. */
export async function renewListener(tx: Tx, { holder, coverage, problem }: ListenerReport): Promise<boolean> {
  const current = await readListener(tx);
  if (current && current.holder !== holder) return false;
  const since = coverage === "none" ? null : coverage === "unbroken" ? current?.covered_since ?? tx.now : tx.now;
  await tx.sql.run(
    "REPLACE INTO listener VALUES (1, ?, ?, ?, ?, ?)",
    sourceOf(tx),
    holder,
    coverage === "leaving" ? 0 : tx.now,
    since,
    problem && JSON.stringify(problem),
  );
  return true;
}

// In these conditions ?3 is the time, and ?4 the time since which a listener has missed nothing.
const IS_BILL = "phase <> 'paid' AND cancelled_at IS NULL AND NOT marker";
const IS_LIKELY = `(active OR ifnull(${IS_BILL} AND ifnull(expires_at > ?3, 1), 0))`;
const AWAITS_EXPIRY = `ifnull(${IS_BILL} AND expires_at <= ?3 AND ifnull(lapsed_at > ?3, 1), 0)`;
const IS_DOUBTFUL = `(phase IS NOT NULL AND verified_at IS NULL OR ${AWAITS_EXPIRY})`;
const IS_URGENT = `(listed_at IS NULL OR ${AWAITS_EXPIRY} AND listed_at < expires_at OR overflowed_at >= listed_at
  AND NOT EXISTS (SELECT 1 FROM pending_payments WHERE source = ?2 AND idx = addresses.idx AND ${IS_UNCLAIMED}))`;
const isStale = (column: string) => `ifnull(${column} NOT BETWEEN max(?3 - ${RECHECK_MS}, ifnull(?4, 0)) AND ?3, 1)`;

const SELECTIONS = {
  likeliest: `TRUE ORDER BY ${IS_LIKELY} DESC, row_number() OVER (
    PARTITION BY ${IS_LIKELY}, seq IS NULL ORDER BY seq DESC, addresses.idx
  ), seq`,
  unlisted: `(${IS_URGENT} OR ${isStale("listed_at")} OR ?4 IS NULL AND ${IS_LIKELY})
    ORDER BY ${IS_URGENT} IS TRUE DESC, ${IS_LIKELY} DESC, listed_at, seq DESC`,
  unverified: `${isStale("verified_at")} ORDER BY verified_at, seq DESC`,
  doubtful: `${IS_DOUBTFUL} ORDER BY seq DESC`,
};

export async function watchTargets(tx: Tx, { kind, count, skip = [] }: TargetQuery): Promise<Target[]> {
  type Row = { idx: number; key: Hex; phase: string | null; counted_hash: Hex | null; head_hash: Hex | null };
  const rows = await tx.sql.all<Row & { doubtful: number; awaits_expiry: number; pending: string | null }>(
    `SELECT *, (SELECT head ->> 0 FROM accounts WHERE network = ?1 AND idx = chosen.idx) AS head_hash,
     (SELECT group_concat(hash) FROM (
       SELECT hash FROM pending_payments WHERE source = ?2 AND idx = chosen.idx AND ${IS_UNCLAIMED}
       ORDER BY amount DESC LIMIT 3
     )) AS pending FROM (
       SELECT addresses.idx, public_key AS key, phase, counted_hash, ${IS_DOUBTFUL} AS doubtful,
       ${AWAITS_EXPIRY} AS awaits_expiry FROM addresses
       LEFT JOIN invoices ON network = ?1 AND invoices.idx = addresses.idx
       LEFT JOIN address_checks ON source = ?2 AND address_checks.idx = addresses.idx
       WHERE (saved OR phase IS NOT NULL) AND addresses.idx NOT IN (SELECT value FROM json_each(?5))
       AND ${typeof kind === "number" ? `addresses.idx = ${kind}` : SELECTIONS[kind]} LIMIT ?6
     ) AS chosen`,
    tx.profile.settings.network,
    sourceOf(tx),
    tx.now,
    (await readListener(tx))?.covered_since ?? null,
    JSON.stringify(skip),
    count,
  );
  return rows.map((row) => ({
    index: row.idx,
    publicKey: row.key,
    invoice: row.phase === null ? undefined : {
      headHash: row.head_hash === row.counted_hash ? row.counted_hash : undefined,
      awaitsExpiry: row.awaits_expiry === 1,
      isDoubtful: row.doubtful === 1,
      pending: row.pending?.split(",") ?? [],
    },
  }));
}

/** `minReceiveRaw` keeps dust out of invoices too, but never a payment that completes one. */
export function leastWanted({ profile }: Tx, row: InvoiceRow): bigint {
  const [due, minimum] = [dueRaw(row), BigInt(profile.settings.minReceiveRaw)];
  return row.amount_raw !== null && due > 0n && due < minimum ? due : minimum;
}

/** The largest payments come first, so that dust delays no real one. Then come invoices with funds to forward. */
export async function receivingJobs(tx: Tx, query: JobQuery): Promise<Job[]> {
  const { sql, profile: { settings }, principal } = tx;
  const { network } = settings;
  const args = [query.index ?? null, JSON.stringify(query.skipIndexes)];
  const isAskedFor = "idx = ifnull(?1, idx) AND idx NOT IN (SELECT value FROM json_each(?2))";
  type Row = { idx: number; key: Hex; active: number; hash: Hex; amount: string; payer: Hex; sent_at: number };
  const largest = await sql.all<Row>(
    `SELECT best.*, public_key AS key, active
     FROM (SELECT DISTINCT idx FROM pending_payments WHERE source = ?3 AND ${isAskedFor}) AS paid
     CROSS JOIN addresses USING (idx) CROSS JOIN pending_payments AS best ON best.source = ?3 AND best.hash = (
       SELECT hash FROM pending_payments INDEXED BY pending_payments_amount WHERE source = ?3 AND idx = paid.idx
       AND hash NOT IN (SELECT value FROM json_each(?4)) AND ${IS_UNCLAIMED} ORDER BY amount DESC LIMIT 1
     ) ORDER BY amount DESC`,
    ...args,
    sourceOf(tx),
    JSON.stringify(query.skipHashes),
  );
  const jobs: Job[] = [];
  for (const { idx: index, key, active, hash, payer, sent_at, ...row } of largest) {
    const [invoice, amount] = [await findInvoice(tx, "idx", index), BigInt(row.amount)];
    const isWanted = invoice
      ? amount >= leastWanted(tx, invoice)
      : active && (settings.autoReceive || principal.actor === "owner") && amount >= BigInt(settings.minReceiveRaw);
    if (!isWanted) continue;
    const formats = { network, version: 0, algorithm: "V1", receiverAlgorithm: "V1" } as const;
    const receivable = { ...formats, hash, publicKey: payer, timestamp: sent_at, receiverPublicKey: key, amount };
    const later = invoice ? [] : await laterClaims(tx, index, [hash, ...query.skipHashes]);
    if (jobs.push({ index, kind: invoice ? "invoice" : "address", receivable, later }) === JOBS_OF_A_KIND) break;
  }
  // Markers are opened in order, because a scan reaches each only through the one before.
  const busy = await sql.all<{ idx: number; marker: number }>(
    `SELECT idx, marker FROM invoices INDEXED BY invoices_busy WHERE network = ?3 AND phase = 'busy' AND ${isAskedFor}
     AND (NOT marker OR idx = (SELECT min(idx) FROM invoices WHERE network = ?3 AND marker AND phase = 'busy'))
     LIMIT ${JOBS_OF_A_KIND}`,
    ...args,
    network,
  );
  const unpaid = busy.filter(({ idx }) => !jobs.some(({ index }) => index === idx));
  return [...jobs, ...unpaid.map(({ idx, marker }): Job => ({ index: idx, kind: marker ? "marker" : "invoice" }))];
}

/** The payments that an address is likely to receive next, in order. */
async function laterClaims(tx: Tx, index: number, skipHashes: Hex[]): Promise<Claim[]> {
  const rows = await tx.sql.all<{ hash: Hex; amount: string; sent_at: number }>(
    `SELECT hash, amount, sent_at FROM pending_payments INDEXED BY pending_payments_amount WHERE source = ? AND idx = ?
     AND hash NOT IN (SELECT value FROM json_each(?)) AND ${IS_UNCLAIMED} ORDER BY amount DESC LIMIT ?`,
    sourceOf(tx),
    index,
    JSON.stringify(skipHashes),
    MAX_DRAFTED,
  );
  return rows.map(({ hash, amount, sent_at }) => ({ hash, amount: BigInt(amount), timestamp: sent_at }))
    .filter(({ amount }) => amount >= BigInt(tx.profile.settings.minReceiveRaw));
}
