import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { MAX_SESSIONS } from "../../lib/mcp/http_sessions.ts";
import { MAX_MESSAGE_BYTES, MAX_REQUESTS_IN_FLIGHT } from "../../lib/mcp/limits.ts";
import { MAX_UNREAD_BYTES } from "../../lib/service/agent_relay.ts";
import { FAILED_LOGINS_PER_MINUTE } from "../../lib/service/agents.ts";
import { MAX_IDLE_CONNECTIONS } from "../../lib/service/listener.ts";
import { MAX_OPEN_REQUESTS } from "../../lib/service/refusals.ts";
import { payment } from "../support/owner.ts";
import { MCP_HEADERS, startService, tokenFor } from "../support/service.ts";
import { runPiped } from "../support/terminal.ts";
import { caps, eventually, startWallet } from "../support/wallet.ts";

const onUnix = { ignore: Deno.build.os === "windows" };
const PING = { id: 1, method: "ping" };
const INITIALIZE = {
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
};

async function statusOf(responding) {
  const response = await responding;
  await response.text();
  return response.status;
}

/** The headers of a new session's requests. */
async function openSession(service, token) {
  const response = await service.fetch("/mcp", { token, body: INITIALIZE });
  await response.text();
  return { "mcp-session-id": response.headers.get("mcp-session-id") };
}

async function openSocket(service, text = "") {
  const socket = connect(Number(new URL(service.url).port), "127.0.0.1").on("error", () => {});
  await once(socket, "connect");
  socket.setEncoding("utf8").write(text);
  return socket;
}

/** The longest batch that the SDK takes. */
const batchOf = (request, firstId) =>
  JSON.stringify(Array.from({ length: 100 }, (_, count) => ({ jsonrpc: "2.0", id: firstId + count, ...request })));

const metric = async (service, name) =>
  Number(new RegExp(`^${name} (.+)`, "m").exec(await (await service.fetch("/metrics")).text())[1]);

Deno.test("a request needs a token, the service's own Host and Origin, and a body within the limit", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "one");
  const missing = await service.fetch("/mcp", { body: INITIALIZE });
  assert.match(missing.headers.get("www-authenticate"), /^Bearer/);
  assert.equal(await statusOf(missing), 401);
  assert.equal(await statusOf(service.fetch("/mcp", { token: token.slice(0, -1), body: INITIALIZE })), 401);
  assert.equal(await statusOf(service.fetch(`/mcp?access_token=${token}`, { body: INITIALIZE })), 401);
  assert.equal(await metric(service, "atto_agents_running"), 0);

  const post = (body, headers) => statusOf(service.fetch("/mcp", { token, body, headers }));
  assert.equal(await post(INITIALIZE, { origin: "https://other.test" }), 403);
  const rebound = await openSocket(service, `GET /healthz HTTP/1.1\r\nHost: other.test\r\n\r\n`);
  assert.match((await once(rebound, "data"))[0], /^HTTP\/1.1 403/);
  rebound.destroy();

  const padded = (size) => JSON.stringify({ jsonrpc: "2.0", ...INITIALIZE }).padEnd(size);
  assert.equal(await post(padded(MAX_MESSAGE_BYTES)), 200);
  assert.equal(await post(padded(MAX_MESSAGE_BYTES + 1)), 413);
  assert.equal(await post(new Blob([padded(8 * MAX_MESSAGE_BYTES)]).stream()), 413);
  for (const body of ["", "{", "null", "[]", "[".repeat(500_000), "[".repeat(200_000) + "]".repeat(200_000), PING]) {
    assert.equal(await post(body), 400, `${body}`.slice(0, 20));
  }
  assert.equal(await post(INITIALIZE, { "content-type": "text/plain" }), 415);
  assert.equal(await post(PING, { "mcp-session-id": "unknown" }), 404);
  assert.equal(await statusOf(service.fetch("/mcp", { token, method: "PUT" })), 405);
  assert.equal(await statusOf(service.fetch("/", { token })), 404);
  assert.equal(await statusOf(service.fetch("/mcp/", { token, body: INITIALIZE })), 200);
  assert.equal(service.output.stderr, "");
});

Deno.test("failed logins are slowed down and logged once, and lock no agent out", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet);
  const attempts = Array.from({ length: FAILED_LOGINS_PER_MINUTE + 5 }, (_, count) => `wrong-${count}`);
  const statuses = await Promise.all(attempts.map((token) => statusOf(service.fetch("/mcp", { token, body: PING }))));
  assert.deepEqual(statuses.sort(), [...Array(FAILED_LOGINS_PER_MINUTE).fill(401), ...Array(5).fill(429)]);
  assert.match(service.output.stderr, /^atto-mcp: Over 20 requests .*\n$/);
  await (await service.agent(await tokenFor(wallet, "one"))).ok("wallet_status");
});

