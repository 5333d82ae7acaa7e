import { join } from "node:path";
import type * as z from "zod/v4";
import { parseAddress } from "../../protocol/address.ts";
import { pause, systemClock } from "../../core/clock.ts";
import { AttoError, hasCode } from "../../core/errors.ts";
import { fingerprintOf } from "../../protocol/keys.ts";
import type { Sql } from "../../storage/database.ts";
import { changedGrant, type Grant, STARTING_GRANT } from "../db/grant_terms.ts";
import { readWithoutWriting } from "../db/read_only_db.ts";
import { ORIGINAL_STATE_FILE } from "../db/import_marker.ts";
import { damaged, stillRunning, unknownVersion } from "./problems.ts";
import * as shape from "./shapes.ts";
import { type Stamp, stampOf } from "./stamp.ts";

const KNOWN_VERSION = 1;
const READ_ATTEMPTS = 20;

/** Only these are ever read. Other keys are disposable or, like `spending.externalSecrets`, must stay where they are. */
const WANTED = `key IN (
    'settings', 'identity', 'addresses', 'wallet.reset', 'market.terms', 'signing.messageIndexes', 'spending.policy',
    'spending.policyRevision', 'spending.mcpAccess', 'spending.pool', 'spending.proposal', 'spending.records',
    'spending.recipientAllowlist'
  ) OR key GLOB 'send.destination.*' OR key GLOB 'send.quote.*' OR key GLOB 'receive.[A-Z]*.*'
  OR key GLOB 'labels.personal.*' OR key GLOB 'watch:*'`;

type Rows = Map<string, string>;

/** The parts of a grant that the original has too. */
export type SharedGrant = Pick<Grant, "access" | "policy" | "pool" | "recipientAllowlist" | "messageSigningIndexes">;
export type OriginalState = ReturnType<typeof parseState> & { stamp: Stamp };

/** Everything worth importing, as of one instant. */
export async function readOriginal(directory: string): Promise<OriginalState> {
  for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    const stamp = stampOf(directory);
    const [read] = await Promise.allSettled([readRows(join(directory, ORIGINAL_STATE_FILE))]);
    // What was read while the files changed may be torn, or already out of date.
    if (stampOf(directory).text !== stamp.text) await pause(systemClock, 25);
    else if (read.status === "fulfilled") return { ...checking(() => parseState(read.value)), stamp };
    else if (hasCode(read.reason, "STATE_VERSION")) throw read.reason;
    else if (hasCode(read.reason, "WALLET_BUSY")) break;
    else throw damaged("it cannot be read as that program's database", read.reason);
  }
  throw stillRunning();
}

/** Runs checks of the original's data. Whatever they throw means that it is damaged. */
export function checking<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw hasCode(error, "INVALID_STATE") ? error : damaged("an address, amount or block in it is invalid", error);
  }
}

function readRows(path: string): Promise<Rows> {
  return readWithoutWriting(path, async (sql, version) => {
    if (version === 0 && await wasNeverSetUp(sql)) return new Map();
    if (version === 0) throw new AttoError("INVALID_STATE", "The file has data, but no format version.");
    if (version !== KNOWN_VERSION) throw unknownVersion(version);
    await requireIntact(sql);
    const rows = await sql.all<{ key: string; value: string }>(`SELECT key, value FROM settings WHERE ${WANTED}`);
    return new Map(rows.map(({ key, value }) => [key, value]));
  });
}

async function wasNeverSetUp(sql: Sql): Promise<boolean> {
  return !await sql.get("SELECT 1 FROM peeked.sqlite_schema") || !await sql.get("SELECT 1 FROM settings LIMIT 1");
}

async function requireIntact(sql: Sql): Promise<void> {
  const row = await sql.get<{ quick_check: string }>("PRAGMA peeked.quick_check(1)");
  if (row?.quick_check !== "ok") throw new AttoError("INVALID_STATE", "The file fails SQLite's own check.");
}

function parseState(rows: Rows) {
  const parse = <T>(name: string, type: z.ZodType<T>, json: string): T => {
    try {
      return type.parse(JSON.parse(json));
    } catch (cause) {
      throw damaged(`"${name}" is malformed`, cause);
    }
  };
  const one = <T>(key: string, type: z.ZodType<T>) => rows.has(key) ? parse(key, type, rows.get(key)!) : undefined;
  const under = <T>(prefix: string, type: z.ZodType<T>) =>
    new Map(
      rows.entries().filter(([key]) => key.startsWith(prefix))
        .map(([key, json]) => [key.slice(prefix.length), parse(`${prefix}*`, type, json)] as const),
    );
  const identity = one("identity", shape.IDENTITY);
  const { access, policy, pool, recipientAllowlist, messageSigningIndexes } = changedGrant(STARTING_GRANT, {
    access: one("spending.mcpAccess", shape.ACCESS),
    policy: one("spending.policy", shape.POLICY),
    pool: one("spending.pool", shape.POOL),
    recipientAllowlist: one("spending.recipientAllowlist", shape.ALLOWLIST),
    messageSigningIndexes: one("signing.messageIndexes", shape.INDEXES),
  }, 0);
  const state = {
    /** Of index 0. Null if there is no wallet. */
    publicKey: identity ? parseAddress(identity.address) : null,
    resetPending: rows.has("wallet.reset"),
    settings: one("settings", shape.SETTINGS),
    addresses: one("addresses", shape.ADDRESSES) ?? [],
    grant: { access, policy, pool, recipientAllowlist, messageSigningIndexes },
    revision: one("spending.policyRevision", shape.REVISION) ?? 0,
    proposal: one("spending.proposal", shape.PROPOSAL.nullable()),
    terms: one("market.terms", shape.TERMS),
    records: one("spending.records", shape.RECORDS) ?? [],
    bindings: under("send.destination.", shape.BINDING),
    quotes: under("send.quote.", shape.QUOTE),
    receives: [...under("receive.", shape.RECEIVE).values()],
    labels: under("labels.personal.", shape.LABELS),
    checkpoints: under("watch:", shape.CHECKPOINT),
  };
  const { publicKey, addresses, records } = state;
  if (publicKey && fingerprintOf(publicKey) !== identity?.fingerprint) throw damaged("its identity contradicts itself");
  if (!publicKey && !state.resetPending && addresses.length + records.length > 0) throw damaged("its identity is gone");
  if (new Set(records.map(({ id }) => id)).size < records.length) throw damaged("two payments share a request ID");
  if (addresses.some((saved) => parseAddress(saved.address) !== saved.publicKey)) {
    throw damaged("an address does not match its key");
  }
  return state;
}
