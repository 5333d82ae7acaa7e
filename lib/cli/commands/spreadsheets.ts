import type { Command } from "../command.ts";
import { DESTINATION_OPTIONS } from "../spreadsheets/destination.ts";

export const commands: Command[] = [
  {
    words: "export",
    summary: "Write a statement of money in and out, checked against the chain's balances",
    options: {
      format: { value: "csv|json|koinly", help: "CSV, unless the file's name ends in .json" },
      prices: { value: "FILE", help: "A CSV file of dates and dollar prices, for the days that have no price" },
      since: { value: "DATE", help: "From this day or instant, in UTC unless it has an offset" },
      until: { value: "DATE", help: "Up to and including this day or instant" },
      ...DESTINATION_OPTIONS,
      "decimal-comma": { help: "Write 1,5 and separate cells with semicolons, for a spreadsheet set up that way" },
    },
    examples: ["export --to statement.csv", "export --format json --since 2027-01-01 --until 2027-01-31"],
    run: async (context) => (await import("../spreadsheets/export_statement.ts")).exportStatement(context),
  },
  {
    words: "labels import",
    summary: "Set labels from a CSV file with the columns address and label: all of them, or none",
    operands: ["FILE"],
    examples: ["labels import payees.csv"],
    run: async (context) => (await import("../spreadsheets/label_transfer.ts")).importLabels(context),
  },
  {
    words: "labels export",
    summary: "Write the personal labels as CSV",
    options: DESTINATION_OPTIONS,
    examples: ["labels export --to payees.csv"],
    run: async (context) => (await import("../spreadsheets/label_transfer.ts")).exportLabels(context),
  },
];
