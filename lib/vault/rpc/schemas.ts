// Schemas of the values that cross the RPC. Each is a function, so that nothing is built at start-up.

import * as z from "zod/v4";
import { ERROR_TRAITS, type ErrorCode } from "../../core/error_codes.ts";
import { MAX_RAW } from "../../protocol/amount.ts";
import { isHex } from "../../protocol/hex.ts";
import { MAX_INDEX } from "../../protocol/keys.ts";
import { NETWORKS } from "../../protocol/network.ts";
import { readReceivable } from "../../protocol/records.ts";
import { MAX_ENVELOPE_LENGTH, MAX_HOLD_MS, MAX_SITE_LENGTH } from "../../protocol/sites.ts";
import { readTransaction } from "../../protocol/transaction.ts";
import { ACCESS_LEVELS } from "../db/grant_terms.ts";
import { MAX_REPORTED_BLOCKS } from "../signing/observe.ts";

/** No arguments. */
export const none = (): [] => [];
export const text = (maxLength: number) => z.string().max(maxLength);
export const list = <Item extends z.ZodType>(item: Item, maxLength: number) => z.array(item).max(maxLength);
export const index = () => z.int().min(0).max(MAX_INDEX);
export const time = () => z.int().min(0).max(8.64e15);
export const raw = () => z.bigint().min(0n).max(MAX_RAW);
export const network = () => z.enum(NETWORKS);
export const hex = (byteLength: number) => z.string().refine((value) => isHex(value, byteLength));
/** A block's hash or a public key. */
export const hash = () => hex(32);
export const workOrder = () => z.strictObject({ network: network(), timestamp: time(), target: hash() });
export const transaction = () => z.looseObject({}).transform((value) => readTransaction(value));
export const receivable = () => z.looseObject({}).transform((value) => readReceivable(value));

export const amount = () => z.strictObject({ atto: text(80), raw: z.string().regex(/^\d{1,20}$/) });

export const failure = () =>
  z.strictObject({
    code: z.enum(Object.keys(ERROR_TRAITS) as ErrorCode[]),
    message: text(4000),
    details: jsonObject(4000).optional(),
  });

export const price = () => z.strictObject({ priceUsd: text(100), priceDate: text(10) });

const quote = () =>
  z.strictObject({
    usd: text(100),
    priceUsd: text(100),
    priceDate: text(100),
    source: text(2048),
    fetchedAt: text(100),
    amount: amount(),
    informational: z.literal(true),
  });

/** An object as it would read back from JSON. */
const jsonObject = (maxLength: number) =>
  z.unknown().transform((value, context): Record<string, unknown> => {
    try {
      const json = JSON.stringify(value);
      if (json.startsWith("{") && json.length <= maxLength) return JSON.parse(json);
    } catch {
      // It has a cycle or a bigint, or is nested too deeply.
    }
    context.addIssue({ code: "custom" });
    return z.NEVER;
  });

export const page = () => ({ limit: z.int().min(1).max(1000), cursor: text(16_384).optional() });

const cap = () => z.strictObject({ amount: text(80), unit: z.enum(["ATTO", "RAW"]) });

export const grantChange = () =>
  z.strictObject({
    access: z.enum(ACCESS_LEVELS),
    accessExpiresAt: time().nullable(),
    policy: z.strictObject({ perRequest: cap().nullable(), rolling: list(cap().extend({ days: z.int() }), 100) }),
    pool: z.strictObject({ indexes: list(index(), 100), consolidate: z.boolean() }),
    recipientAllowlist: list(text(128), 100).nullable(),
    sites: list(text(2048), 100),
    askAbove: cap().nullable(),
    paymentsPerMinute: z.int(),
    confirmInClient: z.boolean(),
    messageSigningIndexes: list(index(), 100),
    budgets: z.record(text(128), text(80).nullable()),
  }).partial();

export const settingsChange = () =>
  z.strictObject({
    network: network(),
    nodeUrl: text(2048),
    workerUrl: text(2048),
    representative: text(128),
    autoReceive: z.boolean(),
    minReceiveRaw: text(80),
    work: z.enum(["auto", "remote", "local"]),
    nodeBatchSize: z.int().min(1).max(1000).nullable(),
  }).partial();

export const accountReport = () =>
  z.strictObject({
    index: index(),
    basedOn: hash().nullable(),
    account: z.strictObject({ headHash: hash(), representative: hash() }).nullable(),
    transactions: list(transaction(), MAX_REPORTED_BLOCKS),
  });

export const observations = () =>
  z.strictObject({
    read: list(index(), 100_000),
    offered: list(hash(), 1000),
    gaveUp: list(hash(), 1000),
    isOver: z.boolean().optional(),
    doubtsClock: z.boolean().optional(),
    clockTried: z.boolean().optional(),
    quote: quote().optional(),
    confirmed: hash().optional(),
    dates: z.record(hash(), time()).refine((dates) => Object.keys(dates).length <= 100).optional(),
  });

const indexes = () => list(index(), 3000);

export const sighting = () =>
  z.strictObject({
    hash: hash(),
    publicKey: hash(),
    receiverPublicKey: hash(),
    amount: raw(),
    timestamp: time(),
  });

export const addressCheck = () =>
  z.strictObject({ listed: indexes(), verified: indexes(), doubted: indexes(), listenedMs: time() });

export const listenerReport = () =>
  z.strictObject({
    holder: text(64),
    coverage: z.enum(["none", "new", "unbroken", "leaving"]),
    problem: failure().nullable(),
  });

export const targetQuery = () =>
  z.strictObject({
    kind: z.enum(["likeliest", "unlisted", "unverified", "doubtful"]).or(index()),
    count: z.int().min(1).max(3000),
    skip: indexes().optional(),
  });

export const jobQuery = () =>
  z.strictObject({ index: index().optional(), skipIndexes: indexes(), skipHashes: list(hash(), 1000) });

export const paymentRequest = () =>
  z.strictObject({
    requestId: text(128).min(1),
    destination: text(512).optional(),
    destinationIndex: index().optional(),
    destinationLabel: text(1024).optional(),
    amount: text(80),
    unit: z.enum(["ATTO", "RAW", "USD"]),
    index: index().optional(),
    budget: text(64).optional(),
    reason: text(500).optional(),
    metadata: jsonObject(16_384).optional(),
  });

export const purchaseRequest = () =>
  z.strictObject({
    requestId: text(128).min(1),
    digest: digest(),
    site: text(MAX_SITE_LENGTH).optional(),
    resource: z.string().regex(/^[ -~]{1,600}$/),
    offer: z.strictObject({
      destination: text(128),
      amountRaw: raw(),
      holdMs: z.int().min(1000).max(MAX_HOLD_MS),
      envelope: text(MAX_ENVELOPE_LENGTH),
    }).optional(),
    budget: text(64).optional(),
    reason: text(500).optional(),
  }).refine(({ site, resource }) => site === undefined || resource.includes(` ${site}/`));
export const batchPayment = () =>
  z.strictObject({
    destination: text(512).optional(),
    destinationLabel: text(1024).optional(),
    amount: text(80),
    unit: z.enum(["ATTO", "RAW"]).optional(),
    reason: text(1000).optional(),
  });

export const digest = () => z.string().regex(/^\w{1,128}$/);
