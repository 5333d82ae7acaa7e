import { DAY_MS } from "../../core/clock.ts";
import { toAddress } from "../../protocol/address.ts";
import { type Amount, RAW_PER_ATTO, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { labelKey } from "../accounts/labels.ts";
import type { Tx } from "../context.ts";
import { findRow } from "../db/batches.ts";
import { readPrice } from "../db/prices.ts";
import { findApproval } from "../grant/approvals.ts";
import { type PaymentRow, toPayment, UNFINISHED, unfinishedPayments } from "../journal/payments.ts";
import { requirePayment } from "../journal/queries.ts";
import { PAYER, REST, WHOLE } from "../journal/summary.ts";
import {
  CLAIM_COLUMNS,
  CLAIM_INVOICE,
  claimMovement,
  type ClaimRow,
  INCOME,
  type Movement,
  paymentMovement,
  withNames,
} from "./activity.ts";

export type PaymentFilter = {
  /** Part of a name or of an address. */
  payee?: string;
  /** Part of a reason, or of the ID or memo of the invoice that was paid. */
  reason?: string;
  /** An agent's name, "(owner)", or "*" for sends that this profile did not sign. */
  agent?: string;
  /** Without it, every payment that was sent. */
  status?: "published" | "unfinished" | "failed" | "received";
  sinceMs?: number;
  beforeMs?: number;
};

/** Without a status in the filter, `total` is of the confirmed payments among those that match. */
type PaymentMatches = { count: number; total: Amount; items: Movement[] };

/** SQL of our own, then its values. */
type Condition = [sql: string, ...values: (string | number)[]];
type Search = { source: string; order: string; conditions: (Condition | false | "" | undefined)[] };

// These two are spelled exactly as in the index `payments_search`, from which alone SQLite then answers.
const NAME = "ifnull(details ->> 'label', details ->> '$.knownAs.label')";
const REASON = "details ->> 'reason'";
const STUCK_AFTER_MS = 30_000;
const BATCH_SHOWN_MS = 7 * DAY_MS;
const LABELLED = "SELECT address FROM labels WHERE network = ? AND instr(label_key, ?)";

/** Newest first. A limit of -1 gives all that match. */
export async function searchPayments(
  tx: Tx,
  filter: PaymentFilter,
  offset: number,
  limit: number,
): Promise<PaymentMatches> {
  const isIncome = filter.status === "received";
  const { source, order, conditions } = isIncome ? await incomeSearch(tx, filter) : paymentSearch(tx, filter);
  const { sinceMs = 0, beforeMs = Number.MAX_SAFE_INTEGER } = filter;
  const given = [...conditions, [`${order} >= ? AND ${order} < ?`, sinceMs, beforeMs]].filter(Array.isArray);
  const matching = `FROM ${[source, ...given.map(([sql]) => sql)].join(" AND ")}`;
  const values = [tx.profile.settings.network, ...given.flatMap(([, ...values]) => values)];
  const counted = filter.status ? "" : "FILTER (WHERE status = 'published')";
  const { count, whole, rest } = (await tx.sql.get<{ count: number; whole: string | null; rest: string | null }>(
    `SELECT count(*) AS count, CAST(sum(${WHOLE}) ${counted} AS TEXT) AS whole,
     CAST(sum(${REST}) ${counted} AS TEXT) AS rest ${matching}`,
    ...values,
  ))!;
  const page = `rowid IN (SELECT rowid ${matching} ORDER BY ${order} DESC LIMIT ? OFFSET ?) ORDER BY ${order} DESC`;
  const select = <Row>(from: string) => tx.sql.all<Row>(`SELECT ${from} WHERE ${page}`, ...values, limit, offset);
  const items = count === 0
    ? []
    : isIncome
    ? (await select<ClaimRow>(`${CLAIM_COLUMNS} FROM blocks`)).map(claimMovement)
    : (await select<PaymentRow>("* FROM payments")).map(toPayment).map(paymentMovement);
  const total = toAmount(BigInt(whole ?? 0) * RAW_PER_ATTO + BigInt(rest ?? 0));
  return { count, total, items: await withNames(tx, items) };
}

function paymentSearch({ profile }: Tx, { payee, reason, agent, status }: PaymentFilter): Search {
  const isPayee = (text: string) =>
    anyOf([
      contains(NAME, text),
      [`destination IN (${LABELLED})`, profile.settings.network, labelKey(text)],
      ...isAddressPart(text) ? [contains("destination", text)] : [],
    ]);
  return {
    source: "payments INDEXED BY payments_search WHERE network = ?",
    order: "created_at",
    conditions: [
      status && (status === "unfinished" ? [UNFINISHED] : ["status = ?", status]),
      agent && [`${PAYER} = ?`, agent],
      reason && contains(REASON, reason),
      payee && isPayee(payee),
    ],
  };
}

function anyOf(conditions: Condition[]): Condition {
  return [`(${conditions.map(([sql]) => sql).join(" OR ")})`, ...conditions.flatMap(([, ...values]) => values)];
}

/** Blocks hold their payer's public key, so each payer's address is worked out here. */
async function incomeSearch({ sql, profile: { settings } }: Tx, { payee, reason }: PaymentFilter): Promise<Search> {
  const payersNamed = async (text: string) => {
    const rows = await sql.all<{ address: string }>(LABELLED, settings.network, labelKey(text));
    const labelled = new Set(rows.map(({ address }) => address));
    const payers = await sql.all<{ payer: Hex }>(`SELECT DISTINCT payer FROM ${INCOME}`, settings.network);
    const isNamed = (address: string) =>
      labelled.has(address) || (isAddressPart(text) && address.includes(text.toLowerCase()));
    return JSON.stringify(payers.map(({ payer }) => payer).filter((payer) => isNamed(toAddress(payer))));
  };
  return {
    source: INCOME,
    order: "decided_at",
    conditions: [
      reason && contains(CLAIM_INVOICE, reason),
      payee && ["payer IN (SELECT value FROM json_each(?))", await payersNamed(payee)],
    ],
  };
}

/** A short word turns up by chance in some address. */
function isAddressPart(text: string): boolean {
  return /^(atto:\/\/[a-z2-7]*|[a-z2-7]{6,})$/i.test(text);
}

/** LIKE is the quicker, but ignores the case of ASCII letters only. */
function contains(expression: string, text: string): Condition {
  if (/^[ -~]*$/.test(text)) return [`${expression} LIKE ? ESCAPE '\\'`, `%${text.replace(/[%_\\]/g, "\\$&")}%`];
  const anyCase = (letter: string) => {
    const cases = [letter, letter.toLowerCase(), letter.toUpperCase()].filter((form) => [...form].length === 1);
    return `[${[...new Set(cases)].join("")}]`;
  };
  return [`${expression} GLOB ?`, `*${text.normalize("NFC").replace(/[\p{L}*?[]/gu, anyCase)}*`];
}

/** One payment, with its approval if it needed one. */
export async function readPaymentStory(tx: Tx, requestId: string) {
  const payment = await requirePayment(tx, requestId);
  const approval = await findApproval(tx, payment.requestId);
  const approvedBy = approval && await tx.sql.get<{ at: number; client: string; place: "owner" | "client" }>(
    `SELECT at, client, data ->> 'where' AS place FROM receipts
     WHERE kind = 'approval.approved' AND data ->> 'requestId' = ? ORDER BY seq DESC LIMIT 1`,
    payment.requestId,
  );
  const [movement] = await withNames(tx, [paymentMovement(payment)]);
  const isBatchRow = !!await findRow(tx.sql, payment.requestId);
  return { payment, movement: movement!, approvedBy, isBatchRow, price: await readPrice(tx) };
}

/** The payments that have stayed unfinished for longer than a call takes to make one. */
export async function listStuckPayments(tx: Tx): Promise<Movement[]> {
  const stuck = (await unfinishedPayments(tx)).filter(({ status, createdAt }) =>
    status === "unknown" || tx.now - createdAt > STUCK_AFTER_MS
  );
  return await withNames(tx, stuck.map(paymentMovement));
}

/** The last week's batches that have begun, are not cancelled, and whose last row is not paid. */
export async function listBatchesUnderWay({ sql, profile, now }: Tx) {
  const rowsPaid = "payments WHERE request_id > id || '#' AND request_id < id || '$' AND +status = 'published'";
  const rows = await sql.all<{ id: string; total_raw: string; count: number; paid: number }>(
    `SELECT id, total_raw, outline ->> 'rows' AS count, (SELECT count(*) FROM ${rowsPaid}) AS paid FROM batches
     WHERE network = ? AND created_at > ? AND NOT cancelled AND EXISTS (SELECT 1 FROM ${rowsPaid})
     AND NOT EXISTS (SELECT 1 FROM approvals WHERE request_id = id AND status = 'rejected')
     AND NOT EXISTS (SELECT 1 FROM payments WHERE request_id = id || '#' || (outline ->> 'rows') AND status = 'published')
     ORDER BY created_at`,
    profile.settings.network,
    now - BATCH_SHOWN_MS,
  );
  return rows.map(({ id, total_raw, count, paid }) => ({ id, total: toAmount(BigInt(total_raw)), rows: count, paid }));
}
