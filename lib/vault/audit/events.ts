import type { ErrorCode } from "../../core/error_codes.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { BriefGrant } from "../db/allowlists.ts";
import type { Grant } from "../db/grant_terms.ts";
import type { KeyStore, Settings } from "../db/profile_row.ts";

type Nothing = Record<string, never>;
type OfPayment = { requestId: string; destination: string; amountRaw: bigint | string; budget?: string };
type OfSignature = OfPayment & { index: number; hash: Hex; step?: string };
type OfBlock = { index: number; hash: Hex; amountRaw: bigint; requestId?: string; representative?: Hex };
type OfIncome = { index: number; address: string; payer: string; amountRaw: bigint; hash: Hex; receiveHash: Hex };
type OfGrant = BriefGrant<Grant> & {
  agent?: string;
  budgets: Record<string, { from: string | null; to: string | null }>;
};

/** Every type of event, with what it records. Each change to a profile commits together with one of these. */
export type EventData = {
  "address.saved": { index: number; active: boolean };
  "agent.added": { name: string };
  "agent.removed": { name: string };
  "agent.token": { name: string };
  "approval.asked": OfPayment;
  "approval.approved": OfPayment & { where: "owner" | "client" };
  "approval.rejected": OfPayment & { where: "owner" | "client"; reason?: string };
  "approval.withdrawn": OfPayment;
  "backup.scheduled": { everyMs: number; keep: number };
  "backup.unscheduled": Nothing;
  "batch.cancelled": { requestId: string };
  "batch.made": { requestId: string; rows: number; amountRaw: bigint; digest: string };
  "block.cancel": OfBlock;
  "block.change": OfBlock;
  "block.gather": OfBlock;
  "block.receive": OfBlock;
  "block.sweep": OfBlock;
  "funds.received": OfIncome;
  "grant.changed": OfGrant;
  "invoice.created": { id: string; index: number; amountRaw?: bigint };
  "invoice.cancelled": { id: string; index: number };
  "invoice.received": OfIncome & { invoice: string };
  "invoice.paid": {
    invoice: string;
    network: string;
    address: string;
    amountRaw?: string;
    receivedRaw: bigint;
    late: boolean;
  };
  "label.set": { address: string; label: string };
  "label.removed": { address: string; label: string };
  "message.signed": { index: number; sha256: Hex };
  "node.down": { code: ErrorCode };
  "node.up": { downMs: number };
  "notify.added": { id: string; kind: string; buttons: boolean };
  "notify.removed": { id: string };
  "original.imported": Grant & { payments: number };
  "payment.gathering": OfSignature;
  "payment.signed": OfSignature;
  "payment.published": OfPayment & { hash: Hex };
  "payment.reappeared": OfPayment & { hash: Hex };
  "payment.redated": { requestId: string; from: number; to: number };
  "payment.failed": { requestId: string; failure: string };
  "payment.cancel-requested": { requestId: string };
  "proposal.made": OfGrant & { id: string };
  "proposal.approved": { id: string };
  "proposal.rejected": { id: string };
  "refused": { code: ErrorCode; why: string; [about: string]: unknown };
  "refused.more": { until: number };
  "sale.settled": { hash: Hex; payer: string; address: string; amountRaw: bigint; resource?: string };
  /** `counted` is false for a transfer inside the pool, whose funds are still under the limits. */
  "send.unknown": {
    index: number;
    hash: Hex;
    destination: string;
    amountRaw: bigint;
    sentAt: number;
    counted: boolean;
  };
  "settings.changed": Settings & { access?: Grant["access"] };
  "terms.accepted": { version: string };
  "wallet.created": { fingerprint: string; store: KeyStore };
  "wallet.stored": { from: KeyStore; to: KeyStore };
  "wallet.exported": Nothing;
  "wallet.revealed": Nothing;
  "wallet.restored": { backedUpAt: number; store: KeyStore };
  "wallet.caught-up": { recovered: number };
  "wallet.frozen": Nothing;
  "wallet.unfrozen": Nothing;
  "wallet.paused": { cause: "unknown-send" | "rollback" };
  "wallet.resumed": Nothing;
  "wallet.shared": { shared: boolean };
  "wallet.locked": Nothing;
  "wallet.locked.more": { until: number };
  "wallet.unlocked": { servers: number };
  "wallet.protected": Nothing;
  "wallet.unprotected": Nothing;
};

export type EventType = keyof EventData;
