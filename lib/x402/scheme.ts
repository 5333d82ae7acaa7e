// The facts of x402's `exact` scheme on Atto, which is still a draft. When the draft changes, this file changes with it.
// Only types come from @x402/core, so importing this file loads nothing of that library.

import type { PaymentPayload, PaymentRequirements } from "@x402/core/types";
import { parseAddress, toAddress } from "../protocol/address.ts";
import { type BlockOf, hashBlock, workOrderOf } from "../protocol/block.ts";
import * as field from "../protocol/fields.ts";
import type { Hex } from "../protocol/hex.ts";
import { MAX_FUTURE_MS, type Network } from "../protocol/network.ts";
import type { Account } from "../protocol/records.ts";
import { isSigned, readTransaction, type Transaction } from "../protocol/transaction.ts";
import { isValidWork } from "../protocol/work.ts";

export const X402_VERSION = 2;
export const SCHEME = "exact";
export const ASSET = "atto";
/** The only values that the requirements' `extra` may give for these two keys. */
export const EXTRA = { assetTransferMethod: "native", paymentFlow: "authorization" } as const;

/** Every reason for which a payment is refused, in the order of the checks, with a sentence that explains it. */
export const REASONS = {
  invalid_x402_version: "Only version 2 of x402 is supported.",
  invalid_scheme: "Only the exact scheme is supported.",
  invalid_network: "The payment is for another network.",
  invalid_payment_requirements: "The requirements are malformed, or are not the ones that the buyer accepted.",
  invalid_payload: "The payload is not a well-formed SEND from one account to another.",
  invalid_exact_atto_recipient_mismatch: "The block pays another address.",
  invalid_exact_atto_amount_mismatch: "The block pays another amount.",
  invalid_exact_atto_signature: "The block's signature is not valid.",
  invalid_exact_atto_pow: "The block's proof of work is not valid.",
  invalid_exact_atto_chain_state: "The block does not follow the newest confirmed block of the buyer's account.",
  insufficient_funds: "The buyer's account holds less than the price.",
  invalid_exact_atto_timestamp: "The block is dated too early or too far ahead, or its deadline has passed.",
  unexpected_verify_error: "The node could not be read, or an earlier settlement of this payment is undecided.",
  unexpected_settle_error: "The node or the record of claims could not be used, so this request published nothing.",
  duplicate_settlement: "This payment has already been used.",
  settlement_pending: "The block was sent to the node and is not confirmed yet. Settle the same payment again.",
} as const;

export type Reason = keyof typeof REASONS;

/** One entry of a seller's `accepts`, in our own types. */
export type Offer = { network: Network; amount: bigint; payTo: Hex; maxTimeoutSeconds: number };
export type SignedSend = Transaction & { block: BlockOf<"SEND"> };
/** A payment that has passed every check that needs neither a node nor a clock. */
export type Payment = { offer: Offer; transaction: SignedSend; hash: Hex };

type Json = Record<string, unknown>;
const isObject = (value: unknown): value is Json => typeof value === "object" && !!value && !Array.isArray(value);
const fieldsOf = (value: unknown): Json => isObject(value) ? value : {};
const isDecimal = (value: unknown) => typeof value === "string" && /^(?:0|[1-9]\d*)$/.test(value);

/** @example networkId("LIVE") // "atto:live" */
export function networkId(network: Network): `atto:${string}` {
  return `atto:${network.toLowerCase()}`;
}

/** The public key of an address in its canonical spelling, which is the only one that the scheme allows. */
function canonicalKey(address: unknown): Hex | null {
  try {
    const publicKey = parseAddress(address as string);
    return toAddress(publicKey) === address ? publicKey : null;
  } catch {
    return null;
  }
}

export function toRequirements({ network, amount, payTo, maxTimeoutSeconds }: Offer): PaymentRequirements {
  const price = { asset: ASSET, amount: amount.toString(), payTo: toAddress(payTo) };
  return { scheme: SCHEME, network: networkId(network), ...price, maxTimeoutSeconds, extra: {} };
}

/** The offer in a stranger's requirements, or the reason why they are not an exact price on this network. */
export function readOffer(requirements: unknown, network: Network): Offer | Reason {
  if (!isObject(requirements)) return "invalid_payment_requirements";
  if (requirements.scheme !== SCHEME) return "invalid_scheme";
  if (requirements.network !== networkId(network)) return "invalid_network";
  const amount = isDecimal(requirements.amount) && field.amount.read(requirements.amount);
  const payTo = canonicalKey(requirements.payTo);
  const maxTimeoutSeconds = requirements.maxTimeoutSeconds as number;
  const extra = requirements.extra ?? {};
  const isWellFormed = requirements.asset === ASSET && amount && payTo &&
    Number.isSafeInteger(maxTimeoutSeconds) && maxTimeoutSeconds > 0 &&
    isObject(extra) && Object.entries(EXTRA).every(([name, only]) => (extra[name] ?? only) === only);
  return isWellFormed ? { network, amount, payTo, maxTimeoutSeconds } : "invalid_payment_requirements";
}

