// Reads a file of daily dollar prices, as a spreadsheet or a price site saves it.

import { plainText } from "../../core/plain_text.ts";
import { dayOf, isDay, isPriceFigure } from "../../protocol/quote.ts";
import { atLine } from "../../vault/owner_api.ts";
import { type CsvRow } from "../../presenters/csv.ts";
import { DELIMITERS, findSheet, invalid, readText } from "./sheet_file.ts";

const DAY_HEADINGS = ["date", "day", "pricedate", "snappedat", "datetime", "timestamp", "time", "timeopen"];
const PRICE_HEADINGS = ["price", "rate", "close", "closeprice", "attoprice", "atto", ""];
const NO_PRICE = /^(|-|–|—|#?n\/?a|null|none|nan)$/i;
const MONTHS = "january february march april may june july august september october november december".split(" ");

const YEAR_FIRST = /^(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const TIME = /(?:T|,? +)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)? ?(?:Z|UTC|GMT|([+-]\d\d:?\d\d))?$/i;

/** Column numbers. `line` is the header's, or 0 if there is none. */
type Layout = { line: number; day: number; price: number; width: number };

const shown = (cell: string) => `"${plainText(cell.slice(0, 40))}"`;

/** The price of each day, as a plain decimal. */
export function readPriceFile(path: string): Map<string, string> {
  // A comma comes last, since it may be the decimal mark.
  const sheet = findSheet(readText(path).normalize("NFKC"), [headedLayout, bareLayout], DELIMITERS.toReversed());
  if (sheet) return pricesIn(sheet.body, sheet.layout);
  throw invalid("The file of prices has no header that names a date and a price column. Start it with: date,price");
}

function headedLayout(rows: CsvRow[]): Layout | undefined {
  for (const { line, cells } of rows) {
    const headings = cells.map((cell) =>
      cell ? cell.toLowerCase().replace(/(in )?usd|utc|[^a-z€£¥₹]/g, "") : undefined
    );
    const [day, price] = [DAY_HEADINGS, PRICE_HEADINGS].map((names) => names.find((name) => headings.includes(name)));
    // A heading that is empty once it has been simplified names the price column only if it said "USD".
    if (day === undefined || price === undefined || price === "" && !/usd/i.test(cells[headings.indexOf("")]!)) {
      continue;
    }
    const twice = [day, price].find((name) => headings.indexOf(name) !== headings.lastIndexOf(name));
    if (twice !== undefined) throw atLine(line, invalid(`Two columns are called ${twice || "USD"}. Remove one.`));
    return {
      line,
      day: headings.indexOf(day),
      price: headings.indexOf(price),
      width: cells.findLastIndex(Boolean) + 1,
    };
  }
}

function bareLayout([first]: CsvRow[]): Layout | undefined {
  const isBare = first?.cells.findLastIndex(Boolean) === 1 && first.cells.slice(0, 2).every((cell) => /\d/.test(cell));
  return isBare ? { line: 0, day: 0, price: 1, width: 2 } : undefined;
}

function pricesIn(body: CsvRow[], layout: Layout): Map<string, string> {
  const isDayFirst = orderOf(body.map(({ cells }) => cells[layout.day] ?? ""));
  const prices = new Map<string, string>();
  for (const { line, cells, isMisquoted } of body) {
    try {
      if (isMisquoted) throw invalid("A quoted cell is not closed properly.");
      if (cells.slice(layout.width).some(Boolean)) {
        throw invalid("There are more cells than columns. Put quotes round a price or a date that has a comma.");
      }
      const cell = cells[layout.price] ?? "";
      // Rows of units and of totals have no date.
      if (
        NO_PRICE.test(cell) || /^(total|sum|average)s?:?$/i.test(cells[layout.day] ?? "") || !/\d/.test(cells.join())
      ) continue;
      const [day, price] = [parseDay(cells[layout.day] ?? "", isDayFirst), parsePrice(cell)];
      if ((prices.get(day) ?? price) !== price) throw invalid(`An earlier line gives ${day} another price. Keep one.`);
      prices.set(day, price);
    } catch (error) {
      throw atLine(line, error);
    }
  }
  if (prices.size === 0) throw invalid("The file of prices has no price in it.");
  return prices;
}

/** Whether the day comes first in dates such as 01/02/2027. Undefined unless the file's other dates show it. */
function orderOf(cells: string[]): boolean | undefined {
  const dates = cells.map((cell) => YEAR_LAST.exec(cell.replace(TIME, ""))).filter((date) => date !== null);
  const dayFirst = dates.some(([, first, mark]) => Number(first) > 12 || mark === ".");
  const monthFirst = dates.some(([, , , second]) => Number(second) > 12);
  return dayFirst === monthFirst ? undefined : dayFirst;
}

/** The day in UTC, as 2027-01-31. */
function parseDay(cell: string, isDayFirst?: boolean): string {
  const [year = "", month = "", date = ""] = datePartsOf(cell.replace(/^'/, "").replace(TIME, ""), isDayFirst);
  const day = `${year.padStart(4, "20")}-${month.padStart(2, "0")}-${date.padStart(2, "0")}`;
  const [, time, half = "", offset] = TIME.exec(cell) ?? [];
  const at = Date.parse(offset ? `${day} ${time} ${half} ${offset}` : day);
  if (isDay(day) && !Number.isNaN(at)) return dayOf(at);
  throw invalid(`${shown(cell)} is not a date. Write it as 2027-01-31.`);
}

/** The year, the month and the day of the month. */
function datePartsOf(text: string, isDayFirst?: boolean): (string | undefined)[] {
  const [, first, , second, year] = YEAR_LAST.exec(text) ?? [];
  if (year) {
    if (isDayFirst === undefined && Number(first) !== Number(second)) {
      throw invalid(`${shown(text)} could have the day or the month first. Write dates as 2027-01-31.`);
    }
    return isDayFirst ? [year, second, first] : [year, first, second];
  }
  const words = text.toLowerCase().match(/[a-z]{3,}/g) ?? [];
  const month = MONTHS.findIndex((name) => words.some((word) => name.startsWith(word))) + 1;
  if (month === 0) return /^\d{1,7}$/.test(text) ? [] : YEAR_FIRST.exec(text)?.slice(1) ?? [];
  const numbers = text.match(/\d+/g) ?? [];
  if (numbers.length !== 2) return [];
  return numbers[0]!.length === 4 ? [numbers[0], `${month}`, numbers[1]] : [numbers[1], `${month}`, numbers[0]];
}

/** Spreadsheets write a price as small as ATTO's as 4E-05, which is expanded here without a float. */
function parsePrice(cell: string): string {
  const text = cell.replace(/^'|(us)?\$|usd|\s/gi, "");
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw invalid(`The comma in ${shown(cell)} could group thousands or start the decimals. Write it with a dot.`);
  }
  const [, whole = "", fraction = "", exponent = "0"] = /^\+?(\d*)(?:[.,](\d*))?(?:e([+-]?\d{1,2}))?$/i.exec(text) ??
    [];
  const zeros = "0".repeat(100);
  const [digits, point] = [zeros + whole + fraction + zeros, zeros.length + whole.length + Number(exponent)];
  const price = `${BigInt(digits.slice(0, point))}.${digits.slice(point)}`.replace(/\.?0+$/, "");
  if (isPriceFigure(price)) return price;
  throw invalid(`${shown(cell)} is not a price in dollars above zero, such as 0.00004.`);
}
