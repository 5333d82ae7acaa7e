import type { Amount } from "../protocol/amount.ts";
import type { Price } from "../protocol/quote.ts";
import type { OwnAddress, Payee, Waiting } from "../vault/owner_api.ts";
import { describeOutline } from "./batches.ts";
import { fitQuotes, quoted, quotedId, quotedLines } from "./quoting.ts";
import { describeTime } from "./time.ts";
import { withWorth } from "./worth.ts";

// What the owner reads about one payment: at the terminal, on the dashboard and in the MCP client.

/** Anyone else's words in `value` are quoted, and come last, so that nothing of ours follows them. */
export type Fact = { name: string; value: string; isWarning?: boolean };

/** A client's dialog has a width that we cannot know, so quotes are broken for a narrow one. */
const DIALOG_COLUMNS = 60;

/** @example describeOwn({ index: 2 }) // "this wallet, index 2" */
export function describeOwn({ index, invoiceId }: Omit<OwnAddress, "address">): string {
  return `this wallet, ${invoiceId === undefined ? `index ${index}` : `invoice ${quotedId(invoiceId)}`}`;
}

export function describePayee({ address, label, own, paid, lookAlike }: Payee): Fact[] {
  const namer = ({ setBy }: { setBy: string }) => setBy === "owner" ? "named by you" : "named by an agent";
  const history = paid &&
    `${paid.total.atto} ATTO in ${paid.count} ${paid.count === 1 ? "payment, on" : "payments, last on"} ` +
      describeTime(paid.lastAt);
  return [
    { name: "To", value: address },
    own && { name: "Whose", value: describeOwn(own) },
    { name: "Name", value: label ? `${namer(label)}: ${quoted(label.label)}` : "none" },
    lookAlike && {
      name: "Warning",
      value: `this name looks like another address's, ${namer(lookAlike)}: ${quoted(lookAlike.label)}`,
      isWarning: true,
    },
    { name: "Paid before", value: history ?? "no, never", isWarning: !paid },
  ].filter((fact) => fact !== undefined);
}

export function warnOfRepeat(amount: Amount, { recoveredRaw }: Payee): Fact[] {
  const value = "probably: this very amount has gone to this address in a send that this profile did not sign";
  return recoveredRaw.includes(amount.raw) ? [{ name: "Paid already", value, isWarning: true }] : [];
}

function describePurchase(resource: string | undefined): Fact[] {
  return resource === undefined ? [] : [{ name: "Buys", value: quoted(resource) }];
}

/** A payment that waits for the owner. */
export function describeWaiting(waiting: Waiting, payee: Payee, price?: Price): Fact[] {
  const { requestId, agent, amount, reason, resource, budget, expiresAt } = waiting;
  return [
    ...agent === undefined ? [] : [{ name: "Agent", value: agent }],
    { name: "Amount", value: withWorth(amount.raw, price) },
    ...waiting.batch ? describeOutline(waiting.batch) : describePayee(payee),
    ...warnOfRepeat(amount, payee),
    ...describePurchase(resource),
    ...budget === undefined ? [] : [{ name: "Budget", value: quotedId(budget) }],
    ...waiting.batch ? [] : [{ name: "Agent's reason", value: reason ? quotedLines(reason) : "none given" }],
    { name: "Request ID", value: quotedId(requestId) },
    { name: "Waits until", value: describeTime(expiresAt) },
  ];
}

/** The question that an MCP client puts to its user, who agrees by typing `expected`. */
export function clientQuestion(
  { amount, reason, resource }: Pick<Waiting, "amount" | "reason" | "resource">,
  payee: Payee,
  price?: Price,
) {
  const facts = [
    ...describePayee(payee).filter(({ name }) => name !== "To"),
    ...warnOfRepeat(amount, payee),
    ...describePurchase(resource),
    ...reason ? [{ name: "The agent's reason, unchecked", value: quotedLines(reason) }] : [],
  ];
  const lines = [
    `Pay ${withWorth(amount.raw, price)} to ${payee.address}?`,
    ...facts.map(({ name, value }) => `${name}: ${value}`),
  ];
  return { message: fitQuotes(lines.join("\n"), DIALOG_COLUMNS), expected: amount.atto };
}

export const REFUND_WARNING =
  "A refund goes to the address that paid. An exchange's address may not credit it to the payer.";
