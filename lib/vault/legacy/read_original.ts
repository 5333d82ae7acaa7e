// Reads the files of @attocash/mcp, "the original", and changes none of them.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod/v4";
import { AttoError, hasCode } from "../../core/errors.ts";
import { parseAddress } from "../../protocol/address.ts";
import { fingerprintOf } from "../../protocol/keys.ts";
import { connectTo, isBusy, type Sql } from "../../storage/database.ts";
import { changedGrant, STARTING_GRANT } from "../db/grant_terms.ts";
import { NEVER_IMPORT_FILE, ORIGINAL_STATE_FILE } from "../db/import_marker.ts";
import { readWithoutWriting } from "../db/read_only_db.ts";
import * as shape from "./shapes.ts";

const KNOWN_VERSION = 1;
/** Long enough to outlast a look by another process of ours. */
const LOCK_WAIT_MS = 200;

/** Only these are ever read. Other keys are disposable or, like `spending.externalSecrets`, must stay where they are. */
const WANTED = `key IN (
    'settings', 'identity', 'addresses', 'wallet.reset', 'market.terms', 'signing.messageIndexes', 'spending.policy',
    'spending.policyRevision', 'spending.mcpAccess', 'spending.pool', 'spending.proposal', 'spending.records',
    'spending.recipientAllowlist'
  ) OR key GLOB 'send.destination.*' OR key GLOB 'send.quote.*' OR key GLOB 'receive.[A-Z]*.*'
  OR key GLOB 'labels.personal.*' OR key GLOB 'watch:*'`;

type Rows = Map<string, string>;

export type OriginalState = ReturnType<typeof parseState>;

/** Keeps the original from starting until this is disposed of, or throws if it is running. No data changes. */
export function holdOriginal(directory: string): Disposable {
  const path = join(directory, "lifecycle.sqlite");
  const held = new DisposableStack();
  // Its oldest builds keep no such lock.
  if (!existsSync(path)) return held;
  try {
    const connection = held.adopt(connectTo(path, LOCK_WAIT_MS), (opened) => opened.close());
    connection.exec("BEGIN EXCLUSIVE");
    held.defer(() => connection.exec("ROLLBACK"));
  } catch (error) {
    held.dispose();
    // A lock file that cannot be used at all cannot be held by the original either.
    if (isBusy(error)) throw stillRunning();
  }
  return held;
}

/** Everything worth importing, as of one instant. */
export async function readOriginal(directory: string): Promise<OriginalState> {
  const rows = await readRows(join(directory, ORIGINAL_STATE_FILE)).catch((error) => {
    if (hasCode(error, "STATE_VERSION", "NATIVE_MODULE_UNAVAILABLE")) throw error;
    if (hasCode(error, "WALLET_BUSY")) throw stillRunning();
    throw damaged("it cannot be read as that program's database", error);
  });
  return checking(() => parseState(rows));
}

/** `details` keeps the cause and the advice apart, for doctor. */
export function notImported(
  code: AttoError["code"],
  problem: string,
  advice: string,
  { cause, details }: { cause?: unknown; details?: AttoError["details"] } = {},
): AttoError {
  const message = `Nothing was imported from the @attocash/mcp profile in this directory. ${problem} ${advice}`;
  return new AttoError(code, message, { cause, details: { ...details, problem, advice } });
}

/** `what` is our own wording: the data may hold secrets, so none of it is quoted. */
export function damaged(what: string, cause?: unknown): AttoError {
  const advice = "Check its permissions, or restore it and its -wal file from a backup. To go on without that " +
    `program's data, create an empty file named ${NEVER_IMPORT_FILE} beside it.`;
  return notImported("INVALID_STATE", `Its ${ORIGINAL_STATE_FILE} is damaged or unreadable: ${what}.`, advice, {
    cause,
  });
}

function stillRunning(): AttoError {
  const advice = "Close its MCP clients and commands, then start again.";
  return notImported("WALLET_BUSY", "That program is running on it.", advice);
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
    if (version !== KNOWN_VERSION) {
      const problem = `Its ${ORIGINAL_STATE_FILE} has the unknown format ${version}.`;
      throw notImported("STATE_VERSION", problem, "Upgrade atto-mcp.");
    }
    await requireIntact(sql);
    const rows = await sql.all<{ key: string; value: string }>(`SELECT key, value FROM settings WHERE ${WANTED}`);
    return new Map(rows.map(({ key, value }) => [key, value]));
  });
}

async function wasNeverSetUp(sql: Sql): Promise<boolean> {
  return !await sql.get("SELECT 1 FROM attached.sqlite_schema") || !await sql.get("SELECT 1 FROM settings LIMIT 1");
}

async function requireIntact(sql: Sql): Promise<void> {
  const row = await sql.get<{ quick_check: string }>("PRAGMA attached.quick_check(1)");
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
