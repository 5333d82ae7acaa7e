import * as z from "zod/v4";
import { AttoError } from "../core/errors.ts";

const digest = z.string().length(64);
const typed = z.string().max(1024);

const REQUEST = z.discriminatedUnion("action", [
  z.strictObject({ action: z.literal("view"), version: typed.optional() }),
  z.strictObject({ action: z.literal("approve"), digest, word: typed.optional(), passphrase: typed.optional() }),
  z.strictObject({ action: z.literal("reject"), digest, reason: typed.optional() }),
  z.strictObject({ action: z.literal("unlock"), passphrase: typed }),
  z.strictObject({ action: z.literal(["freeze", "unfreeze", "lock", "verify"]) }),
]);

/** All that the page can ask for. */
export type PageRequest = z.infer<typeof REQUEST>;
export type Action = Exclude<PageRequest, { action: "view" }>;

export function parseRequest(body: unknown): PageRequest {
  const { data } = REQUEST.safeParse(body);
  if (data) return data;
  throw new AttoError("INVALID_INPUT", "The dashboard takes no such request, and no text over 1024 characters.");
}
