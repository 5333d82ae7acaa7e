import type { ErrorCode } from "../core/error_codes.ts";
import { AttoError } from "../core/errors.ts";
import { canonicalAddress } from "./address.ts";
import { parsePositiveAmount } from "./amount.ts";

const WALLET_ORIGIN = "https://wallet.atto.cash";

/** The official wallet drops every non-digit from an amount, so amounts here are always whole RAW. */
export function paymentUri(address: string, amountRaw?: bigint): string {
  return amountRaw === undefined ? address : `${address}?amount=${amountRaw}`;
}

/** Opens the official web wallet, which is on LIVE. */
export function paymentLink(address: string, amountRaw?: bigint): string {
  const amount = amountRaw === undefined ? "" : `&amount=${amountRaw}`;
  return `${WALLET_ORIGIN}?receiverAddress=${encodeURIComponent(address)}${amount}`;
}

/**
 * Reads an address, a payment URI or a link to the official wallet.
 *
 * @example parseDestination("atto://advx…r3ta?amount=5") // { address: "atto://advx…r3ta", amountRaw: 5n }
 */
export function parseDestination(text: string): { address: string; amountRaw?: bigint } {
  const [, base = "", query = ""] = /^([^?]*)\??([^#]*)/.exec(text.trim())!;
  const parameters = new URLSearchParams(query.replaceAll("&amp;", "&"));
  const only = (name: string, code: ErrorCode) => {
    const values = new Set([...parameters].filter(([key]) => key.toLowerCase() === name).map(([, value]) => value));
    if (values.size > 1) throw new AttoError(code, `The link gives more than one ${name}. Ask for a new link.`);
    return [...values][0];
  };
  const isLink = /^https?:/i.test(base);
  if (isLink && URL.parse(base)?.origin !== WALLET_ORIGIN) {
    throw new AttoError("INVALID_ADDRESS", `A payment link starts with atto:// or ${WALLET_ORIGIN}.`);
  }
  const address = canonicalAddress(isLink ? only("receiveraddress", "INVALID_ADDRESS") ?? "" : base.replace(/\/$/, ""));
  const amount = only("amount", "INVALID_AMOUNT");
  if (!amount) return { address };
  if (/^\d+$/.test(amount)) return { address, amountRaw: parsePositiveAmount(amount, "RAW") };
  throw new AttoError("INVALID_AMOUNT", "A link's amount is whole RAW, in digits only. Ask for a new link.");
}
