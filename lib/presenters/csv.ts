import Papa from "papaparse";
import { plainText } from "../core/plain_text.ts";

/** Without it, Excel reads UTF-8 as the system's old code page. */
export const BYTE_ORDER_MARK = "\uFEFF";

/** A spreadsheet set to another separator starts a cell after any `;` or `,`, quoted or not. */
const FORMULA = /(?<=^|[;,])(?='*[\s"]*[=+\-@＝＋－＠])/g;
const GUARDED_FORMULA = /(?<=^|[;,])'(?='*[\s"]*[=+\-@＝＋－＠])/g;
const WORDS_IN_VALUES = /(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|[etz]/gi;

/** Such as 007, 1e5, 3/4, MAR1 or TRUE, which a spreadsheet would turn into a number, a date or a truth value. */
function looksLikeValue(text: string): boolean {
  if (/^[\s']*(true|false)\s*$/i.test(text)) return true;
  return /\d/.test(text) && !/\p{L}/u.test(text.replace(WORDS_IN_VALUES, "")) && !/^'*[\s"]*[=+\-@＝＋－＠]/.test(text);
}

/** Text that a spreadsheet neither runs nor converts, because an apostrophe comes first. */
export function textCell(text = ""): string {
  const guarded = plainText(text).replace(FORMULA, "'");
  return looksLikeValue(text) ? `'${guarded}` : guarded;
}

/** Takes away the apostrophes that `textCell` adds, and no others. */
export function fromTextCell(cell: string): string {
  const text = cell.replace(GUARDED_FORMULA, "");
  return cell.startsWith("'") && looksLikeValue(cell) ? text.slice(1) : text;
}

export function csvLines(rows: string[][], delimiter = ","): string {
  return rows.length === 0 ? "" : `${Papa.unparse(rows, { delimiter, newline: "\r\n" })}\r\n`;
}

/** `line` is where the row starts, from 1. */
export type CsvRow = { line: number; cells: string[]; isMisquoted: boolean };

/** The rows that are not blank, with their cells trimmed. */
export function csvRows(text: string, delimiter: string): CsvRow[] {
  const rows: CsvRow[] = [];
  let line = 1;
  const step = ({ data, errors }: { data: string[]; errors: unknown[] }) => {
    const cells = data.map((cell) => cell.trim());
    if (cells.some(Boolean)) rows.push({ line, cells, isMisquoted: errors.length > 0 });
    line += data.join("").split("\n").length;
  };
  Papa.parse(text.replace(/\r\n?/g, "\n"), { delimiter, newline: "\n", step });
  return rows;
}