Deno.test("idle connections give way, and an agent's open stream does not", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "one");
  const stream = await service.fetch("/mcp", { token, headers: await openSession(service, token) });
  const sockets = [];
  for (let count = 0; count < MAX_IDLE_CONNECTIONS + 20; count++) sockets.push((await openSocket(service)).resume());
  // Sooner than the ten seconds after which a silent connection is closed anyway.
  await eventually(() => sockets.slice(0, 20).every(({ destroyed }) => destroyed), 5000);
  assert.equal(await metric(service, "atto_open_requests"), 1);
  await (await service.agent(token)).ok("wallet_status");
  for (const socket of sockets) socket.destroy();
  await stream.body.cancel();
  await eventually(async () => await metric(service, "atto_open_requests") === 1);
});

Deno.test("an agent that fills its places is refused more, while another pays", async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "greedy");
  const unfinished = `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n` +
    "Content-Length: 100\r\n\r\n{";
  const sockets = await Promise.all(Array.from({ length: MAX_OPEN_REQUESTS }, () => openSocket(service, unfinished)));
  await eventually(async () => await metric(service, "atto_open_requests") === MAX_OPEN_REQUESTS);
  assert.equal(await statusOf(service.fetch("/mcp", { token, body: INITIALIZE })), 429);
  await (await service.agent(await tokenFor(wallet, "other"), { era: "2026-07-28" })).ok("send", payment("a"));
  for (const socket of sockets) socket.destroy();
  await eventually(async () => await metric(service, "atto_open_requests") === 0);
  assert.equal(await statusOf(service.fetch("/mcp", { token, body: INITIALIZE })), 200);
  assert.equal(service.output.stderr, "");
});

Deno.test("replies that an agent does not read keep their places, and do not pile up", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "one");
  const headers = await openSession(service, token);
  const request = (firstId) => ({ token, headers, body: batchOf({ method: "tools/list" }, firstId) });
  const replyBytes = (await (await service.fetch("/mcp", request(0))).bytes()).length;
  const head = Object.entries({ ...MCP_HEADERS, ...headers, authorization: `Bearer ${token}`, host: "localhost" })
    .map(([name, value]) => `${name}: ${value}\r\n`).join("");
  // The system's own buffers take a part of each reply.
  const count = 4 * Math.ceil(MAX_UNREAD_BYTES / replyBytes);
  const sockets = [];
  for (let sent = 1; sent <= count; sent++) {
    const { body } = request(100 * sent);
    sockets.push(
      await openSocket(service, `POST /mcp HTTP/1.1\r\n${head}content-length: ${body.length}\r\n\r\n${body}`),
    );
    await once(sockets.at(-1), "readable");
  }
  await eventually(async () => await metric(service, "atto_open_requests") <= count / 2);
  assert.ok(await metric(service, "atto_open_requests") > 0);
  for (const socket of sockets) socket.destroy();
  await eventually(async () => await metric(service, "atto_open_requests") === 0);
});

Deno.test("batches do not take an agent past the limit of requests in flight", async () => {
  await using wallet = await startWallet();
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "one");
  const headers = await openSession(service, token);
  // Each batch stays open for the sake of its last request.
  const wait = { method: "tools/call", params: { name: "events_wait", arguments: { waitMs: 30_000 } } };
  const post = (firstId) => {
    const requests = JSON.parse(batchOf({ method: "ping" }, firstId));
    const body = JSON.stringify(requests.with(-1, { ...requests.at(-1), ...wait }));
    return service.fetch("/mcp", { token, headers, body });
  };
  const open = [];
  while (100 * (open.length + 1) <= MAX_REQUESTS_IN_FLIGHT) open.push(await post(100 * open.length));
  assert.ok(open.every(({ status }) => status === 200));
  assert.equal(await statusOf(post(5000)), 429);
  assert.equal(await statusOf(service.fetch("/mcp", { token, headers, body: { ...PING, id: "alone" } })), 200);
  await Promise.all(open.map(({ body }) => body.cancel()));
});

