import type { Command } from "../command.ts";
import { DESTINATION_OPTIONS } from "../spreadsheets/destination.ts";

export const commands: Command[] = [
  {
    words: "export",
    summary: "Write a statement of money in and out, checked against the chain's balances",
    details: [
      "It has a line for each confirmed block that moved money, oldest first, in every account and invoice that " +
      "the profile knows on this network. If the node leaves a block out or its balances do not add up, the " +
      "command fails with `HISTORY_GAP` or `STATEMENT_MISMATCH` and writes nothing. Signatures are not checked. " +
      "It needs no key. Off a terminal it has only the notes of the agent `default`. These are the CSV's " +
      "columns:",
      {
        "`date_utc`": "The block's time",
        "`type`": "`in` or `out`. With `--since`, the CSV starts with each account's `opening`",
        "`amount_atto`, `amount_raw`": "The first is negative for `out`, so it sums to the closing balance",
        "`balance_atto`, `balance_raw`": "That account's balance afterwards",
        "`counterparty`, `counterparty_name`": "The other address, and your label for it, or else the label it " +
          "was paid by or a name marked `(directory)`",
        "`own_transfer`": "Between two of the wallet's accounts, with a line for each side",
        "`request_id`, `reason`, `budget`, `agent`": "Of a payment made through this profile. The owner's own has " +
          "no agent",
        "`invoice_id`, `memo`": "Of a payment to an invoice, and of its transfer to the pool. A refund names its " +
          "invoice in `reason`",
        "`account`, `account_index`, `account_name`": "The wallet's account",
        "`resource`": "The URL that was sold, or the method and URL that were bought",
        "`rate_usd`, `value_usd`": "The price of 1 ATTO on that UTC day, and the amount at that price. They are " +
          "blank if the day has no price",
        "`height`, `hash`": "The block",
      },
      "The CSV is UTF-8 with a byte order mark. Text that a spreadsheet would run or convert, such as `=1+1` or " +
      "`000123`, gets an apostrophe before it, and invisible characters are spelled out. Raw amounts end in " +
      "`RAW`, so that a spreadsheet cannot round them.",
      "JSON has `accounts`, `totals` and `movements`. A movement has the fields above in camel case, with " +
      "`date` for the time, and `amount` and `balance` as `{atto, raw}`. In the totals, `opening + in - out + " +
      "ownIn - ownOut = closing`.",
      "`koinly` is Koinly's universal layout, with the dollar value as `Net Worth Amount`. It leaves out " +
      "opening balances and transfers between the wallet's own accounts, and its `Label` is empty.",
      "The file for `--prices` has the columns `date` (or `day`, `time`, `timestamp`, `snapped_at`) and `price` " +
      "(or `rate`, `close`, `USD`). A price may be written `$0.00004`, `0,00004` or `4E-05`. A date such as " +
      "`01/02/2027` is read only if another date shows whether the day comes first. These prices are not " +
      "stored, and replace none that the profile has seen.",
    ],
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
    details: [
      "The columns are `address` (or `account`, `wallet`) and `label` (or `name`, `payee`, `contact`, `alias`, " +
      "`nickname`), in any order and case. A file of just those two needs no header. Other columns, blank rows " +
      "and a title are ignored. The file is UTF-8, with commas, semicolons, tabs or bars between cells, and has " +
      "up to 32 MiB and 50,000 labels.",
      "An error names its line, and labels that are not in the file stay. On a terminal it shows the change and " +
      "asks, and the labels become the owner's, which an agent cannot change. Off one it has an agent's rights, " +
      "and agents can keep 10,000 labels.",
    ],
    operands: ["FILE"],
    examples: ["labels import payees.csv"],
    run: async (context) => (await import("../spreadsheets/label_transfer.ts")).importLabels(context),
  },
  {
    words: "labels export",
    summary: "Write the personal labels as CSV",
    details: "The file imports back unchanged. A label that could not be set today, because it has a hidden " +
      "character or repeats another, is renamed in the file, and the command says how many were.",
    options: DESTINATION_OPTIONS,
    examples: ["labels export --to payees.csv"],
    run: async (context) => (await import("../spreadsheets/label_transfer.ts")).exportLabels(context),
  },
];
