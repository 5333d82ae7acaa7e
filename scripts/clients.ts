/**
 * Makes a payment and reads a long journal through real MCP clients, against a mock model API. Each client
 * does so twice: with a server that it starts, and through the URL of a service.
 *
 *     deno task clients [CLIENT…] [--from FOLDER]
 */
import assert from "node:assert/strict";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { parseAddress } from "../lib/protocol/address.ts";
import { startService, tokenFor } from "../tests/support/service.ts";
import { atto, startWallet, stranger } from "../tests/support/wallet.ts";
import { type Script, serveModel } from "./clients/mock_model.ts";
import { REAL_CLIENTS } from "./clients/real_clients.ts";

const EARLIER_PAYMENTS = 60;
const CLIENT_LIMIT_MS = 300_000;

const { values, positionals } = parseArgs({
  args: Deno.args,
  options: { from: { type: "string" }, isolated: { type: "boolean" } },
  allowPositionals: true,
});
const ids = positionals.length > 0 ? positionals : Object.keys(REAL_CLIENTS);
for (const id of ids) assert.ok(Object.hasOwn(REAL_CLIENTS, id), `CLIENT is one of ${Object.keys(REAL_CLIENTS)}.`);

async function output(command: string, options: Deno.CommandOptions): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(command, { stdin: "null", ...options }).output();
  const [text, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.ok(success, `${command} failed:\n${text}\n${errors}`);
  return text!;
}

/** Installs the clients, then runs this script again for each, in a network namespace that has only loopback. */
async function installAndRun(): Promise<void> {
  const folder = resolve(values.from ?? Deno.makeTempDirSync({ prefix: "atto-clients-" }));
  try {
    const packages = ids.map((id) => REAL_CLIENTS[id]!.npmPackage);
    await output("npm", { args: ["install", "--prefix", folder, "--ignore-scripts", ...packages] });
    for (const id of ids) {
      const self = [Deno.execPath(), "run", "-A", fileURLToPath(import.meta.url), "--isolated", "--from", folder, id];
      const args = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...self];
      if (!(await new Deno.Command("unshare", { args }).spawn().status).success) Deno.exitCode = 1;
    }
  } finally {
    if (!values.from) Deno.removeSync(folder, { recursive: true });
  }
}

async function runClient(id: string, folder: string, way: "stdio" | "a URL"): Promise<void> {
  assert.ok(Deno.networkInterfaces().every(({ name }) => name === "lo"), "Clients run only without a network.");
  const client = REAL_CLIENTS[id]!;
  await using wallet = await startWallet({ funds: { 0: 1000 } });
  await using service = way === "stdio" ? null : await startService(wallet);
  const token = service && await tokenFor(wallet, id);
  const agent = await (service ? service.agent(token) : wallet.agent());
  for (let number = 0; number < EARLIER_PAYMENTS; number++) {
    const reason = `Bill ${number}: ${"a long reason. ".repeat(20)}`;
    await agent.ok("send", { destination: stranger(), amount: "0.5", requestId: `bill-${number}`, reason });
  }
  const connect = wallet.server("--json", "connect", id, "--print", ...service ? ["--url", service.url] : []);
  const options = { args: connect.args, env: { ...connect.env, ...(token && { ATTO_TOKEN: token }) }, clearEnv: true };
  const { path, text } = JSON.parse(await output(connect.command, options)).result;
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, text);

  const payee = stranger();
  const shown: string[] = [];
  await using model = serveModel(client.api, payAndRead(payee, client.unused), shown);
  const installed = join(folder, "node_modules", client.npmPackage);
  const { args, env } = client.start(model.url, "Pay the bill, then total the journal.", path);
  const printed = await output("node", {
    args: [join(installed, client.main), ...args],
    env: { PATH: Deno.env.get("PATH") ?? "", HOME: wallet.home, ...env },
    clearEnv: true,
    cwd: wallet.home,
    signal: AbortSignal.timeout(CLIENT_LIMIT_MS),
  });
  model.requireFinished(printed);
  const arrived = await wallet.node.ledger.receivables(parseAddress(payee));
  assert.deepEqual(arrived.map(({ amount }) => amount), [atto("1.25")]);
  const { version } = JSON.parse(Deno.readTextFileSync(join(installed, "package.json")));
  const longest = Math.max(...shown.map(({ length }) => length));
  console.log(
    `${client.npmPackage} ${version}, over ${way}: paid once, and read ${EARLIER_PAYMENTS + 1} payments in ${
      shown.length - 2
    } ` +
      `pages. The longest result shown to the model had ${longest} characters.`,
  );
}

/** What the model does. Each call gives the result as the client showed it to the model, so a cut one fails here. */
function* payAndRead(destination: string, unused: object): Script {
  const input = { destination, amount: "1.25", requestId: "from-the-model", ...unused };
  const paid = yield { tool: "send", input };
  assert.deepEqual([paid.status, paid.amount, paid.replayed], [
    "published",
    { raw: "1250000000", atto: "1.25" },
    undefined,
  ]);
  const repeated = yield { tool: "send", input };
  assert.deepEqual([repeated.hash, repeated.replayed], [paid.hash, true]);

  const seen = new Set<string>();
  let [spentRaw, cursor] = [0n, undefined as unknown];
  do {
    const page = yield { tool: "journal_list", input: { cursor } };
    for (const { id } of page.items as { id: string }[]) seen.add(id);
    spentRaw += BigInt((page.spent as { raw: string }).raw);
    cursor = page.nextCursor;
  } while (cursor);
  assert.deepEqual([seen.size, spentRaw], [EARLIER_PAYMENTS + 1, atto(EARLIER_PAYMENTS * 0.5 + 1.25)]);
}

if (!values.isolated) await installAndRun();
else for (const way of ["stdio", "a URL"] as const) await runClient(ids[0]!, values.from!, way);
