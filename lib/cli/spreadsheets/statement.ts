import { type Amount, sum, toAmount } from "../../protocol/amount.ts";
import { csvLines, textCell } from "../../presenters/csv.ts";
import type { Gathered } from "./gather.ts";
import type { Movement } from "./spool.ts";
import type { Tally } from "./tally.ts";

export type Summary = ReturnType<typeof summarise>;
type Line = Omit<Partial<Movement>, "type"> & { date: string; type: string; amount: Amount; balance: Amount };

/** The totals keep transfers between own accounts apart, so that `in` and `out` are what was earned and spent. */
export function summarise({ network, period, labels, tallies, movements, ownInRaw, ownOutRaw }: Gathered) {
  const total = (of: (tally: Tally) => bigint) => sum(tallies.map(of));
  const instant = (at?: number) => at === undefined ? null : new Date(at).toISOString();
  return {
    network,
    since: instant(period.sinceMs),
    before: instant(period.beforeMs),
    count: movements,
    totals: {
      opening: toAmount(total(({ openingRaw }) => openingRaw)),
      in: toAmount(total(({ inRaw }) => inRaw) - ownInRaw),
      out: toAmount(total(({ outRaw }) => outRaw) - ownOutRaw),
      ownIn: toAmount(ownInRaw),
      ownOut: toAmount(ownOutRaw),
      closing: toAmount(total(({ closingRaw }) => closingRaw)),
    },
    accounts: tallies.map(({ account: { address, index, invoiceId }, openingRaw, inRaw, outRaw, closingRaw }) => ({
      address,
      index,
      name: labels.get(address),
      invoiceId,
      opening: toAmount(openingRaw),
      in: toAmount(inRaw),
      out: toAmount(outRaw),
      closing: toAmount(closingRaw),
    })),
  };
}

/** `decimalMark` is "." or ",". Amounts in RAW carry their unit, which keeps a spreadsheet from rounding them. */
function columns(decimalMark: string): Record<string, (line: Line) => string> {
  const number = ({ atto }: Amount) => atto.replace(".", decimalMark);
  return {
    date_utc: ({ date }) => date.replace("T", " ").replace(/\.\d+Z$/, ""),
    type: ({ type }) => type,
    amount_atto: ({ type, amount }) => (type === "out" ? "-" : "") + number(amount),
    counterparty_name: ({ counterpartyName }) => textCell(counterpartyName),
    own_transfer: ({ ownTransfer }) => ownTransfer === undefined ? "" : ownTransfer ? "yes" : "no",
    request_id: ({ requestId }) => textCell(requestId),
    reason: ({ reason }) => textCell(reason),
    budget: ({ budget }) => textCell(budget),
    invoice_id: ({ invoiceId }) => textCell(invoiceId),
    memo: ({ memo }) => textCell(memo),
    account_index: ({ accountIndex }) => `${accountIndex}`,
    account_name: ({ accountName }) => textCell(accountName),
    balance_atto: ({ balance }) => number(balance),
    amount_raw: ({ amount }) => `${amount.raw} RAW`,
    balance_raw: ({ balance }) => `${balance.raw} RAW`,
    account: ({ account = "" }) => account,
    counterparty: ({ counterparty = "" }) => counterparty,
    height: ({ height = "" }) => height,
    hash: ({ hash }) => textCell(hash),
    resource: ({ resource }) => textCell(resource),
    agent: ({ agent }) => textCell(agent),
    rate_usd: ({ rateUsd = "" }) => rateUsd.replace(".", decimalMark),
    value_usd: ({ type, valueUsd }) => valueUsd ? (type === "out" ? "-" : "") + valueUsd.replace(".", decimalMark) : "",
  };
}

/** Opening balances come first, as lines of their own, so that the amounts sum to the closing balance. */
export async function* statementCsv(summary: Summary, pages: AsyncIterable<Movement[]>, decimalComma: boolean) {
  const [delimiter, cells] = decimalComma ? [";", columns(",")] : [",", columns(".")];
  const format = (lines: Line[]) =>
    csvLines(lines.map((line) => Object.values(cells).map((cell) => cell(line))), delimiter);
  const openings = summary.accounts.filter(({ opening }) => opening.raw !== "0")
    .map(({ address: account, index: accountIndex, name: accountName, invoiceId, opening }) => {
      const line = { date: summary.since!, type: "opening", amount: opening, balance: opening };
      return { ...line, account, accountIndex, accountName, invoiceId };
    });
  yield csvLines([Object.keys(cells)], delimiter) + format(openings);
  for await (const page of pages) yield format(page);
}

/** One JSON object, with `newline` before each movement. */
export async function* statementJson(summary: Summary, pages: AsyncIterable<Movement[]>, newline: string) {
  yield `${visibleJson(summary).slice(0, -1)},"movements":[`;
  let comma = "";
  for await (const page of pages) {
    yield comma + page.map((movement) => newline + visibleJson(movement)).join(",");
    comma = ",";
  }
  yield `${newline}]}`;
}

/** The same value, with nothing in its text that a terminal would act on. */
function visibleJson(value: object): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (found) => found.split("").map(escape).join(""));
}
