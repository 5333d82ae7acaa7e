import { formatAtto, sum } from "../protocol/amount.ts";
import type { BatchOutline, StoredRow } from "../vault/owner_api.ts";
import { quoted } from "./quoting.ts";

// What the owner reads about a batch.

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function describeOutline({ rows, payees, newPayees, largest, hasTwin }: BatchOutline) {
  const twin = "an earlier batch has the same payees and amounts, so this may be paid already";
  return [
    { name: "Batch", value: `${counted(rows, "row")} to ${counted(payees, "payee")}`, isWarning: payees < rows },
    { name: "Never paid before", value: `${newPayees} of the payees`, isWarning: newPayees > 0 },
    ...hasTwin ? [{ name: "Warning", value: twin, isWarning: true }] : [],
    ...largest.map(({ line, address, amount }, at) => (
      { name: `Largest ${at + 1}`, value: `${amount.atto} ATTO to ${address} (row ${line})` }
    )),
  ];
}

/** How much is signed already, and the first `limit` of the other rows. */
export function describeRows(rows: StoredRow[], limit = Infinity) {
  const [begun, left] = [rows.filter(({ status }) => status), rows.filter(({ status }) => !status)];
  const total = (some: StoredRow[]) =>
    `${formatAtto(sum(some.map(({ amountRaw }) => amountRaw)))} ATTO in ${counted(some.length, "row")}`;
  return [
    ...left.slice(0, limit).map(({ line, address, label, amountRaw, reason }) => ({
      name: `Row ${line}`,
      value: [
        `${formatAtto(amountRaw)} ATTO to ${address}`,
        label && `as ${quoted(label)}`,
        reason && `for ${quoted(reason)}`,
      ]
        .filter(Boolean).join(" "),
    })),
    ...left.length > limit
      ? [{
        name: "Not shown",
        value: `${total(left.slice(limit))}. \`atto-mcp approve ID\` lists all`,
        isWarning: true,
      }]
      : [],
    ...begun.length > 0 ? [{ name: "Signed already", value: `${total(begun)}, which are not paid again` }] : [],
  ];
}
