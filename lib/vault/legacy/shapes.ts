import * as z from "zod/v4";
import { MAX_RAW } from "../../protocol/amount.ts";
import { MAX_INDEX } from "../../protocol/keys.ts";
import { NETWORKS } from "../../protocol/network.ts";

// What the original stores. Fields that are not named here are dropped unread.

const index = z.int().min(0).max(MAX_INDEX);
const time = z.int().min(0).max(8.64e15);
const network = z.enum(NETWORKS);
const hash = z.string().regex(/^[\dA-F]{64}$/i).toUpperCase();
const raw = z.string().refine((text) => /^\d{1,20}$/.test(text) && BigInt(text) <= MAX_RAW);
const address = z.string().regex(/^atto:\/\/[a-z2-7]{61}$/);
const url = z.url({ protocol: /^https?$/ });
const cap = z.object({ amount: z.string(), unit: z.enum(["ATTO", "RAW"]) });

export const ACCESS = z.enum(["read-only", "spend"]);
export const POLICY = z.object({ perRequest: cap.nullable(), rolling: z.array(cap.extend({ days: z.int() })) });
export const POOL = z.object({ indexes: z.array(index), consolidate: z.boolean() });
export const ALLOWLIST = z.array(z.string()).nullable();
export const INDEXES = z.array(index);
export const REVISION = z.int().min(0);
export const IDENTITY = z.object({ address, fingerprint: z.string() });
export const ADDRESSES = z.array(z.object({ index, address, publicKey: hash, active: z.boolean() }));
export const BINDING = z.object({ network, address, label: z.string().optional() });
export const LABELS = z.array(z.object({ address, label: z.string().min(1) }));
export const TERMS = z.object({ version: z.string(), acceptedAt: z.string() });
export const CHECKPOINT = z.record(z.string(), z.string().regex(/^\d{1,20}$/));

export const SETTINGS = z.object({
  network,
  nodeUrl: url,
  workerUrl: url,
  representative: z.string(),
  autoReceive: z.boolean(),
  minReceiveRaw: raw,
  nodeBatchSize: z.int().min(1).max(1000).nullish(),
});

export const PROPOSAL = z.object({
  id: z.string(),
  directory: z.string(),
  walletFingerprint: z.string().nullable(),
  network,
  policy: POLICY,
  access: ACCESS,
  pool: POOL.optional(),
  recipientAllowlist: ALLOWLIST.optional(),
  messageSigningIndexes: INDEXES.optional(),
  createdAt: time,
  expiresAt: time,
  baseRevision: REVISION,
  status: z.enum(["pending", "approved", "rejected"]),
  decidedAt: time.optional(),
});

export const QUOTE = z.object({
  usd: z.string(),
  priceUsd: z.string(),
  priceDate: z.string(),
  source: z.string(),
  fetchedAt: z.string(),
  amount: z.object({ raw, atto: z.string() }),
  informational: z.literal(true),
});

const STORED_BLOCK = z.object({
  hash: hash.optional(),
  blockJson: z.string().optional(),
  transactionJson: z.string().optional(),
  result: z.object({ hash: hash.optional(), transaction: z.unknown().optional() }).optional(),
  publishedAt: time.optional(),
});

const STEP = STORED_BLOCK.extend({
  id: z.string(),
  kind: z.enum(["send", "receive"]),
  index,
  sourceAddress: address,
  destination: address,
  raw,
  sourceStepId: z.string().optional(),
  status: z.enum(["planned", "signed", "published", "unknown", "failed"]),
});

export const RECORDS = z.array(STORED_BLOCK.extend({
  id: z.string().min(1),
  index,
  destination: address,
  raw,
  createdAt: time,
  status: z.enum(["reserved", "signed", "published", "unknown", "failed"]),
  sourceAddress: address.optional(),
  network: network.optional(),
  destinationBinding: BINDING.optional(),
  selection: z.enum(["automatic", "explicit"]).optional(),
  plan: z.object({ indexes: INDEXES, steps: z.array(STEP) }).optional(),
  metadata: z.custom<Record<string, unknown>>((value) => typeof value === "object" && value !== null).optional(),
  quote: QUOTE.optional(),
}));

export const RECEIVE = z.object({
  hash,
  index,
  blockHash: hash,
  result: z.object({ hash, transaction: z.unknown(), amount: z.object({ raw }).optional() }).optional(),
});

export type StoredBlock = z.infer<typeof STORED_BLOCK>;
export type OriginalStep = z.infer<typeof STEP>;
export type OriginalRecord = z.infer<typeof RECORDS>[number];
