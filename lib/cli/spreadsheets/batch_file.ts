import { MAX_BATCH_ROWS } from "../../core/batch_ids.ts";
import { LineErrors } from "../../core/line_errors.ts";
import { formatAtto, parseAmount, parsePositiveAmount, sum } from "../../protocol/amount.ts";
import { parseDestination } from "../../protocol/payment_uri.ts";
import type { GivenRow } from "../../vault/owner_api.ts";
import { amountReader, type Mark } from "./amount_column.ts";
import { type CsvRow, fromTextCell } from "../../presenters/csv.ts";
import {
  ADDRESS_HEADINGS,
  findSheet,
  hasAddress,
  headingsOf,
  invalid,
  LABEL_HEADINGS,
  looksLikeAddress,
  readText,
} from "./sheet_file.ts";

const HEADINGS = {
  address: [...ADDRESS_HEADINGS, "destination", "recipient", "to"],
  label: [...LABEL_HEADINGS, "destinationlabel"],
  amount: ["amountatto", "amountinatto", "attoamount", "atto", "amount", "amountraw"],
  unit: ["unit", "currency"],
  reason: ["reason", "memo", "note", "notes", "description", "reference", "comment"],
};
const MAX_REASON_LENGTH = 500;

/** Column numbers, which are -1 for a column that the file lacks. `line` is the header's, or 0 if there is none. */
type Layout = Record<keyof typeof HEADINGS, number> & { line: number; width: number; isRaw?: boolean };

export function readBatchFile(path: string, mark?: Mark): GivenRow[] {
  const sheet = findSheet(readText(path), [headedLayout, bareLayout]);
  if (sheet) return paymentsIn(sheet.body, sheet.layout, sheet.delimiter, mark);
  throw invalid(
    "The file has no header that names an address or a label, and an amount. Start it with: address,amount",
  );
}

function headedLayout(rows: CsvRow[]): Layout | undefined {
  for (const row of rows) {
    // A payment above the header would be passed over unseen.
    if (row.cells.some(hasAddress)) return undefined;
    const headings = headingsOf(row);
    const columnOf = (names: string[]) => headings.indexOf(names.find((name) => headings.includes(name))!);
    const [address, label, amount] = [columnOf(HEADINGS.address), columnOf(HEADINGS.label), columnOf(HEADINGS.amount)];
    if (amount < 0 || (address < 0 && label < 0)) continue;
    // Headings are compared by their letters, so a currency sign would go unnoticed.
    if (/\p{Sc}/u.test(row.cells[amount]!)) throw invalid(`Line ${row.line}: Amounts must be in ATTO.`);
    const twice = [address < 0 ? label : address, amount].find((at) => headings.lastIndexOf(headings[at]!) !== at);
    if (twice !== undefined) throw invalid(`Line ${row.line}: Two columns are called ${headings[twice]}. Rename one.`);
    const more = { unit: columnOf(HEADINGS.unit), reason: columnOf(HEADINGS.reason) };
    const width = row.cells.findLastIndex(Boolean) + 1;
    return { line: row.line, width, address, label, amount, ...more, isRaw: headings[amount] === "amountraw" };
  }
}

/** Two columns need no header, since only one of them can be the addresses. */
function bareLayout([first]: CsvRow[]): Layout | undefined {
  const address = first?.cells.findIndex(hasAddress) ?? -1;
  // Split at the wrong separator, "ADDRESS;1,5" would also make two cells.
  if (first?.cells.findLastIndex(Boolean) !== 1 || address < 0 || /[;\t|]/.test(first.cells[address]!)) {
    return undefined;
  }
  return { line: 0, width: 2, address, amount: 1 - address, label: -1, unit: -1, reason: -1 };
}

function paymentsIn(body: CsvRow[], layout: Layout, delimiter: string, mark?: Mark): GivenRow[] {
  const isTotal = ({ cells }: CsvRow) =>
    !cells.some(hasAddress) && /^((grand )?totals?|sum):?$/i.test(cells.find(Boolean)!);
  const totalRow = body.length > 1 && isTotal(body.at(-1)!) ? body.pop() : undefined;
  if (body.length === 0 || body.length > MAX_BATCH_ROWS) {
    throw invalid(`A batch has 1 to ${MAX_BATCH_ROWS} rows, and this file has ${body.length}.`);
  }
  const split = ({ cells }: CsvRow) => /^(.*?)(atto|raw)?$/is.exec(cells[layout.amount] ?? "")!;
  const readAmount = amountReader(body.map((row) => split(row)[1]!.trim()), delimiter, mark);
  const amountOf = (row: CsvRow) => {
    const [, digits, suffix] = split(row);
    const withNext = `${digits},${row.cells[layout.amount + 1]}`;
    if (delimiter === "," && /^[1-9]\d{0,2},\d{3}(\.\d+)?$/.test(withNext) && !row.cells[layout.amount + 2]) {
      throw invalid(
        `${withNext} may be one amount or two cells. Write it without the comma, or reword the second cell.`,
      );
    }
    const named = [suffix, row.cells[layout.unit], layout.isRaw && "RAW"].flatMap((unit) =>
      unit ? unit.toUpperCase() : []
    );
    const [unit = "ATTO", other] = new Set(named);
    if (other || (unit !== "ATTO" && unit !== "RAW")) throw invalid("The unit must be either ATTO or RAW.");
    return { amount: readAmount(digits!.trim()), unit } as const;
  };
  const errors = new LineErrors("Line");
  const payments = body.flatMap((row) =>
    errors.attempt(row.line, () => {
      const payment = { ...payeeIn(row, layout), ...amountOf(row) };
      parsePositiveAmount(payment.amount, payment.unit);
      return payment;
    })
  );
  if (totalRow && payments.length === body.length) {
    errors.attempt(totalRow.line, () => {
      const [stated, ...each] = [amountOf(totalRow), ...payments].map(({ amount, unit }) => parseAmount(amount, unit));
      if (stated !== sum(each)) {
        throw invalid(`The rows come to ${formatAtto(sum(each))} ATTO, which is not this total.`);
      }
    });
  }
  errors.throwIfAny();
  return payments;
}

/** Beside a column of addresses, a name is only a note: an empty address never falls back on it. */
function payeeIn({ line, cells, isMisquoted }: CsvRow, layout: Layout): Omit<GivenRow, "amount"> {
  if (isMisquoted) throw invalid('A quoted cell is not closed properly. Write a quote inside one as "".');
  if (cells.slice(layout.width).some(Boolean)) {
    throw invalid("There are more cells than columns. Put quotes round a cell that contains the separator.");
  }
  const text = (column: number) => fromTextCell(cells[column] ?? "");
  const payee = text(layout.address < 0 ? layout.label : layout.address);
  const reason = text(layout.reason) || (layout.address < 0 ? "" : text(layout.label));
  if (!payee) throw invalid("It does not say who is paid.");
  if (reason.length > MAX_REASON_LENGTH) throw invalid(`A reason can have ${MAX_REASON_LENGTH} characters.`);
  if (!looksLikeAddress(payee)) return { line, destinationLabel: payee, reason };
  parseDestination(payee);
  return { line, destination: payee, reason };
}
