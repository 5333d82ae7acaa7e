import type { Failure } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { quotedId } from "../../presenters/quoting.ts";
import { bold, facts, green, red, yellow } from "../layout.ts";
import { priceText } from "./payments.ts";
import { usageView } from "./usage.ts";
import { atto, failureText, jsonText, list, named, nextPage, optionalText, paragraphs, time } from "./values.ts";
import type { View, Views } from "./values.ts";

function doubtOf(mayBeBehind?: boolean, problem?: Failure): string {
  return [mayBeBehind && "A recent payment may not show yet.", problem && failureText(problem)]
    .filter((words) => typeof words === "string").map(yellow).join(" ");
}

const invoiceView: View<"invoice_get"> = ({ invoice, problem, ...names }) => {
  const payments = invoice.payments.map(({ receivedAt, amount, payer, late }) => (
    { Received: time(receivedAt), Amount: atto(amount.raw), From: named(names, payer), Late: late ? "late" : "" }
  ));
  return paragraphs(
    facts({
      Invoice: quotedId(invoice.id),
      Status: invoice.status,
      Amount: invoice.amount ? atto(invoice.amount.raw) : "any",
      "Priced at": invoice.quote &&
        `$${invoice.quote.usd}, fixed at $${invoice.quote.priceUsd} for 1 ATTO on ${invoice.quote.priceDate}`,
      Received: atto(invoice.received.raw),
      Refunded: invoice.refunded && atto(invoice.refunded.raw),
      Pending: invoice.pending && yellow(`${atto(invoice.pending.raw)}, seen but not yet received`),
      Withdrawn: invoice.withdrawn && red(`${atto(invoice.withdrawn.raw)}, which the node no longer bears out`),
      Memo: optionalText(invoice.memo),
      "Pay to": invoice.uri,
      Link: invoice.link,
      Created: time(invoice.createdAt),
      Expires: invoice.expiresAt === undefined ? undefined : time(invoice.expiresAt),
      Cancelled: invoice.cancelledAt === undefined ? undefined : time(invoice.cancelledAt),
    }),
    list(payments, "", ["Amount"]),
    doubtOf(invoice.mayBeBehind, problem),
  );
};

const invoicesView: View<"invoice_list"> = ({ items, nextCursor, problem }) => {
  const rows = items.map(({ createdAt, status, amount, received, pending, withdrawn, id, memo }) => ({
    Created: time(createdAt),
    Status: status,
    Amount: amount ? atto(amount.raw) : "any",
    Received: atto(received.raw),
    Pending: pending && atto(pending.raw),
    Withdrawn: withdrawn && atto(withdrawn.raw),
    Invoice: quotedId(id),
    Memo: optionalText(memo),
  }));
  return paragraphs(
    list(rows, "No invoices.", ["Amount", "Received", "Pending", "Withdrawn"]),
    doubtOf(items.some(({ mayBeBehind }) => mayBeBehind), problem),
    nextPage(nextCursor),
  );
};

const detailText = (value: unknown) => typeof value === "object" ? jsonText(value) : quotedId(`${value}`);

const receiptsView: View<"audit_list"> = ({ items, nextCursor }) => {
  const rows = items.map(({ seq, at, kind, actor, agent, client, data }) => ({
    Number: `${seq}`,
    Time: time(at),
    What: plainText(kind),
    Who: actor,
    Agent: agent && plainText(agent),
    Client: client && quotedId(client),
    Details: Object.entries(data).map(([name, value]) => `${plainText(name)}=${detailText(value)}`).join(" "),
  }));
  return paragraphs(list(rows, "No receipts.", ["Number"]), nextPage(nextCursor));
};

const proposalView: View<"limits_propose"> = ({ proposal, approval }) => {
  if (!approval) return "The tighter limits are in force. `atto-mcp limits status` shows them.";
  const rows = Object.entries(approval.changes).map(([part, { from, to }]) => (
    { Part: quotedId(part), Now: jsonText(from ?? null), Proposed: jsonText(to ?? null) }
  ));
  return paragraphs(
    list(rows, ""),
    `Nothing has changed yet. Until ${time(proposal.expiresAt)} the owner can approve this in a terminal:\n  ` +
      plainText(approval.commands.atto),
  );
};

export const recordViews = {
  invoice_create: invoiceView,
  invoice_get: invoiceView,
  invoice_refund: ({ refunds, more, warning, ...rest }) =>
    paragraphs(
      refunds.map(({ amount, destination }) => `Returned ${atto(amount.raw)} to ${named(rest, destination)}.`).join(
        "\n",
      ) ||
        "Everything has been refunded already.",
      warning,
      more !== undefined && yellow(`${more} more are left. Run this again for them.`),
      invoiceView(rest),
    ),
  invoice_cancel: invoiceView,
  invoice_list: invoicesView,
  limits_get: usageView,
  limits_propose: proposalView,
  audit_list: receiptsView,
  audit_verify: ({ count, head, problem }) =>
    problem
      ? `${red("The audit record is NOT intact.")} At receipt ${problem.seq}: ${plainText(problem.message)}`
      : `${green("The audit record is intact.")}\n${facts({ Receipts: `${count}`, "Newest hash": plainText(head) })}`,
  metrics_get: ({ metrics }) =>
    list(
      metrics.map(({ name, date, value }) => (
        { Metric: plainText(name), Date: plainText(date), Value: plainText(value) }
      )),
      "No metrics.",
      ["Value"],
    ),
  price_quote: (quote) => `${atto(quote.amount.raw)} is ${priceText(quote)}. That is a daily reference, not an offer.`,
  terms_get: ({ title, version, text, accepted }) =>
    paragraphs(
      bold(`${title} (version ${version})`),
      text,
      accepted ? "These terms are accepted." : `To accept them: \`atto-mcp terms accept ${version} --accepted\``,
    ),
  terms_accept: ({ version }) => `Version ${plainText(version)} of the terms is accepted.`,
} satisfies Views;
