import type { Movement, Payment, readPaymentStory } from "../vault/owner_api.ts";
import { describeOwn, type Fact } from "./payments.ts";
import { quoted, quotedId, quotedLines } from "./quoting.ts";
import { describeTime } from "./time.ts";
import { withWorth } from "./worth.ts";

// What the owner reads about a payment that has been made, or begun.

type Story = Awaited<ReturnType<typeof readPaymentStory>>;

export const STATUS_WORDS = {
  reserved: "Sending",
  signed: "Sending",
  unknown: "Not confirmed",
  published: "Confirmed",
  failed: "Failed",
};

export const MAKER_WORDS = {
  agent: (name?: string) => name ? `the agent ${name}` : "the default agent",
  owner: () => "you",
  elsewhere: () => "another wallet program, or a copy of this profile",
};

const FAILURE_WORDS: Record<NonNullable<Payment["failure"]>, string> = {
  displaced: "another block took its place",
  "paid-elsewhere": "another copy of this wallet had just made the same payment",
  cancelled: "you cancelled it",
  rejected: "you rejected it",
  voided: "the seller did not take it in time",
};

export function describeStory({ payment, movement, approvedBy, price }: Story): Fact[] {
  const { amount, address, own, name, nameNow, madeBy, agent, status } = movement;
  const { failure, quote, reason, budget, purchase, publishedAt, hash } = payment;
  const facts = {
    Amount: withWorth(amount.raw, price),
    "Asked as": quote && `$${quote.usd}, at the price of ${quote.priceDate}`,
    Status: STATUS_WORDS[status] + (failure ? `, and nothing was paid: ${FAILURE_WORDS[failure]}` : ""),
    Cancelling: payment.cancelRequested && !failure && status !== "published" ? "yes, and not settled yet" : undefined,
    To: address,
    Whose: own && describeOwn(own),
    "Name then": name ? describeName(name) : "none",
    "Name now": nameNow && describeName(nameNow),
    "Asked by": MAKER_WORDS[madeBy!](agent) + (payment.withdrawal ? ", as a withdrawal" : ""),
    "Approved by": madeBy === "agent" ? describeApprover(payment, approvedBy) : undefined,
    Reason: reason && quotedLines(reason),
    Bought: purchase && quoted(purchase.resource),
    Budget: budget && quotedId(budget),
    Made: describeTime(payment.createdAt),
    Confirmed: publishedAt && describeTime(publishedAt),
    From: `index ${payment.index}`,
    "Request ID": quotedId(payment.requestId),
    Block: hash,
  };
  return Object.entries(facts).flatMap(([name, value]) => value ? [{ name, value }] : []);
}

function describeName({ label, setBy }: NonNullable<Movement["name"]>): string {
  return `${setBy ? `named by ${setBy === "owner" ? "you" : "an agent"}: ` : ""}${quoted(label)}`;
}

function describeApprover({ approved }: Payment, by: Story["approvedBy"]): string {
  if (!by) return approved ? "you" : "nobody: it was within the limits";
  const who = by.place === "client" ? "the user of the MCP client" : `you, through ${quotedId(by.client)}`;
  return `${who}, on ${describeTime(by.at)}`;
}
