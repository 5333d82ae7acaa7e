// What docs/reference/events.md says of each event. `deno check` fails here when a type or a field is not described.

import type { EventData } from "../../lib/vault/audit/events.ts";
import type { PublicEventType, ReceiptKindOf } from "../../lib/vault/audit/public_events.ts";
import type { Concern, CONDITION_TYPES } from "../../lib/vault/notify/concerns.ts";

export type EventEntry<Field extends PropertyKey = never> = {
  when: string;
  seenBy?: string;
  data: Record<Field, string> & Record<string, string>;
};

/** The fields of any member of a union. An event gives a receipt's `amountRaw` as `amount`. */
type FieldOf<Data> = Data extends Record<string, never> ? never
  : { [Name in keyof Data]-?: Name extends `${infer Amount}Raw` ? Amount : Name }[keyof Data];
/** A proposal's event leaves out the limits that its receipt records. */
type EventField<Type extends PublicEventType> = Type extends "proposal.waiting" ? "id"
  : FieldOf<EventData[ReceiptKindOf<Type>]>;
type ConditionField<Type> = FieldOf<Extract<Concern, { type: Type }>["data"]>;

const ITS_AGENT = "Only the agent that it belongs to sees it.";
const EVERY_AGENT = "Every agent sees it.";

const requestId = "The payment's request ID";
const REQUEST = {
  requestId: "The request ID of the payment, or the ID of the batch",
  destination: "The payee's address, or `(batch)`",
  amount: "The amount, or the batch's total",
};
const by = "`owner` or `agent`";
const agent = "The agent whose limit it is. Absent for the wallet's";

export const EVENTS: { [Type in PublicEventType]: EventEntry<EventField<Type>> } = {
  "payment.waiting": {
    when: "The owner is asked to approve a payment or a batch, or a freeze has taken an approval back.",
    seenBy: ITS_AGENT,
    data: REQUEST,
  },
  "payment.approved": {
    when: "The owner approves a payment or a batch.",
    seenBy: ITS_AGENT,
    data: { ...REQUEST, where: "`client` if it was approved in the MCP client's own dialog, and otherwise `owner`" },
  },
  "payment.rejected": {
    when: "The owner rejects a payment or a batch, or its agent withdraws it.",
    seenBy: ITS_AGENT,
    data: {
      ...REQUEST,
      by,
      where: "`owner`. Absent if it was withdrawn",
      reason: "The owner's reason, if they gave one",
      withdrawn: "`true` if it was withdrawn, and otherwise absent",
    },
  },
  "payment.confirmed": {
    when: "The network confirms a payment.",
    seenBy: ITS_AGENT,
    data: {
      requestId,
      destination: "The payee's address",
      amount: "What was paid",
      hash: "The block that paid it",
      budget: "The budget that it came from, if any",
    },
  },
  "payment.failed": {
    when: "A payment in the journal is proved to have paid nothing.",
    seenBy: ITS_AGENT,
    data: { requestId, failure: "[Why it failed](tools.md#a-payments-status)" },
  },
  "proposal.waiting": {
    when: "An agent proposes new limits.",
    seenBy: ITS_AGENT,
    data: { id: "The proposal's ID" },
  },
  "proposal.decided": {
    when: "A proposal is approved or rejected.",
    seenBy: ITS_AGENT,
    data: { id: "The proposal's ID", status: "`approved` or `rejected`", by },
  },
  "funds.received": {
    when: "The wallet has received a payment. These events add up to all that has come in, because forwarding an " +
      "invoice's funds, or merging accounts for a payment, gives none.",
    seenBy: "Every agent sees a payment to a saved address, but only its own agent sees one to an invoice.",
    data: {
      amount: "What was received",
      payer: "The address that sent it",
      address: "The address that it was sent to",
      index: "That address's index",
      hash: "The payer's block",
      receiveHash: "The wallet's block that received it",
      invoice: "The invoice's ID, if it paid one",
    },
  },
  "invoice.paid": {
    when: "An invoice's payments first reach its amount. This follows the `funds.received` of the payment that did so.",
    seenBy: ITS_AGENT,
    data: {
      invoice: "The invoice's ID",
      amount: "What it asked for. Absent if it names no amount",
      received: "All that it has received",
      late: "Whether that payment is dated after the invoice expired or was cancelled",
      address: "The invoice's address",
      network: "The network that it is on",
    },
  },
  "sale.settled": {
    when: "The facilitator has settled a payment to one of the wallet's addresses, or to any address in a profile " +
      "that has no wallet. The money is then received like any other, with its own `funds.received`.",
    seenBy: EVERY_AGENT,
    data: {
      amount: "What was paid",
      payer: "The buyer's address",
      address: "The address that was paid",
      hash: "The buyer's block",
      resource: "The URL that was sold, without its query, if it is known",
    },
  },
  "wallet.paused": {
    when: "The wallet has paused its agents' spending.",
    seenBy: EVERY_AGENT,
    data: {
      cause: "`rollback` if the profile was put back or copied, or `unknown-send` for a send that it did not sign",
    },
  },
  "wallet.frozen": { when: "Someone has frozen the wallet.", seenBy: EVERY_AGENT, data: { by } },
  "node.down": {
    when: "The node has stopped answering.",
    seenBy: EVERY_AGENT,
    data: { code: "The [error code](errors.md)" },
  },
  "node.up": {
    when: "The node answers again.",
    seenBy: EVERY_AGENT,
    data: { downMs: "How long it was down, in milliseconds" },
  },
};

export const WARNINGS: { [Type in typeof CONDITION_TYPES[number]]: EventEntry<ConditionField<Type>> } = {
  "limit.low": {
    when: "At least lib/vault/notify/concerns.ts#NEARLY_USED_PERCENT% of a rolling cap is used.",
    data: { agent, days: "The days that the cap covers", limit: "The cap", remaining: "What is left of it" },
  },
  "grant.expiring": {
    when: "The wallet's or an agent's access ends within lib/vault/notify/concerns.ts#EXPIRY_NOTICE_MS.",
    data: { agent, expiresAt: "When it ends, in milliseconds since 1970" },
  },
  "receiving.failing": {
    when: "For lib/vault/notify/concerns.ts#FAILING_FOR_MS, a pending payment has not been received, or the node's " +
      "stream of them has failed.",
    data: {
      pending: "The amount that is not being received, if that is the cause",
      code: "The stream's [error code](errors.md), if that is the cause",
      forMs: "The least time for which it has been failing, in milliseconds",
      locked: "Whether the key file is locked",
    },
  },
};
