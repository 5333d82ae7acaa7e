import { formatAtto, type Unit } from "../../protocol/amount.ts";
import { canonicalSite } from "../../protocol/sites.ts";
import { AttoError } from "../../core/errors.ts";
import { validateInput } from "../../tools/validate.ts";
import { capRaw, type Grant, type GrantChange, listLabels } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Option } from "../command.ts";
import type { Context } from "../context.ts";
import { parseJson, wholeNumber } from "../tool_input.ts";
import { convertDollarFlags } from "./dollars.ts";
import { isNone, parseCap, parseExpiry, parseIndexes, parseRecipients, withWindows } from "./limit_words.ts";
import { readRecipientFile } from "./recipients.ts";

export const LIMIT_OPTIONS: Record<string, Option> = {
  access: { value: "LEVEL", help: "read-only, receive (also addresses, invoices and receiving) or spend" },
  "per-payment": { value: "AMOUNT", help: "The most in one payment, or none. 0 refuses all" },
  daily: { value: "AMOUNT", help: "The most in any 24 hours, or none. Longer windows are kept" },
  weekly: { value: "AMOUNT", help: "The most in any 7 days, or none" },
  monthly: { value: "AMOUNT", help: "The most in any 30 days, or none" },
  "ask-above": { value: "AMOUNT", help: "Larger payments wait for your approval: 0 for all, or none" },
  unit: { value: "UNIT", help: "The unit of these amounts: ATTO (default), RAW or USD" },
  allow: {
    value: "ADDR,…",
    multiple: true,
    help: "Replaces the list of who may be paid: addresses or the owner's labels, or any, or nobody. A label is " +
      "stored as its address",
  },
  "allow-file": { value: "FILE", help: "The same from a file, with one on each line and up to 10000" },
  sites: {
    value: "ORIGIN,…",
    multiple: true,
    help: "Replaces the list of sites that agents may fetch and buy from, or none. An origin has no path or " +
      "wildcard, and needs HTTPS except on loopback",
  },
  expires: {
    value: "WHEN",
    help: "When access ends: a span in s, m, h, d or w such as 7d, the end of a UTC date, or never",
  },
  budget: {
    value: "NAME=AMOUNT",
    multiple: true,
    help: "Sets a budget's balance, which also tops it up. NAME=none removes it",
  },
  "payments-per-minute": { value: "COUNT", help: "The pace, from 1 to 1000000. It is 60 at first" },
  "confirm-in-client": {
    negatable: true,
    help: "Let payments be approved in the MCP client too, without the owner's passphrase",
  },
  "message-signing-indexes": { value: "INDEX,…", help: "Indexes that may sign messages, or none" },
  input: {
    value: "JSON",
    help: "A whole policy, {perRequest, rolling}, with up to 100 windows of 1 to 36500 days, or the input of " +
      "`limits_propose`",
  },
};

/** Call it before `limitsFromFlags`, which reads only ATTO and RAW. */
export function convertDollars(context: Context): Promise<void> {
  const amounts = Object.keys(LIMIT_OPTIONS).filter((name) => LIMIT_OPTIONS[name]!.value?.endsWith("AMOUNT"));
  return convertDollarFlags(context, amounts);
}

/** The change that the flags of `limits set` ask for. It is empty if none is given. */
export async function limitsFromFlags(
  context: Pick<Context, "options" | "owner">,
  grant: Grant,
  now: number,
): Promise<GrantChange> {
  const flag = <T>(name: string, parse: (text: string) => T): T | undefined => {
    const given = context.options[name] as string | string[] | undefined;
    return given === undefined ? undefined : ofFlag(name, () => parse([given].flat().join(",")));
  };
  const unit = flag("unit", parseUnit);
  const cap = (name: string) => flag(name, (text) => parseCap(text, unit));
  const [perRequest, windows] = [cap("per-payment"), { 1: cap("daily"), 7: cap("weekly"), 30: cap("monthly") }];
  const sources = ["allow", "allow-file"].filter((name) => context.options[name] !== undefined);
  if (sources.length > 1) throw usageError("Give only one of --allow and --allow-file.");
  const labels = sources.length > 0 ? await listLabels(await context.owner()) : [];
  const recipients = flag("allow-file", (path) => readRecipientFile(path, labels)) ??
    flag("allow", (text) => parseRecipients(text, labels));
  const budgets = context.options.budget as string[] | undefined;
  const flags = {
    access: flag("access", (text) => text.trim().toLowerCase()),
    policy: [perRequest, ...Object.values(windows)].every((given) => given === undefined) ? undefined : {
      perRequest: perRequest === undefined ? grant.policy.perRequest : perRequest,
      rolling: withWindows(grant.policy, windows),
    },
    askAbove: cap("ask-above"),
    // The tool's schema, which checks the flags, takes no long list. The list itself is added afterwards.
    recipientAllowlist: recipients && [],
    sites: flag("sites", (text) => isNone(text) ? [] : text.split(/[\s,]+/).filter(Boolean).map(canonicalSite)),
    accessExpiresAt: flag("expires", (text) => parseExpiry(text, now)),
    budgets: budgets && ofFlag("budget", () => parseBudgets(budgets, unit)),
    paymentsPerMinute: flag("payments-per-minute", (text) => wholeNumber(text, "payments-per-minute")),
    confirmInClient: context.options["confirm-in-client"],
    messageSigningIndexes: flag(
      "message-signing-indexes",
      (text) => isNone(text) ? [] : parseIndexes(text, "It"),
    ),
  };
  const fromJson = flag("input", parseInput) ?? {};
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  const twice = given.find(([part]) => part in fromJson);
  if (twice) throw usageError(`Both --input and a flag give ${twice[0]}. Use one of them.`);
  if (given.length + Object.keys(fromJson).length === 0) return {};
  const { tighten: _onlyForAgents, ...change } = validateInput("limits_propose", {
    ...fromJson,
    ...Object.fromEntries(given),
  });
  return recipients ? { ...change, recipientAllowlist: recipients } : change;
}

/** Says which flag a failure is about. */
function ofFlag<T>(name: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof AttoError) || error.details?.flag) throw error;
    throw new AttoError(error.code, `--${name}: ${error.message}`, { details: { ...error.details, flag: name } });
  }
}

export function parseUnit(text: string): Unit {
  const unit = text.trim().toUpperCase();
  if (unit === "ATTO" || unit === "RAW") return unit;
  throw usageError("The unit is ATTO or RAW.");
}

function parseBudgets(texts: string[], unit?: Unit): Record<string, string | null> {
  const entries = texts.map((text) => {
    const [, name, amount] = /^([^=]+)=([^=]+)$/.exec(text) ?? [];
    if (!name || !amount) {
      throw usageError("It takes NAME=AMOUNT, such as research=25. Repeat it for each budget.");
    }
    const balance = parseCap(amount, unit);
    return [name.trim(), balance && formatAtto(capRaw(balance))] as const;
  });
  if (new Map(entries).size < entries.length) throw usageError("A budget is named twice.");
  return Object.fromEntries(entries);
}

function parseInput(text: string): object {
  const input = parseJson(text, "input");
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw usageError(`It takes a JSON object, such as '{"perRequest":null,"rolling":[]}'.`);
  }
  return "perRequest" in input || "rolling" in input ? { policy: input } : input;
}
