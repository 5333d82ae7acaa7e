import { formatAtto } from "../../protocol/amount.ts";
import type { Failure } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import type { Result, ToolName } from "../../tools/types.ts";
import { quoteForShell } from "../../core/owner_command.ts";
import { dim, table } from "../layout.ts";

export { describeTime as time } from "../../presenters/reviews.ts";

type AddressNames = { personal?: { label: string }; global: { label: string }[]; payoutFor: { label: string }[] };

/** What the runtime adds to a result that mentions an address. */
export type Names = { addressLabels?: Record<string, AddressNames> };
export type View<Name extends ToolName> = (result: Result<Name> & Names) => string;
export type Views = { [Name in ToolName]?: (result: Result<Name> & Names) => string };

export const atto = (raw: string | bigint) => `${formatAtto(BigInt(raw))} ATTO`;
export const yesNo = (value: boolean) => value ? "yes" : "no";
export const optionalText = (text?: string | null) => text ? plainText(text) : undefined;
export const jsonText = (value: unknown) => plainText(JSON.stringify(value));
export const failureText = ({ code, message }: Failure) => plainText(`${message} (${code})`);

/** A public name is marked, since the owner did not choose it. */
export function nameOf({ addressLabels }: Names, address: string): string {
  const { personal, global = [], payoutFor = [] } = addressLabels?.[address] ?? {};
  const names = [
    ...personal ? [personal.label] : [],
    ...global.map(({ label }) => `public: ${label}`),
    ...payoutFor.map(({ label }) => `public: payouts of ${label}`),
  ];
  return plainText([...new Set(names)].join("; "));
}

/** The address is never shortened, and comes first so that a name cannot pass for it. */
export function named(names: Names, address: string): string {
  const name = nameOf(names, address);
  return name ? `${address} (${name})` : address;
}

/** Parts with an empty line between them. Absent ones are left out. */
export function paragraphs(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A table without the columns that are empty throughout, or `whenEmpty`. Columns in `numbers` align right. */
export function list(rows: Record<string, string | undefined>[], whenEmpty: string, numbers: string[] = []): string {
  if (rows.length === 0) return whenEmpty;
  const header = Object.keys(rows[0]!).filter((column) => rows.some((row) => row[column]));
  const right = numbers.map((column) => header.indexOf(column));
  return table(rows.map((row) => header.map((column) => row[column] ?? "")), { header, right });
}

export function nextPage(cursor?: string): string | undefined {
  return cursor && dim(`There is more. Repeat the command with --cursor=${quoteForShell(cursor)}`);
}
