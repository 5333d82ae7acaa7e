import { plainText } from "../../core/plain_text.ts";
import { quotedId, quotedLines } from "../../presenters/quoting.ts";
import type { JournalRecord, Quote } from "../../tools/generated/shapes.ts";
import type { Result } from "../../tools/types.ts";
import { facts, green, red, yellow } from "../layout.ts";
import { period } from "./usage.ts";
import { atto, failureText, jsonText, labelOf, list, named, nextPage, optionalText, paragraphs } from "./values.ts";
import { type Names, time, type View, type Views, yesNo } from "./values.ts";

export function priceText({ usd, priceUsd, priceDate }: Quote): string {
  return plainText(`${usd} USD, at ${priceUsd} USD for 1 ATTO on ${priceDate}`);
}

function ownSource(names: Names, address: string, index: number): string {
  return `${address} (${[`this wallet, index ${index}`, labelOf(names, address)].filter(Boolean).join("; ")})`;
}

/** Where the money would come from, and what allowance it would leave. */
export function routeFacts(preview: Result<"send_preview"> & Names): Record<string, string | undefined> {
  const { source, consolidation, remaining: { rolling, budgetRaw } } = preview;
  const when = preview.decision === "deny" ? "left" : "left after";
  return {
    Careful: preview.sameAs && yellow(`this amount has already gone to this address, as ${quotedId(preview.sameAs)}`),
    Price: preview.quote && priceText(preview.quote),
    From: source && ownSource(preview, source.address, source.index),
    "Merges first": consolidation?.map(({ index, raw }) => `${atto(raw)} from index ${index}`).join(", "),
    [`Limit ${when}`]: rolling.map(({ days, remainingRaw }) => `${atto(remainingRaw)} in ${period(days)}`).join(", ") ||
      undefined,
    [`Budget ${when}`]: budgetRaw && atto(budgetRaw),
  };
}

const DECISIONS = { allow: green("allow"), ask: yellow("ask for approval"), deny: red("deny") };

const previewView: View<"send_preview"> = (preview) =>
  facts({
    Decision: `${DECISIONS[preview.decision]} (rule: ${preview.rule})`,
    Why: preview.reason && failureText(preview.reason),
    Amount: atto(preview.amount.raw),
    To: named(preview, preview.destination),
    ...routeFacts(preview),
  });

const sentView: View<"send"> = (payment) =>
  paragraphs(
    "replayed" in payment && yellow("This request ID was already paid by an earlier call. Nothing more was sent."),
    `${"replayed" in payment ? "That call paid" : green("Paid")} ${atto(payment.transaction.block.amount!)} to ` +
      named(payment, payment.destination),
    facts({
      From: ownSource(payment, payment.sourceAddress, payment.index),
      Price: payment.quote && priceText(payment.quote),
      Budget: payment.budget && quotedId(payment.budget),
      "Request ID": quotedId(payment.requestId),
      Hash: payment.hash,
    }),
  );

function statusOf({ status, failure, cancelRequested, recovered }: JournalRecord): string {
  if (recovered) return yellow(`${status}, not signed here`);
  if (status === "published") return green(status);
  if (status === "failed") return red(failure ? `failed: ${failure}` : status);
  return yellow(cancelRequested ? `${status}, cancelling` : status);
}

/** Nothing for the default agent, so that a wallet with no other has no such column. */
function payerOf({ agent, withdrawal }: JournalRecord): string | undefined {
  return withdrawal ? "the owner's withdrawal" : agent && plainText(agent);
}

const recordView: View<"journal_get"> = ({ record, ...names }) =>
  facts({
    "Request ID": quotedId(record.id),
    By: payerOf(record),
    Status: statusOf(record),
    Amount: atto(record.raw),
    Price: record.quote && priceText(record.quote),
    To: named(names, record.destination),
    "Paid as": optionalText(record.destinationBinding?.label),
    From: record.sourceAddress ? ownSource(names, record.sourceAddress, record.index) : `index ${record.index}`,
    Budget: record.budget && quotedId(record.budget),
    Bought: optionalText(record.resource),
    Reason: record.reason && quotedLines(record.reason),
    Metadata: record.metadata && jsonText(record.metadata),
    Begun: time(record.createdAt),
    Confirmed: record.publishedAt === undefined ? undefined : time(record.publishedAt),
    Hash: record.hash,
  });

const journalView: View<"journal_list"> = (result) => {
  const rows = result.items.map((record) => ({
    Time: time(record.createdAt),
    By: payerOf(record),
    Status: statusOf(record),
    Amount: atto(record.raw),
    To: named(result, record.destination),
    Budget: record.budget && quotedId(record.budget),
    "Request ID": quotedId(record.id),
  }));
  return paragraphs(
    list(rows, "No payments.", ["Amount"]),
    rows.length > 0 ? `Paid, of these: ${atto(result.spent.raw)}` : "",
    nextPage(result.nextCursor),
  );
};

const poolView: View<"pool_get"> = (result) => {
  const rows = result.accounts.map(({ index, address, opened, balance, busy, workReady }) => ({
    Index: `${index}`,
    Address: address ?? "not derived yet",
    Balance: atto(balance.raw),
    State: !opened ? "empty" : busy ? "busy" : workReady ? "ready" : "needs work",
    Name: labelOf(result, address ?? ""),
  }));
  return paragraphs(
    list(rows, "", ["Index", "Balance"]),
    facts({
      Total: atto(result.total.raw),
      Available: atto(result.available.raw),
      "Merge accounts": yesNo(result.pool.consolidate),
    }),
  );
};

export const paymentViews = {
  send: sentView,
  send_preview: previewView,
  journal_get: recordView,
  journal_list: journalView,
  pool_get: poolView,
} satisfies Views;
