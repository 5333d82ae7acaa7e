// @ts-nocheck: tests carry no annotations, and typed scripts import this.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { toAddress } from "../../lib/protocol/address.ts";
import { parseAmount } from "../../lib/protocol/amount.ts";
import { toHex } from "../../lib/protocol/hex.ts";
import { derivePrivateKey, publicKeyOf } from "../../lib/protocol/keys.ts";
import { discard } from "../../lib/storage/private_file.ts";
import { openVault } from "../../lib/vault/profile/open_vault.ts";
import { applyChange, reviewChange } from "../../lib/vault/profile/change_grant.ts";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";
import { adoptWallet, describeWallet } from "../../lib/vault/accounts/create_wallet.ts";
import { createOwner, writing } from "../../lib/vault/context.ts";
import { keyPath } from "../../lib/vault/keys/phrase_store.ts";
import { connect } from "../mcp/clients.ts";
import { receiveElsewhere } from "./other_wallet.ts";
import { assertNoSecrets, assertNoSecretsIn, PASSPHRASE, PHRASE, SEED } from "./secrets.ts";
import { startTestNode } from "./test_node.ts";

export { PASSPHRASE, PHRASE, SEED };

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** The program under test: the binary that ATTO_BINARY names, or the source under the binary's permissions. */
export function program(...args) {
  const binary = Deno.env.get("ATTO_BINARY");
  const source = [
    "run",
    "--quiet",
    "--no-prompt",
    "-P=atto",
    // The packages are installed. Without these, each start in the tests' own DENO_DIR would ask the registry.
    "--no-lock",
    "--node-modules-dir=manual",
    "--config",
    join(ROOT, "deno.json"),
    join(ROOT, "main.ts"),
  ];
  return binary ? { command: binary, args } : { command: Deno.execPath(), args: [...source, ...args] };
}

export const atto = (amount) => parseAmount(`${amount}`, "ATTO");
export const keyAt = (index) => publicKeyOf(derivePrivateKey(SEED, index));
export const addressAt = (index) => toAddress(keyAt(index));
export const stranger = () => toAddress(toHex(crypto.getRandomValues(new Uint8Array(32))));
export const caps = (perPayment, daily) => ({
  perRequest: { amount: `${perPayment}`, unit: "ATTO" },
  rolling: [{ days: 1, amount: `${daily}`, unit: "ATTO" }],
});

/** Polls until the check gives something, and returns that. */
export async function eventually(check, limitMs = 30_000) {
  const giveUpAt = Date.now() + limitMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    assert.ok(Date.now() < giveUpAt, `Still not true: ${check}`);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

/** An empty home directory, and an environment in which nothing outside it or off this machine is touched. */
export function temporaryHome(projectionsUrl = "http://127.0.0.1:9") {
  const home = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "atto-test-" }));
  const inherited = ["PATH", "SYSTEMROOT", "TEMP"].filter((name) => Deno.env.has(name));
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, Deno.env.get(name)])),
    HOME: home,
    USERPROFILE: home,
    LOCALAPPDATA: join(home, "local"),
    APPDATA: join(home, "roaming"),
    // Shared, so that the source is compiled once.
    DENO_DIR: join(ROOT, "node_modules", ".cache", "test-deno"),
    // Shared with this process, which plays the owner.
    XDG_STATE_HOME: Deno.env.get("XDG_STATE_HOME") ?? join(home, "state"),
    DENO_NO_UPDATE_CHECK: "1",
    ATTO_PROJECTIONS_URL: projectionsUrl,
    ATTO_NO_DESKTOP: "1",
  };
  return { home, env, [Symbol.dispose]: () => discard(home) };
}

/**
 * A node, and a profile on it with the test phrase in a key file, spend access, no caps and automatic receiving off.
 * `funds` maps indexes to ATTO, already received. Disposing of it checks that no file holds a secret.
 *
 * @example
 * await using wallet = await startWallet({ funds: { 0: 100 }, grant: { policy: caps(10, 25) } });
 * const agent = await wallet.agent();
 * await agent.ok("send", { destination: stranger(), amount: "1", requestId: "a" });
 * await agent.fails("SPENDING_LIMIT", "send", { destination: stranger(), amount: "11", requestId: "b" });
 */
export async function startWallet({ funds = {}, grant = {}, settings = {}, node: nodeOptions = {} } = {}) {
  await using setUp = new AsyncDisposableStack();
  const node = setUp.use(await startTestNode(nodeOptions));
  const { home, env } = setUp.use(temporaryHome(node.url));
  const directory = join(home, "profile");
  setUp.defer(() => assertNoSecretsIn(directory));
  env.ATTO_PASSPHRASE_FILE = join(home, "passphrase");
  Deno.writeTextFileSync(env.ATTO_PASSPHRASE_FILE, PASSPHRASE);

  const vault = setUp.use(await openVault(directory, { askKeyPassphrase: () => Promise.resolve(PASSPHRASE) }));
  const owner = createOwner(vault, "test", () => Promise.resolve(PASSPHRASE));
  const identity = describeWallet(SEED, "file");
  // Sealed in advance, which saves each test a second.
  Deno.writeFileSync(keyPath(directory, identity), Deno.readFileSync(join(ROOT, "tests/vectors/test_key.sealed")), {
    mode: 0o600,
  });
  await writing(owner, (tx) => adoptWallet(tx, identity, SEED));
  const network = nodeOptions.network ?? "LOCAL";
  await applySettings(owner, { network, nodeUrl: node.url, workerUrl: node.url, autoReceive: false, ...settings });
  const allow = async (change) => await applyChange(owner, await reviewChange(owner, change));
  const indexes = [...new Set([0, ...Object.keys(funds).map(Number)])];
  await allow({ access: "spend", pool: { indexes, consolidate: false }, paymentsPerMinute: 100_000, ...grant });
  for (const [index, amount] of Object.entries(funds)) await receiveElsewhere(node.ledger, Number(index), atto(amount));
  node.requests.length = 0;

  const open = setUp.move();
  const server = (...args) => ({ ...program("--data-dir", directory, ...args), env });
  return {
    node,
    home,
    env,
    directory,
    vault,
    owner,
    /** Changes the grant as the owner. */
    allow,
    server,
    /** Starts a server and connects a real client to it. It is closed with the wallet. */
    agent: async ({ era = "2025", args = [], ...options } = {}) =>
      open.use(await startAgent(server(...args), { era, ...options })),
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}

/** `ok` returns a tool's result, and `fails` its error. Every reply is checked against its schema and for secrets. */
export async function startAgent(server, { era = "2025", ...options } = {}) {
  const connection = await connect(era, server, options);
  const outcome = async (tool, input = {}, callOptions = undefined) => {
    const reply = await connection.call(tool, input, callOptions);
    assertNoSecrets(JSON.stringify(reply), `the reply of ${tool}`);
    return reply.structuredContent;
  };
  return {
    ...connection,
    outcome,
    async ok(tool, input = {}, callOptions = undefined) {
      const { result, error } = await outcome(tool, input, callOptions);
      assert.equal(error, undefined);
      return result;
    },
    async fails(code, tool, input = {}, callOptions = undefined) {
      const { error } = await outcome(tool, input, callOptions);
      assert.equal(
        error?.code,
        code,
        `${tool} gave ${error ? `${error.code}: ${error.message}` : "no error"}, not ${code}`,
      );
      return error;
    },
  };
}