/** The `payload` of a payment. The same block always gives the same JSON, as a retry requires. */
export function toPayload({ block, signature, work }: SignedSend): PaymentPayload["payload"] {
  const { type, network, version, algorithm, previous } = block;
  const sent = {
    type,
    network,
    version,
    algorithm,
    address: toAddress(block.publicKey),
    height: block.height.toString(),
    balance: block.balance.toString(),
    timestamp: block.timestamp.toString(),
    previous,
    receiverAddress: toAddress(block.receiverPublicKey),
    amount: block.amount.toString(),
  };
  return { transaction: { block: sent, signature, work } };
}

/** The SEND in a stranger's `payload`, or null if it is malformed. Its signature and work are not checked. */
export function readPayload(payload: unknown): SignedSend | null {
  const transaction = fieldsOf(fieldsOf(payload).transaction);
  const block = fieldsOf(transaction.block);
  const derived = {
    publicKey: canonicalKey(block.address),
    receiverAlgorithm: "V1",
    receiverPublicKey: canonicalKey(block.receiverAddress),
  };
  const agrees = ([name, value]: [string, unknown]) =>
    block[name] === undefined || (field.key.read(block[name]) ?? block[name]) === value;
  const isWellFormed = block.type === "SEND" && block.version === 0 &&
    [block.height, block.balance, block.timestamp, block.amount].every(isDecimal) &&
    Object.entries(derived).every(agrees) && derived.publicKey !== derived.receiverPublicKey;
  try {
    return isWellFormed ? readTransaction({ ...transaction, block: { ...block, ...derived } }) as SignedSend : null;
  } catch {
    return null;
  }
}

/** No first broadcast may begin after this. */
export function broadcastDeadline(block: { timestamp: number }, offer: Pick<Offer, "maxTimeoutSeconds">): number {
  return block.timestamp + offer.maxTimeoutSeconds * 1000;
}

/** The first half of a facilitator's checks, in the draft's order, on the body of a `/verify` or `/settle` request. */
export function readPayment(request: unknown, network: Network): Payment | Reason {
  const { x402Version, paymentPayload, paymentRequirements } = fieldsOf(request);
  const envelope = fieldsOf(paymentPayload);
  if (x402Version !== X402_VERSION || envelope.x402Version !== X402_VERSION) return "invalid_x402_version";

  const [offer, accepted] = [readOffer(paymentRequirements, network), readOffer(envelope.accepted, network)];
  if ([offer, accepted].includes("invalid_scheme")) return "invalid_scheme";
  const blockNetwork = fieldsOf(fieldsOf(fieldsOf(envelope.payload).transaction).block).network ?? network;
  if ([offer, accepted].includes("invalid_network") || blockNetwork !== network) return "invalid_network";
  if (typeof offer === "string" || typeof accepted === "string") return "invalid_payment_requirements";
  if (!isSameJson(fieldsOf(paymentRequirements).extra ?? {}, fieldsOf(envelope.accepted).extra ?? {})) {
    return "invalid_payment_requirements";
  }
  if ((Object.keys(offer) as (keyof Offer)[]).some((name) => offer[name] !== accepted[name])) {
    return "invalid_payment_requirements";
  }

  const transaction = readPayload(envelope.payload);
  if (!transaction) return "invalid_payload";
  const { block, work } = transaction;
  if (block.receiverPublicKey !== offer.payTo) return "invalid_exact_atto_recipient_mismatch";
  if (block.amount !== offer.amount) return "invalid_exact_atto_amount_mismatch";
  if (!isSigned(transaction)) return "invalid_exact_atto_signature";
  if (!isValidWork(workOrderOf(block), work)) return "invalid_exact_atto_pow";
  return { offer, transaction, hash: hashBlock(block) };
}

const MAX_EXTRA_DEPTH = 16;

/** Equality without regard to the order of keys. Anything nested deeper than the limit counts as different. */
function isSameJson(a: unknown, b: unknown, depth = 0): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const entries = Object.entries(a);
  return depth < MAX_EXTRA_DEPTH && Array.isArray(a) === Array.isArray(b) && entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => Object.hasOwn(b, key) && isSameJson(value, (b as Json)[key], depth + 1));
}

/** The second half of the checks: the first that fails against the buyer's confirmed account and the time. */
export function chainProblem({ offer, transaction }: Payment, account: Account | null, now: number): Reason | null {
  const { block } = transaction;
  const isNext = block.previous === account?.lastTransactionHash && block.height === account.height + 1n;
  if (!isNext) return "invalid_exact_atto_chain_state";
  if (account.balance < block.amount) return "insufficient_funds";
  if (account.balance - block.amount !== block.balance) return "invalid_exact_atto_chain_state";
  const isTimely = block.timestamp > account.lastTransactionTimestamp && block.timestamp <= now + MAX_FUTURE_MS &&
    now <= broadcastDeadline(block, offer);
  return isTimely ? null : "invalid_exact_atto_timestamp";
}

/** Where a facilitator publishes. The reply is one line, which holds the transaction once it is confirmed. */
export const PUBLISH_PATH = "/transactions/stream?deduplicate=true";

/** Not in the draft: the key under which our sellers add the URL that they served to the `payload` that they settle. */
export const SERVED_RESOURCE = "servedResource";
