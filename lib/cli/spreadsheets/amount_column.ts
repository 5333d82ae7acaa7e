// Amounts as a spreadsheet writes them: with either decimal mark, grouped thousands, and perhaps a unit.

import { AttoError } from "../../core/errors.ts";
import { quoted } from "../../presenters/quoting.ts";

export type Mark = "." | ",";

const MARKS = [".", ","] as const;
const otherMark = (mark: Mark): Mark => mark === "." ? "," : ".";

/** The plain decimal that the text is if `mark` starts its decimals, or undefined if it cannot be read so. */
function readWith(text: string, mark: Mark): string | undefined {
  const grouped = `[1-9]\\d{0,2}(?<gap>[${otherMark(mark)} '’])\\d{3}(?:\\k<gap>\\d{3})*`;
  const match = new RegExp(`^(?<whole>\\d*|${grouped})(?:[${mark}](?<fraction>\\d+))?$`).exec(text.normalize("NFKC"));
  if (!match || text === "") return undefined;
  const { whole, fraction } = match.groups!;
  return `${whole!.replace(/\D/g, "") || "0"}${fraction ? `.${fraction}` : ""}`;
}

/**
 * Makes the reader of one column's cells. 1,250 could be two numbers. It is read as the smaller one only if the column
 * or the separator shows the decimal mark, and as the larger one only if another cell groups its digits beyond doubt.
 */
export function amountReader(cells: string[], delimiter: string, given?: Mark): (cell: string) => string {
  const provingCells = (mark: Mark) => cells.filter((cell) => readWith(cell, mark) && !readWith(cell, otherMark(mark)));
  const proofs = new Map(MARKS.map((mark) => [mark, provingCells(mark)]));
  const shown = MARKS.filter((mark) => proofs.get(mark)!.length > 0);
  const mark = shown.length === 1 ? shown[0] : shown.length === 0 && delimiter === "," ? "." : undefined;
  const isGrouped = mark && proofs.get(mark)!.some((cell) => cell.includes(otherMark(mark)));
  return (cell) => {
    const readings = new Set((given ? [given] : MARKS).flatMap((one) => readWith(cell, one) ?? []));
    if (readings.size === 1) return [...readings][0]!;
    if (readings.size > 1 && mark && (cell.includes(mark) || isGrouped)) return readWith(cell, mark)!;
    const what = quoted(cell.slice(0, 40));
    throw new AttoError(
      "INVALID_AMOUNT",
      readings.size > 1
        ? `${what} could be ${
          [...readings].join(" or ")
        }. Write it without grouping, or add --decimal dot or --decimal comma.`
        : `${what} is not an amount. Write it in digits, such as 12.5, with no sign, exponent or currency.`,
    );
  };
}
