import assert from "node:assert/strict";
import { readPriceFile } from "../../lib/cli/spreadsheets/price_file.ts";

function read(text) {
  const path = Deno.makeTempFileSync();
  try {
    Deno.writeTextFileSync(path, text);
    return Object.fromEntries(readPriceFile(path));
  } finally {
    Deno.removeSync(path);
  }
}

Deno.test("a file of prices reads the same however it was saved", () => {
  for (
    const text of [
      "date,price\n2027-01-02,0.00004\n2027-01-13,10\n",
      "2027-01-02,0.000040\n2027-01-13,10.0",
      "\uFEFFATTO prices\r\n\r\nPrice (USD);Date\r\n0,00004;02.01.2027\r\n10;13.01.2027\r\n;14.01.2027\r\n",
      "date,price\n,USD\n2027-01-02,０．００００４\n2027-01-13,10\nTotal,10.00004",
      "2027-01-02;0,00004\n2027-01-13;10",
      "Day\tUSD\n1/2/27\t4E-05\n1/13/27\t1e1\n1/14/27\tN/A",
      "date,rate\n02/01/2027,$.00004\n13/01/2027,10 USD",
      'Date,Open,Close\n"Jan 2, 2027",9,4.0e-5\n13 January 2027,9,10',
      "snapped_at,price,market_cap\n2027-01-02 00:00:00 UTC,0.00004,1\n2027-01-12T23:30:00-01:00,10,1",
    ]
  ) assert.deepEqual(read(text), { "2027-01-02": "0.00004", "2027-01-13": "10" }, text);
});

Deno.test("what is wrong or ambiguous in a file of prices is refused with its line", () => {
  for (
    const [rows, cause] of [
      ["01/02/2027,1", /2.*day or the month first/],
      ["2027-02-30,1", /2.*not a date/],
      ["46389,1", /2.*not a date/],
      ["2027-01-02,0,00004", /2.*more cells/],
      ['2027-01-02,"1,234"', /2.*group thousands/],
      ["2027-01-02,0", /2.*above zero/],
      ["2027-01-02,-1", /2.*above zero/],
      ["2027-01-02,€1", /2.*in dollars/],
      ["2027-01-02,1\n2027-01-02,2", /3.*another price/],
      ["", /no price in it/],
    ]
  ) assert.throws(() => read(`date,price\n${rows}`), cause);
  assert.throws(() => read("date,price (EUR)\n2027-01-02,1"), /no header/);
});
