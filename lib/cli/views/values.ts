import { formatAtto } from "../../protocol/amount.ts";
import type { Failure } from "../../core/errors.ts";
import { ownerMessage } from "../../presenters/failures.ts";
import { describeOwn } from "../../presenters/payments.ts";
import { quoted } from "../../presenters/quoting.ts";
import { COMMANDS } from "../../tools/generated/commands.ts";
import type { OwnAddress } from "../../vault/owner_api.ts";
import type { Result, ToolName } from "../../tools/types.ts";
import { quoteForShell } from "../../core/owner_command.ts";
import { dim, table } from "../layout.ts";

export { describeTime as time } from "../../presenters/time.ts";

type AddressNames = {
  own?: Omit<OwnAddress, "address">;
  personal?: { label: string };
  global: { label: string }[];
  payoutFor: { label: string }[];
};

/** What the runtime adds to a result that mentions an address. */
export type Names = { addressLabels?: Record<string, AddressNames> };
export type View<Name extends ToolName> = (result: Result<Name> & Names) => string;
export type Views = { [Name in ToolName]?: (result: Result<Name> & Names) => string };

export const atto = (raw: string | bigint) => `${formatAtto(BigInt(raw))} ATTO`;
export const yesNo = (value: boolean) => value ? "yes" : "no";
export const optionalText = (text?: string | null) => text ? quoted(text) : undefined;
export const failureText = (failure: Failure) => `${ownerMessage(failure, COMMANDS)} (${failure.code})`;

/** JSON with no string in it holds nobody's words. */
export function jsonText(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes('"') ? quoted(json) : json;
}

/** Our own addresses are marked, and so are public names, which the owner did not choose. */
export function nameOf({ addressLabels }: Names, address: string): string {
  const { own, personal, global = [], payoutFor = [] } = addressLabels?.[address] ?? {};
  const names = [
    ...own ? [describeOwn(own)] : [],
    ...personal ? [quoted(personal.label)] : [],
    ...global.map(({ label }) => `public: ${quoted(label)}`),
    ...payoutFor.map(({ label }) => `public: payouts of ${quoted(label)}`),
  ];
  return [...new Set(names)].join("; ");
}

/** The address is never shortened, and comes first so that a name cannot pass for it. */
export function named(names: Names, address: string): string {
  const name = nameOf(names, address);
  if (!name) return address;
  return name.startsWith("⟦") ? `${address} ${name}` : `${address} (${name})`;
}

/** For a view that gives the index of this wallet's address beside it. */
export function labelOf({ addressLabels }: Names, address: string): string {
  const names = addressLabels?.[address];
  return names ? nameOf({ addressLabels: { [address]: { ...names, own: undefined } } }, address) : "";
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
