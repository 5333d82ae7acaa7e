import { formatAtto, type Unit } from "../../protocol/amount.ts";
import { canonicalSite } from "../../protocol/sites.ts";
import { AttoError } from "../../core/errors.ts";
import { validateInput } from "../../tools/validate.ts";
import { capRaw, type Grant, type GrantChange } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Option } from "../command.ts";
import type { Context } from "../context.ts";
import { parseJson, wholeNumber } from "../tool_input.ts";
import { isNone, parseCap, parseExpiry, parseIndexes, parseRecipients, withDaily } from "./limit_words.ts";

export const LIMIT_OPTIONS: Record<string, Option> = {
  access: { value: "LEVEL", help: "What agents may do: read-only, receive or spend" },
  "per-payment": { value: "AMOUNT", help: "The most in one payment, or none" },
  daily: { value: "AMOUNT", help: "The most in any 24 hours, or none. Longer windows are kept" },
  "ask-above": { value: "AMOUNT", help: "Larger payments wait for your approval: 0 for all, or none" },
  unit: { value: "UNIT", help: "Of the amounts given: ATTO (default) or RAW" },
  allow: { value: "ADDR,…", multiple: true, help: "The only addresses that may be paid, or any, or nobody" },
  sites: { value: "ORIGIN,…", multiple: true, help: "The only sites that agents may fetch and buy from, or none" },
  expires: { value: "WHEN", help: "When access ends: a span such as 7d, a date, or never" },
  budget: { value: "NAME=AMOUNT", multiple: true, help: "Sets a budget's balance; NAME=none removes it" },
  "payments-per-minute": { value: "COUNT", help: "The pace, 60 at first" },
  "confirm-in-client": { negatable: true, help: "Let payments be approved in the MCP client too" },
  "message-signing-indexes": { value: "INDEX,…", help: "Indexes that may sign messages, or none" },
  input: { value: "JSON", help: "A whole policy, {perRequest, rolling}, or the input of limits_propose" },
};

/** The change that the flags of `limits set` ask for. It is empty if none is given. */
export function limitsFromFlags(context: Context, grant: Grant, now: number): GrantChange {
  const flag = <T>(name: string, parse: (text: string) => T): T | undefined => {
    const given = context.options[name] as string | string[] | undefined;
    return given === undefined ? undefined : ofFlag(name, () => parse([given].flat().join(",")));
  };
  const unit = flag("unit", parseUnit);
  const cap = (name: string) => flag(name, (text) => parseCap(text, unit));
  const [perRequest, daily] = [cap("per-payment"), cap("daily")];
  const budgets = context.options.budget as string[] | undefined;
  const flags = {
    access: flag("access", (text) => text.trim().toLowerCase()),
    policy: perRequest === undefined && daily === undefined ? undefined : {
      perRequest: perRequest === undefined ? grant.policy.perRequest : perRequest,
      rolling: daily === undefined ? grant.policy.rolling : withDaily(grant.policy, daily),
    },
    askAbove: cap("ask-above"),
    recipientAllowlist: flag("allow", parseRecipients),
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
  return change;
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
