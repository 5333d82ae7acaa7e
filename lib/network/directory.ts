import * as z from "zod/v4";
import { canonicalAddress } from "../protocol/address.ts";
import { AttoError } from "../core/errors.ts";
import { type Endpoint, exchange, JSON_TYPE, type Limits, MIB, parseReply, trimBase } from "./http.ts";
import { diagnoseConnection, type Faults, toError } from "./http_faults.ts";

const DIRECTORY_PATH = "/projections/addresses";
const DIRECTORY_LIMITS: Limits = { timeoutMs: 3000, maxBytes: 2 * MIB };
const MAX_LIST_LENGTH = 10_000;
const MAX_TEXT_LENGTH = 4096;
const MAX_TAGS = 100;

const text = z.string().max(MAX_TEXT_LENGTH);
const address = text.refine(isCanonical);
// The length is checked first, since each bad item of an overlong list would cost an issue of its own.
const list = <T extends z.ZodType>(item: T, maxLength = MAX_LIST_LENGTH) =>
  z.custom((value) => Array.isArray(value) && value.length <= maxLength).pipe(z.array(item));

const ENTITY = z.object({
  entity: text,
  organization: text,
  label: text,
  website: text,
  tags: list(text, MAX_TAGS),
  addedAt: text,
  description: text,
});
const ADDRESS = z.object({ address, label: text, entity: text, addedAt: text, description: text });
const VOTER = ADDRESS.extend({
  payToAddress: address.nullable(),
  sharePercentage: z.number().min(0).max(100),
  voteWeight: text.regex(/^\d+$/),
  lastVotedAt: text,
});
const LISTS = z.object({ entities: list(ENTITY), addresses: list(ADDRESS), voters: list(VOTER) });

export type DirEntity = z.infer<typeof ENTITY>;
export type DirAddress = z.infer<typeof ADDRESS>;
export type DirVoter = z.infer<typeof VOTER>;
/** `source` is the URL that was read, and `fetchedAt` an ISO 8601 instant. All of its text is a stranger's. */
export type Directory = z.infer<typeof LISTS> & { source: string; fetchedAt: string };

const unavailable = (why: string, options?: { details?: { httpStatus: number }; cause?: unknown }) =>
  new AttoError("DIRECTORY_UNAVAILABLE", `The address directory ${why}. Try again later.`, options);

const FAULTS: Faults = {
  unreachable: (cause) => toError("DIRECTORY_UNAVAILABLE", diagnoseConnection("address directory", cause), { cause }),
  timeout: () => unavailable("did not answer in time"),
  status: (details) => unavailable(`answered with HTTP ${details.httpStatus}`, { details }),
  invalid: (cause) => unavailable("is malformed or too large", { cause }),
};

/** The public names of addresses. Unknown fields are dropped; any other fault rejects all of it. */
export async function fetchDirectory(service: Endpoint, signal?: AbortSignal): Promise<Directory> {
  const reply = await exchange(service, { path: DIRECTORY_PATH }, DIRECTORY_LIMITS, FAULTS, signal);
  if (reply.contentType?.split(";")[0]?.trim().toLowerCase() !== JSON_TYPE) throw FAULTS.invalid();
  const { data } = LISTS.safeParse(parseReply(reply.text, FAULTS));
  if (!data) throw FAULTS.invalid();
  const keys = new Set(data.entities.map(({ entity }) => entity));
  const resolves = [...data.addresses, ...data.voters].every(({ entity }) => keys.has(entity));
  if (keys.size !== data.entities.length || !resolves) throw FAULTS.invalid();
  const fetchedAt = new Date(service.clock.now()).toISOString();
  return { ...data, source: trimBase(service.url) + DIRECTORY_PATH, fetchedAt };
}

function isCanonical(text: string): boolean {
  try {
    return canonicalAddress(text) === text;
  } catch {
    return false;
  }
}
