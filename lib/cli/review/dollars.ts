// Limits that the owner types in dollars. Each is converted once, in view, and is a limit in ATTO from then on.

import { fromFailure } from "../../core/errors.ts";
import { describePrice } from "../../presenters/worth.ts";
import { formatAtto } from "../../protocol/amount.ts";
import { parseScaled, type Price, type Quote, usdToRaw } from "../../protocol/quote.ts";
import { currentProfile, readPrice, requirePricedNetwork } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Context } from "../context.ts";
import { say } from "../prompts.ts";

const DOLLARS = /^(?:(?:us)?\$|usd)\s*(.*?)(?:\s*usd)?$|^(.*?)\s*(?:\$|usd|dollars?)$/i;
/** What a shell leaves of "$5", $2.50 and $100, having read a dollar sign and one digit as a variable. */
const SHELL_REMAINS = /^(0\d|\.\d|$)/;

/** The figure in `$5`, `5usd` or `USD 5`. Undefined if the text does not name dollars. */
export function dollarsIn(text: string): string | undefined {
  const match = DOLLARS.exec(text.trim());
  const usd = match?.[1] ?? match?.[2];
  if (usd !== undefined && !isZero(usd)) parseScaled(usd, "INVALID_USD_AMOUNT");
  return usd;
}

const isZero = (usd: string) => /^0(\.0+)?$/.test(usd);

/** Converts all of one command's dollars at one price. */
export class DollarConverter {
  #price?: Promise<Price>;
  #isPriceShown = false;

  constructor(private readonly context: Context) {}

  /** Asks for the price without waiting for it, so that the review which follows can show what ATTO are worth. */
  prepare(): void {
    this.#current().catch(() => {});
  }

  /** Says what the dollars come to, and returns that in RAW. `name` is what they are for. */
  async toRaw(usd: string, name: string): Promise<bigint> {
    if (isZero(usd)) return 0n;
    const price = await this.#current();
    const raw = usdToRaw(usd, price.priceUsd);
    if (!this.#isPriceShown) say(`${describePrice(price)}\nLimits are kept in ATTO, and do not follow the price.`);
    this.#isPriceShown = true;
    say(`${name}: $${usd} is ${formatAtto(raw)} ATTO`);
    return raw;
  }

  #current(): Promise<Price> {
    return this.#price ??= this.#fetch().catch((error) => {
      this.#price = undefined;
      throw error;
    });
  }

  /** An agent's sandbox may have written the kept price, so a limit takes the one that this command fetches itself. */
  async #fetch(): Promise<Price> {
    const owner = await this.context.owner();
    requirePricedNetwork({ profile: await currentProfile(owner.vault) });
    const kept = await readPrice(owner);
    if (kept?.play) return kept;
    const session = await this.context.session();
    const outcome = await session.call("price_quote", { amount: "1", from: "ATTO" }, { signal: this.context.signal });
    if ("error" in outcome) throw fromFailure(outcome.error);
    return outcome.result as Quote;
  }
}

/** Replaces the dollars in the given flags, each of which takes AMOUNT or NAME=AMOUNT, by what they come to. */
export async function convertDollarFlags(context: Context, flags: string[]): Promise<void> {
  const { options } = context;
  const converter = new DollarConverter(context);
  const unit = context.text("unit")?.trim().toUpperCase();
  const convert = async (flag: string, text: string) => {
    const name = text.slice(0, text.lastIndexOf("=") + 1);
    const amount = text.slice(name.length).trim();
    if (SHELL_REMAINS.test(amount)) {
      throw usageError(`--${flag} has no whole amount. A shell removes $ and the digit after it, so write $5 as 5usd.`);
    }
    const usd = dollarsIn(amount) ?? (unit === "USD" && /^\d/.test(amount) ? dollarsIn(`$${amount}`) : undefined);
    if (usd === undefined) return text;
    const raw = await converter.toRaw(usd, `--${flag} ${name.slice(0, -1)}`.trimEnd());
    return name + (unit === "RAW" ? raw : formatAtto(raw));
  };
  for (const flag of flags) {
    const given = options[flag];
    if (typeof given === "string") options[flag] = await convert(flag, given);
    if (Array.isArray(given)) options[flag] = await Array.fromAsync(given, (text) => convert(flag, text));
  }
  if (unit === "USD") options.unit = "ATTO";
}
