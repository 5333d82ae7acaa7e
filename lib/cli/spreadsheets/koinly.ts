import { csvLines, textCell } from "../../presenters/csv.ts";
import type { Movement } from "./spool.ts";

const sent = (value: (movement: Movement) => string) => (line: Movement) => line.type === "out" ? value(line) : "";
const received = (value: (movement: Movement) => string) => (line: Movement) => line.type === "in" ? value(line) : "";

/** Atto has no fees. A label says how a payment is taxed, which only the owner knows. */
const COLUMNS: Record<string, (movement: Movement) => string> = {
  Date: ({ date }) => date.replace("T", " ").replace(/\.\d+Z$/, " UTC"),
  "Sent Amount": sent(({ amount }) => amount.atto),
  "Sent Currency": sent(() => "ATTO"),
  "Received Amount": received(({ amount }) => amount.atto),
  "Received Currency": received(() => "ATTO"),
  "Fee Amount": () => "",
  "Fee Currency": () => "",
  "Net Worth Amount": ({ valueUsd = "" }) => valueUsd,
  "Net Worth Currency": ({ valueUsd }) => valueUsd === undefined ? "" : "USD",
  Label: () => "",
  Description: ({ counterpartyName, counterparty, reason, invoiceId, memo, resource }) =>
    textCell([counterpartyName ?? counterparty, reason, invoiceId, memo, resource].filter(Boolean).join(" | ")),
  TxHash: ({ hash }) => hash,
};

/** Koinly's universal layout. To Koinly all accounts are one wallet, so transfers between them are left out. */
export async function* koinlyCsv(pages: AsyncIterable<Movement[]>) {
  yield csvLines([Object.keys(COLUMNS)]);
  for await (const page of pages) {
    const external = page.filter(({ ownTransfer }) => !ownTransfer);
    yield csvLines(external.map((movement) => Object.values(COLUMNS).map((cell) => cell(movement))));
  }
}
