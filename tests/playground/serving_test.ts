import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createNode } from "../../lib/network/node.ts";
import { openLedger } from "../../lib/playground/ledger.ts";
import { startPlayground } from "../../lib/playground/start.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { systemClock } from "../../lib/core/clock.ts";
import { discard } from "../../lib/storage/private_file.ts";
import { startTestNode } from "../support/test_node.ts";
import { alice, bob, post, take } from "./fixtures.ts";

const clientOf = (url) => createNode({ url, network: "LOCAL", batchSize: 5, clock: systemClock, fetch });
const hangLimit = () => AbortSignal.timeout(60_000);

function temporaryFile() {
  const directory = Deno.makeTempDirSync();
  return {
    path: join(directory, "ledger.db"),
    [Symbol.dispose]: () => discard(directory),
  };
}

async function startProcess(path) {
  const script = fileURLToPath(new URL("./revoking_process.ts", import.meta.url));
  // Otherwise Deno locks node_modules as it starts, and says so on stderr if it has to wait.
  const args = ["run", "-A", "--node-modules-dir=manual", script, path, alice.publicKey];
  const child = new Deno.Command(Deno.execPath(), { args, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  const reader = child.stdout.getReader();
  const url = new TextDecoder().decode((await reader.read()).value).trim();
  reader.releaseLock();
  const finish = async () => {
    await child.stdin.close();
    const { code, stdout, stderr } = await child.output();
    return [code, stdout.length, new TextDecoder().decode(stderr)];
  };
  return { url, finish };
}

Deno.test("processes that gave up the network serve one ledger, fund it once, and print nothing", async () => {
  using file = temporaryFile();
  const processes = await Promise.all([1, 2, 3].map(() => startProcess(file.path)));
  const items = clientOf(processes[0].url).receivables([alice.publicKey], 1n, hangLimit())[Symbol.asyncIterator]();
  assert.equal((await items.next()).value.amount, 7n);
  const order = JSON.stringify({ address: toAddress(alice.publicKey), amountRaw: "5" });
  const { hash } = await (await fetch(post("/faucet", order, processes[1].url))).json();
  assert.equal((await items.next()).value.hash, hash);
  assert.equal((await clientOf(processes[2].url).entry(hash)).height, 3n);
  for (const { finish } of processes) assert.deepEqual(await finish(), [0, 0, ""]);
  await items.return();
  await using ledger = await openLedger({ path: file.path });
  assert.deepEqual((await ledger.receivables(alice.publicKey)).map(({ amount }) => amount), [7n, 5n]);
});

Deno.test("a damaged file, or another network's, is reported", async () => {
  using file = temporaryFile();
  await (await openLedger({ path: file.path, network: "BETA" })).close();
  await assert.rejects(startPlayground(file.path), { code: "NETWORK_MISMATCH" });
  Deno.writeTextFileSync(`${file.path}2`, "not a database".repeat(100));
  await assert.rejects(startPlayground(`${file.path}2`), { code: "INVALID_STATE" });
});

Deno.test("the server learns that the client of a silent stream has left", async () => {
  await using node = await startTestNode();
  const [leaving, left] = [new AbortController(), Promise.withResolvers()];
  node.intercept = (request, pass) => {
    request.signal.addEventListener("abort", () => left.resolve(request));
    leaving.abort();
    return pass();
  };
  assert.deepEqual(await take(clientOf(node.url).receivables([bob.publicKey], 1n, leaving.signal), 1), []);
  await left.promise;
  assert.deepEqual(node.requests, ["POST /accounts/receivables/stream"]);
});

Deno.test("on a real socket a redirect is not followed, and a dropped or closed connection is an error", async () => {
  await using node = await startTestNode();
  const client = clientOf(node.url);
  node.intercept = () => Response.redirect(`${node.url}/elsewhere`, 307);
  await assert.rejects(client.account(bob.publicKey), { code: "NODE_HTTP_ERROR", details: { httpStatus: 307 } });
  assert.equal(node.requests.length, 1);
  node.intercept = () => Promise.reject(new Error("drop"));
  await assert.rejects(client.account(bob.publicKey), { code: "NODE_UNAVAILABLE" });
  node.intercept = null;
  await node.ledger.faucet(bob.publicKey, 1n);
  await assert.rejects(async () => {
    for await (const _ of client.receivables([bob.publicKey], 1n, hangLimit())) await node.close();
  }, { code: "NODE_STREAM_ERROR" });
});

Deno.test("closing does not wait for a request that is never answered", async () => {
  await using node = await startTestNode();
  const arrived = Promise.withResolvers();
  node.intercept = () => new Promise(() => arrived.resolve());
  const refused = assert.rejects(clientOf(node.url).account(bob.publicKey), { code: "NODE_UNAVAILABLE" });
  await arrived.promise;
  await node.close();
  await refused;
});
