import { DEFAULT_AGENT } from "../../core/principal.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Network } from "../../protocol/network.ts";
import type { Quote } from "../../protocol/quote.ts";
import { labelKey } from "../accounts/labels.ts";
import type { Actor, Tx } from "../context.ts";
import { isVisible, shownId } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";

/** `payment_states.ts` says what each status means, and holds every change from one to another. */
export type Status = "reserved" | "signed" | "unknown" | "published" | "failed";

/** One half of a transfer between the wallet's own accounts, made so that one of them can pay. */
export type PlanStep = {
  id: string;
  kind: "send" | "receive";
  index: number;
  sourceAddress: string;
  destination: string;
  raw: string;
  sourceStepId?: string;
};

/** The accounts that a payment reserves, and what must happen first, in order. */
export type Plan = { indexes: number[]; steps: PlanStep[] };

/** What makes a payment a purchase, whose block a seller publishes. */
export type Purchase = {
  site?: string;
  resource: string;
  /** How long after it was signed the block is voided. */
  holdMs: number;
  voiding?: true;
};

export type Payment = {
  requestId: string;
  network: Network;
  destination: string;
  /** The label that it was paid by, as it was saved then. */
  label?: string;
  /** The label that its destination had when it was made, however it was addressed. */
  knownAs?: { label: string; setBy: Actor };
  amountRaw: bigint;
  budget?: string;
  status: Status;
  createdAt: number;
  index: number;
  sourceAddress: string;
  selection: "automatic" | "explicit";
  plan: Plan;
  actor: Actor;
  /** Who may read it. The owner's payments go with the default agent's. */
  agent: string;
  /** The owner took out their own funds, outside every limit. */
  withdrawal?: true;
  approved: boolean;
  reason?: string;
  metadata?: Record<string, unknown>;
  quote?: Quote;
  purchase?: Purchase;
  /** Of the block that pays the destination. */
  hash?: Hex;
  /** Our clock and the node's when that block was signed. */
  signedAt?: { ours: number; node: number };
  /** When it starts to count in rolling limits: the later of the two clocks at its confirmation. */
  publishedAt?: number;
  /** The earlier clock, if the two disagreed. It takes over if `publishedAt` turns out to lie in the future. */
  otherDate?: number;
  failure?: "displaced" | "paid-elsewhere" | "cancelled" | "rejected" | "voided";
  cancelRequested?: true;
  /** Found on the chain without having been signed here, so its real request ID is lost. */
  recovered?: true;
  /** Begun by the original. It may have been paid another way since, so only a retry of its own ID finishes it. */
  imported?: true;
  /** Present during its first call only. `on` is the one head that a second block may follow. */
  rebuild?: { until: number; on?: Hex };
};

export type PaymentRow = {
  seq: number;
  request_id: string;
  network: Network;
  destination: string;
  budget: string | null;
  amount_raw: string;
  status: Status;
  created_at: number;
  details: string;
  agent: string;
};

type Details = Omit<
  Payment,
  "requestId" | "network" | "destination" | "budget" | "amountRaw" | "status" | "createdAt" | "agent"
>;

export function toPayment(row: PaymentRow): Payment {
  return {
    ...parseStored<Details>(row.details),
    requestId: row.request_id,
    network: row.network,
    destination: row.destination,
    budget: row.budget ?? undefined,
    amountRaw: BigInt(row.amount_raw),
    status: row.status,
    createdAt: row.created_at,
    agent: row.agent,
  };
}

/** `isUnfinished`, in SQL. */
export const UNFINISHED = "status IN ('reserved', 'signed', 'unknown')";

export function isUnfinished({ status }: Payment): boolean {
  return status !== "published" && status !== "failed";
}

export async function findPayment({ sql }: Tx, requestId: string): Promise<Payment | undefined> {
  const row = await sql.get<PaymentRow>("SELECT * FROM payments WHERE request_id = ?", requestId);
  return row && toPayment(row);
}

/** The payments on the current network that hold allowance, oldest first. */
export async function unfinishedPayments({ sql, profile }: Tx): Promise<Payment[]> {
  const rows = await sql.all<PaymentRow>(
    `SELECT * FROM payments INDEXED BY payments_status
     WHERE ${UNFINISHED} AND network = ? ORDER BY seq`,
    profile.settings.network,
  );
  return rows.map(toPayment);
}

/** Who is paid, and how much, is written once and never updated. */
export async function savePayment({ sql }: Tx, payment: Payment): Promise<void> {
  const { requestId, network, destination, budget, amountRaw, status, createdAt, agent, ...details } = payment;
  await sql.run(
    `INSERT INTO payments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (request_id) DO UPDATE SET status = excluded.status, details = excluded.details`,
    requestId,
    network,
    destination,
    details.label === undefined ? null : labelKey(details.label),
    budget ?? null,
    amountRaw.toString(),
    status,
    createdAt,
    JSON.stringify(details),
    agent,
  );
}

/** The payment as the caller may see it. Under an ID that binds every agent, its words stay with the one who wrote them. */
export function asSeenBy(tx: Tx, payment: Payment): Payment {
  const seen = { ...payment, requestId: shownId(tx, payment.requestId) };
  if (isVisible(tx, payment)) return { ...seen, budget: payment.budget && shownId(tx, payment.budget) };
  const words = { label: undefined, knownAs: undefined, reason: undefined, metadata: undefined, purchase: undefined };
  return { ...seen, ...words, agent: DEFAULT_AGENT, budget: undefined };
}
