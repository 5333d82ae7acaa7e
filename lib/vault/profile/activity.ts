import { toAddress } from "../../protocol/address.ts";
import { type Amount, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import { labelsOf } from "../accounts/labels.ts";
import { type OwnAddress, ownAddresses } from "../accounts/payees.ts";
import type { Actor, Tx } from "../context.ts";
import { type Payment, type PaymentRow, type Status, toPayment } from "../journal/payments.ts";
import { toBriefRecord } from "../journal/records.ts";

export const SHOWN_MOVEMENTS = 10;

/** Money in or out. `name` and `reason` may be an agent's words. */
export type Movement = {
  /** The block's hash, or the request ID while there is no block. */
  key: string;
  direction: "in" | "out";
  at: number;
  address: string;
  amount: Amount;
  status: Status;
  requestId?: string;
  /** What the address was called when it was paid. */
  name?: { label: string; setBy?: Actor };
  /** What it is called now, if that differs. */
  nameNow?: { label: string; setBy: Actor };
  own?: OwnAddress;
  reason?: string;
  budget?: string;
  /** Present for a named agent's payment. */
  agent?: string;
  /** Who made a payment. "elsewhere" is another wallet program, or another copy of this one. */
  madeBy?: Actor | "elsewhere";
  withdrawal?: true;
};

export type ClaimRow = { hash: Hex; payer: Hex; amount_raw: string; decided_at: number; invoice: string | null };

/** What others have paid to this wallet. The network is the first argument. */
export const INCOME = `blocks INDEXED BY blocks_claim WHERE send_hash IS NOT NULL AND network = ?
  AND state = 'confirmed' AND payer NOT IN (SELECT public_key FROM addresses)`;
export const CLAIM_INVOICE =
  "(SELECT id || ifnull(': ' || memo, '') FROM invoices WHERE network = blocks.network AND idx = blocks.idx)";
export const CLAIM_COLUMNS = `hash, payer, amount_raw, decided_at, ${CLAIM_INVOICE} AS invoice`;

/**
 * The newest payments in and out: those recorded here, and those of `onChain` that another wallet program made.
 * Anyone can send dust, so what came in takes at most half of the places that payments could fill.
 */
export async function readActivity(tx: Tx, onChain: Movement[]): Promise<Movement[]> {
  const { sql, profile: { settings: { network } } } = tx;
  const newest = "ORDER BY rowid DESC LIMIT ?";
  const paid = await sql.all<PaymentRow>(
    `SELECT * FROM payments WHERE +network = ? ${newest}`,
    network,
    SHOWN_MOVEMENTS,
  );
  const claims = await sql.all<ClaimRow>(`SELECT ${CLAIM_COLUMNS} FROM ${INCOME} ${newest}`, network, SHOWN_MOVEMENTS);
  const all = await withNames(tx, [
    ...paid.map(toPayment).map(paymentMovement),
    ...claims.map(claimMovement),
    ...onChain,
  ]);
  // A transfer between the wallet's own addresses appears only if it was made as a payment.
  const distinct = [...Map.groupBy(all, ({ key }) => key).values()].map((copies) => copies[0]!)
    .filter(({ own, requestId }) => !own || requestId !== undefined)
    .sort((a, b) => b.at - a.at);
  const incoming = distinct.filter(({ direction }) => direction === "in");
  const room = SHOWN_MOVEMENTS - Math.min(distinct.length - incoming.length, SHOWN_MOVEMENTS / 2);
  return distinct.filter((movement) => incoming.indexOf(movement) < room).slice(0, SHOWN_MOVEMENTS);
}

/** Adds what each address is called now, and whether it is this wallet's. */
export async function withNames(tx: Tx, movements: Movement[]): Promise<Movement[]> {
  const addresses = [...new Set(movements.map(({ address }) => address))];
  const own = new Map((await ownAddresses(tx, addresses)).map((found) => [found.address, found]));
  const labels = new Map((await labelsOf(tx, addresses)).map(({ address, ...name }) => [address, name]));
  return movements.map((movement) => {
    const now = labels.get(movement.address);
    return {
      ...movement,
      nameNow: now?.label === movement.name?.label ? undefined : now,
      own: own.get(movement.address),
    };
  });
}

export function paymentMovement(payment: Payment): Movement {
  const { requestId, label, knownAs, reason, budget, withdrawal, status } = payment;
  return {
    key: payment.hash ?? `request ${requestId}`,
    direction: "out",
    at: payment.createdAt,
    address: payment.destination,
    amount: toAmount(payment.amountRaw),
    status,
    requestId,
    name: label === undefined || label === knownAs?.label ? knownAs : { label },
    reason,
    budget,
    agent: toBriefRecord(payment).agent,
    madeBy: payment.recovered ? "elsewhere" : payment.actor,
    withdrawal,
  };
}

export function claimMovement(row: ClaimRow): Movement {
  return {
    key: row.hash,
    direction: "in",
    at: row.decided_at,
    address: toAddress(row.payer),
    amount: toAmount(BigInt(row.amount_raw)),
    status: "published",
    reason: row.invoice === null ? undefined : `Invoice ${row.invoice}`,
  };
}
