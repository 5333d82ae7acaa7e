import * as z from "zod/v4";
import { AttoError } from "../core/errors.ts";

const digest = z.string().length(64);
const typed = z.string().max(1024);
const id = typed.min(1);
/** `word` confirms unlimited spending. `passphrase` is the key file's. */
const secrets = { word: typed.optional(), passphrase: typed.optional(), ownerPassphrase: typed.optional() };

const FILTER = z.strictObject({
  payee: typed.trim(),
  reason: typed.trim(),
  agent: typed,
  status: z.enum(["published", "unfinished", "failed", "received"]),
  sinceMs: z.int(),
  beforeMs: z.int(),
}).partial();

/** Each is the flag of `limits set` with that name, and takes the same text. */
const LIMIT_FIELDS = z.partialRecord(
  z.enum([
    "access",
    "expires",
    "per-payment",
    "daily",
    "weekly",
    "monthly",
    "ask-above",
    "payments-per-minute",
    "allow",
    "sites",
    "budget",
    "confirm-in-client",
    "message-signing-indexes",
  ]),
  z.string(),
);

const request = <const Name extends string, Shape extends z.ZodRawShape>(action: Name, shape: Shape) =>
  z.strictObject({ action: z.literal(action), ...shape });

const QUERY = z.discriminatedUnion("action", [
  request("payments", { filter: FILTER, offset: z.int().min(0) }),
  request("export", { filter: FILTER }),
  request("story", { id }),
  request("agents", {}),
  request("reviewLimits", { agent: id.optional(), fields: LIMIT_FIELDS }),
  request("invoices", {
    status: z.enum(["open", "partial", "paid", "overpaid", "expired", "cancelled"]).optional(),
    cursor: typed.optional(),
  }),
  request("invoice", { id }),
]);

const ACTION = z.discriminatedUnion("action", [
  request("approve", { digest, ...secrets }),
  request("reject", { digest, reason: typed.optional() }),
  request("unlock", { passphrase: typed }),
  request("resume", { lastSeq: z.int(), ...secrets }),
  request("retry", { id, ...secrets }),
  request("cancel", { id, ...secrets }),
  request("applyLimits", { digest, ...secrets }),
  request("createInvoice", { id: typed, amount: typed, memo: typed, expiresIn: z.int().optional(), ...secrets }),
  request("cancelInvoice", { id }),
  request("refund", { id, digest, ...secrets }),
  request("addDestination", { kind: z.enum(["desktop", "ntfy", "webhook"]), url: z.string(), ...secrets }),
  request("removeDestination", { id, ...secrets }),
  request("testDestination", { id }),
  z.strictObject({ action: z.literal(["freeze", "unfreeze", "lock", "verify", "examine"]) }),
]);

const VIEW = request("view", { version: typed.optional(), timeZone: typed.optional() });

/** A query changes nothing. */
export type Query = z.infer<typeof QUERY>;
export type Action = z.infer<typeof ACTION>;
/** All that the page can ask for. */
export type PageRequest = z.infer<typeof VIEW> | Query | Action;
export type Request<Name extends string> = Extract<PageRequest, { action: Name }>;
export type Secrets = { [Name in keyof typeof secrets]?: string };
export type LimitFields = z.infer<typeof LIMIT_FIELDS>;

export function parseRequest(body: unknown): PageRequest {
  const { data } = z.union([VIEW, QUERY, ACTION]).safeParse(body);
  if (data) return data;
  throw new AttoError("INVALID_INPUT", "The dashboard takes no such request, and no text over 1024 characters.");
}
