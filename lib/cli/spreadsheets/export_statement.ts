import { AttoError } from "../../core/errors.ts";
import { parsePeriod } from "../../core/period.ts";
import { plainText } from "../../core/plain_text.ts";
import { rawToUsd } from "../../protocol/quote.ts";
import { readDailyPrices } from "../../vault/owner_api.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { table } from "../layout.ts";
import { chosenFile, deliver } from "./destination.ts";
import { gather } from "./gather.ts";
import { koinlyCsv } from "./koinly.ts";
import { readPriceFile } from "./price_file.ts";
import { type Movement, openSpool } from "./spool.ts";
import { statementCsv, statementJson, summarise, type Summary } from "./statement.ts";

export async function exportStatement(context: Context): Promise<Output | null> {
  const path = chosenFile(context);
  const format = chosenFormat(context, path);
  const period = parsePeriod({ since: context.text("since"), until: context.text("until") });
  const priceFile = context.text("prices");
  const filed = priceFile === undefined ? undefined : readPriceFile(priceFile);
  await using spool = await openSpool();
  const gathered = await gather(context, period, spool, (count) => showProgress(`Read ${count} movements…`))
    .finally(() => showProgress(""));
  const summary = summarise(gathered);
  const kept = await readDailyPrices(await context.reader());
  const pages = valued(spool.pages(), (day) => kept(day) ?? filed?.get(day));
  const isEnveloped = context.json && !path;
  async function* json() {
    if (isEnveloped) yield '{"result":';
    yield* statementJson(summary, pages, isEnveloped ? "" : "\n");
    yield isEnveloped ? "}\n" : "\n";
  }
  const decimalComma = context.options["decimal-comma"] === true;
  const layouts = { csv: () => statementCsv(summary, pages, decimalComma), koinly: () => koinlyCsv(pages), json };
  await deliver(path, format, layouts[format]());
  return path ? { result: { file: path, ...summary }, text: describe(path, summary) } : null;
}

/** A movement takes the price of its own day, and never that of a day nearby. */
async function* valued(pages: AsyncIterable<Movement[]>, priceOn: (day: string) => string | undefined) {
  for await (const page of pages) {
    yield page.map((movement): Movement => {
      const rateUsd = priceOn(movement.date.slice(0, 10));
      return rateUsd ? { ...movement, rateUsd, valueUsd: rawToUsd(BigInt(movement.amount.raw), rateUsd) } : movement;
    });
  }
}

function chosenFormat(context: Context, path?: string): "csv" | "json" | "koinly" {
  const isJsonImplied = path ? /\.json$/i.test(path) : context.json;
  const format = context.text("format")?.trim().toLowerCase() ?? (isJsonImplied ? "json" : "csv");
  const refuse = (why: string) => new AttoError("INVALID_INPUT", why, { details: { fields: ["format"] } });
  if (format !== "csv" && format !== "json" && format !== "koinly") throw refuse("--format is csv or json, or koinly.");
  if (format === "koinly" && context.options["decimal-comma"]) {
    throw refuse("Koinly needs a decimal point. Drop --decimal-comma.");
  }
  if (format !== "json" && !path && context.json) {
    throw refuse("--json prints JSON. Drop it, or write the CSV with --to.");
  }
  return format;
}

function showProgress(text: string): void {
  if (Deno.stderr.isTerminal()) Deno.stderr.writeSync(new TextEncoder().encode(`\r\x1b[K${text}`));
}

function describe(path: string, { count, totals }: Summary): string {
  const rows = [
    ["Opening balance", totals.opening],
    ["In", totals.in],
    ["Out", totals.out],
    ...totals.ownIn.raw === "0" ? [] : [["In from own accounts", totals.ownIn] as const],
    ...totals.ownOut.raw === "0" ? [] : [["Out to own accounts", totals.ownOut] as const],
    ["Closing balance", totals.closing],
  ] as const;
  const written = `Wrote ${count} movement${count === 1 ? "" : "s"} to ${plainText(path)}`;
  return `${written}\n${table(rows.map(([name, { atto }]) => [name, `${atto} ATTO`]), { right: [1] })}`;
}