Deno.test("a sandbox that hangs holds up no agent in another process, and is replaced", onUnix, async () => {
  await using wallet = await startWallet({ funds: { 0: 10 } });
  await using service = await startService(wallet);
  const payer = await service.agent(await tokenFor(wallet, "payer"));
  const earlier = service.children();
  const stuck = await service.agent(await tokenFor(wallet, "stuck"));
  Deno.kill(service.children().find((pid) => !earlier.includes(pid)), "SIGSTOP");
  const waiting = stuck.ok("send", payment("a"));
  await payer.ok("send", payment("a"));
  assert.equal(await metric(service, "atto_sandbox_crashes_total"), 0);
  await waiting;
  assert.equal(await metric(service, "atto_sandbox_crashes_total"), 1);
  assert.equal((await payer.ok("balances_get")).total.atto, "8");
});

Deno.test("a session outlasts being pushed out and a restart, but not its own end", onUnix, async () => {
  await using wallet = await startWallet();
  const token = await tokenFor(wallet, "one");
  await using first = await startService(wallet);
  const headers = await openSession(first, token);
  const stream = await first.fetch("/mcp", { token, headers: await openSession(first, token) });
  for (let count = 0; count < MAX_SESSIONS; count++) await openSession(first, token);
  await eventually(async () => await metric(first, "atto_open_requests") === 1);
  assert.equal(await statusOf(first.fetch("/mcp", { token, headers, body: PING })), 200);
  assert.equal(await first.stop(), 0);
  await stream.text();

  await using second = await startService(wallet);
  assert.match(await (await second.fetch("/mcp", { token, headers, body: PING })).text(), /"result":\{\}/);
  assert.equal(await statusOf(second.fetch("/mcp", { token, headers, method: "DELETE" })), 200);
  assert.equal(await statusOf(second.fetch("/mcp", { token, headers, body: PING })), 404);
});

Deno.test("metrics name no agent, address or amount without a token, and only its own agent with one", async () => {
  await using wallet = await startWallet({ funds: { 0: 4321 }, grant: { policy: caps(10_000, 20_000) } });
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "research", { policy: caps(10, 25) });
  await (await service.agent(token)).ok("send", payment("a", 1.5));
  await (await service.agent(await tokenFor(wallet, "payroll"))).fails(
    "INSUFFICIENT_BALANCE",
    "send",
    payment("a", 9999),
  );
  assert.equal((await (await service.fetch("/healthz")).json()).status, "ok");

  const read = async (options) => await (await service.fetch("/metrics", options)).text();
  await eventually(async () => (await read()).includes('{tool="send",outcome="INSUFFICIENT_BALANCE"} 1\n'));
  assert.doesNotMatch(await read(), /research|payroll|atto:\/\/|_atto\b/);
  const own = await read({ token });
  for (const line of own.trimEnd().split("\n")) {
    assert.match(line, /^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.]+)$/);
  }
  assert.match(own, /^atto_agent_cap_remaining_atto\{agent="research",scope="agent",days="1"\} 23\.5$/m);
  assert.match(own, /^atto_pool_balance_atto 4319\.5$/m);
  const series = own.match(/^\w\S*/gm);
  assert.equal(new Set(series).size, series.length, "Prometheus refuses a series that is repeated");
  assert.doesNotMatch(own, /payroll/);
  assert.equal(await statusOf(service.fetch("/metrics", { token: "wrong" })), 401);
});

Deno.test("with a certificate it speaks HTTPS, and a wrong key or a taken port is explained", onUnix, async () => {
  await using wallet = await startWallet();
  const [cert, key, otherKey] = ["cert.pem", "key.pem", "other.pem"].map((name) => join(wallet.home, name));
  for (const path of [otherKey, key]) {
    const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=wallet " +
      "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    const made = new Deno.Command("openssl", { args: [...args.split(" "), "-keyout", path, "-out", cert] })
      .outputSync();
    assert.ok(made.success);
  }
  await using service = await startService(wallet, { args: ["--tls-cert", "~/cert.pem", "--tls-key", key] });
  assert.match(service.url, /^https:/);
  using client = Deno.createHttpClient({ caCerts: [Deno.readTextFileSync(cert)] });
  const reply = await service.fetch("/mcp", { client, token: await tokenFor(wallet, "one"), body: INITIALIZE });
  assert.match(await reply.text(), /"serverInfo"/);

  const failure = async (...args) => (await runPiped(wallet.server("serve", "--json", ...args))).json.error.message;
  assert.match(await failure("--tls-cert", cert, "--tls-key", otherKey), /not the key of that certificate/);
  assert.match(await failure("--tls-cert", key, "--tls-key", key), /not a certificate/);
  assert.match(await failure("--listen", new URL(service.url).host), /Another program is using that port/);
});
