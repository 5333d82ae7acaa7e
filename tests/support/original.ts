// Profiles as @attocash/mcp 0.1.0 writes them.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { parseAddress } from "../../lib/protocol/address.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import { sendBlock } from "../../lib/protocol/next_block.ts";
import { blockJson } from "../../lib/vault/journal/blocks.ts";
import sample from "../vectors/original-profile.json" with { type: "json" };
import { startKeyring } from "./keyring.ts";
import { startTestNode } from "./test_node.ts";
import { addressAt, atto, keyAt, PHRASE, program, startAgent, stranger, temporaryHome } from "./wallet.ts";

/** The rows of a real profile, parsed, and pointed at this node. */
export function sampleRows(url) {
  const rows = Object.fromEntries(Object.entries(sample.settings).map(([key, json]) => [key, JSON.parse(json)]));
  return { ...rows, settings: { ...rows.settings, nodeUrl: url, workerUrl: url, autoReceive: false } };
}

/** The same wallet with spend access, no caps and no history. */
export function bareRows(url) {
  const { settings, identity, addresses } = sampleRows(url);
  return { settings, identity, addresses, "spending.mcpAccess": "spend" };
}

/** Opens the original's database, which stays open, with its commits in the log, until this is disposed of. */
export function openOriginal(directory) {
  Deno.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const database = new DatabaseSync(join(directory, "state.sqlite"));
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA user_version = 1;
    CREATE TABLE IF NOT EXISTS settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)`);
  return {
    database,
    /** An undefined value deletes its row. */
    write(rows) {
      database.exec("BEGIN");
      const put = database.prepare("REPLACE INTO settings VALUES (?, ?)");
      for (const [key, value] of Object.entries(rows)) {
        if (value === undefined) database.prepare("DELETE FROM settings WHERE key = ?").run(key);
        else put.run(key, JSON.stringify(value));
      }
      database.exec("COMMIT");
    },
    [Symbol.dispose]: () => database.close(),
  };
}

export function writeOriginal(directory, rows) {
  using original = openOriginal(directory);
  original.write(rows);
}

/** Holds the lock that a running original holds. */
export function runOriginal(directory) {
  const database = new DatabaseSync(join(directory, "lifecycle.sqlite"));
  database.exec("CREATE TABLE IF NOT EXISTS lease (id INTEGER); BEGIN; SELECT * FROM lease");
  return { [Symbol.dispose]: () => database.close() };
}

/** A digest of each file whose name matches. Reading a database's files drops this process's locks on them. */
export function digestsOf(directory, pattern = /./) {
  const names = [...Deno.readDirSync(directory)].filter(({ isFile, name }) => isFile && pattern.test(name));
  const digest = (name) => createHash("sha256").update(Deno.readFileSync(join(directory, name))).digest("hex");
  return Object.fromEntries(names.map(({ name }) => [name, digest(name)]));
}

/** A node, a keyring, and a directory whose phrase is in the keyring as the original files it. */
export async function startOriginalHome() {
  await using setUp = new AsyncDisposableStack();
  const node = setUp.use(await startTestNode());
  const keyring = setUp.use(await startKeyring());
  const home = setUp.use(temporaryHome(node.url));
  const env = { ...home.env, XDG_RUNTIME_DIR: keyring.env.XDG_RUNTIME_DIR };
  const directory = join(home.home, "profile");
  const account = createHash("sha256").update(directory).digest("hex");
  const secretTool = async (args, input = "") => {
    const options = { args, clearEnv: true, env: keyring.env, stdin: "piped", stdout: "piped", stderr: "null" };
    const child = new Deno.Command("secret-tool", options).spawn();
    await new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
    return new TextDecoder().decode((await child.output()).stdout);
  };
  const entry = ["service", "Atto MCP", "account", account, "key_type", "mnemonic"];
  const setSecret = (phrase) =>
    phrase === null ? secretTool(["clear", ...entry]) : secretTool(["store", "--label=Atto MCP", ...entry], phrase);
  await setSecret(PHRASE);
  const open = setUp.move();
  const server = (...args) => ({ ...program("--data-dir", directory, ...args), env });
  return {
    node,
    keyring,
    directory,
    secretTool,
    setSecret,
    server,
    agent: async () => open.use(await startAgent(server())),
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}

export async function positionOf(ledger, index) {
  const { lastTransactionHash: hash, height, balance, lastTransactionTimestamp } = await ledger.account(keyAt(index));
  return {
    network: "LOCAL",
    publicKey: keyAt(index),
    head: { hash, height, balance, timestamp: lastTransactionTimestamp },
  };
}

export const storedForm = (block) => ({ hash: hashBlock(block), blockJson: blockJson(block) });

/** A record with no block yet. */
export function reservedRecord(id, amount, { index = 0, destination = stranger() } = {}) {
  return {
    id,
    index,
    destination,
    raw: `${atto(amount)}`,
    sourceAddress: addressAt(index),
    network: "LOCAL",
    selection: "automatic",
    plan: { indexes: [index], steps: [] },
    destinationBinding: { network: "LOCAL", address: destination },
    createdAt: Date.now(),
    status: "reserved",
  };
}

/** The record once its block is built, unsigned and unpublished. */
export async function stuck(ledger, record) {
  const at = await positionOf(ledger, record.index);
  const block = sendBlock(at, parseAddress(record.destination), BigInt(record.raw), Date.now());
  return { ...record, status: "unknown", ...storedForm(block) };
}

export const retryOf = ({ id, destination, raw }) => ({ requestId: id, destination, amount: raw, unit: "RAW" });

export async function assertPaid(ledger, { destination, raw }, times = 1) {
  const amounts = (await ledger.receivables(parseAddress(destination))).map(({ amount }) => `${amount}`);
  assert.deepEqual(amounts, Array(times).fill(raw));
}
