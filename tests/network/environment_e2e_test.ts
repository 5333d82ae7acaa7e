// Proxies and private certificate authorities, all on loopback. Only the test's proxy knows the host `node.test`.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { applySettings } from "../../lib/vault/profile/change_settings.ts";
import { payment } from "../support/owner.ts";
import { runPiped } from "../support/terminal.ts";
import { program, startAgent, startWallet, temporaryHome } from "../support/wallet.ts";

const HAS_OPENSSL = spawnSync("openssl", ["version"]).status === 0;
const WITH_OPENSSL = { ignore: !HAS_OPENSSL && !Deno.env.has("CI") };

/** Run from source, Deno would otherwise ask the proxy about its packages, and settle whom it trusts while doing so. */
function withEnv({ command, args }, env) {
  return { command, args: args[0] === "run" ? args.toSpliced(1, 0, "--cached-only") : args, env };
}

/** It tunnels each `.test` host to this loopback port, and refuses all else. `seen` lists what it was asked for. */
async function startProxy(port?) {
  const seen = [];
  const server = createServer((request, response) => (seen.push(request.url), response.writeHead(502).end()));
  server.on("connect", (request, client) => {
    seen.push(request.url);
    client.on("error", () => {});
    if (!port || !request.url.endsWith(".test:443")) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { seen, env: { HTTP_PROXY: url, HTTPS_PROXY: url }, [Symbol.dispose]: () => void server.close() };
}

/** Serves the wallet's ledger over TLS as `node.test`, under a new authority. */
function serveWithTls({ home, node }) {
  const create = (name, ...more) => {
    const key = ["-newkey", "rsa:2048", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-out", `${name}.pem`, "-subj", `/CN=${name}`, ...more];
    execFileSync("openssl", args, { cwd: home, stdio: "ignore" });
  };
  create("ca");
  const extensions = ["-addext", "subjectAltName=DNS:node.test", "-addext", "basicConstraints=CA:FALSE"];
  create("node", "-CA", "ca.pem", "-CAkey", "ca.key", ...extensions);
  const [cert, key] = ["node.pem", "node.key"].map((name) => Deno.readTextFileSync(join(home, name)));
  const stop = new AbortController();
  const options = { hostname: "127.0.0.1", port: 0, cert, key, signal: stop.signal, onListen() {} };
  const { addr: { port }, finished } = Deno.serve(options, node.ledger.handle);
  return { port, authority: join(home, "ca.pem"), [Symbol.asyncDispose]: () => (stop.abort(), finished) };
}

Deno.test("the demo and a loopback node go past HTTP_PROXY", async () => {
  using proxy = await startProxy();
  using temporary = temporaryHome();
  const demo = await runPiped(withEnv(program("demo"), { ...temporary.env, ...proxy.env }));
  assert.equal(demo.code, 0, demo.stderr);
  await using wallet = await startWallet({ funds: { 0: 5 } });
  await using agent = await startAgent(withEnv(wallet.server(), { ...wallet.env, ...proxy.env, no_proxy: "x.test" }));
  await agent.ok("send", payment("a"));
  assert.deepEqual(proxy.seen.filter((target) => target.includes("127.0.0.1")), []);
});

Deno.test(
  "a remote node works through a proxy and under a private authority, or the cause is named",
  WITH_OPENSSL,
  async () => {
    await using wallet = await startWallet({ funds: { 0: 5 } });
    await using tls = serveWithTls(wallet);
    using proxy = await startProxy(tls.port);
    using refusing = await startProxy();
    const start = (env) => startAgent(withEnv(wallet.server(), { ...wallet.env, ...proxy.env, ...env }));
    const failsWith = async (problem, advice, env) => {
      await using agent = await start(env);
      const { message, details } = await agent.fails("NODE_UNAVAILABLE", "account_get", { index: 0 });
      assert.deepEqual(details, { problem });
      assert.match(message, advice);
      const { checks } = await agent.ok("doctor");
      assert.match(checks.find(({ id }) => id === "node.time").remediation.steps[0], advice);
    };

    await applySettings(wallet.owner, { nodeUrl: "https://node.test" });
    await wallet.allow({ access: "spend" });
    // SSL_CERT_FILE stands in for the system's certificates.
    for (const name of ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"]) {
      await using agent = await start({ [name]: tls.authority });
      await agent.ok("send", payment(name));
    }
    assert.deepEqual(new Set(proxy.seen), new Set(["node.test:443"]));
    await failsWith("untrusted-certificate", /NODE_EXTRA_CA_CERTS/, { SSL_CERT_FILE: join(wallet.home, "missing") });
    // Neither a missing nor a broken file may cost the certificates of the other.
    const broken = join(wallet.home, "broken.pem");
    Deno.writeTextFileSync(broken, "-----BEGIN CERTIFICATE-----\nMII");
    for (
      const env of [
        { NODE_EXTRA_CA_CERTS: join(wallet.home, "missing"), SSL_CERT_FILE: tls.authority },
        { NODE_EXTRA_CA_CERTS: broken, SSL_CERT_FILE: tls.authority },
        { NODE_EXTRA_CA_CERTS: tls.authority, SSL_CERT_FILE: broken },
      ]
    ) {
      await using agent = await start(env);
      await agent.ok("account_get", { index: 0 });
    }
    await failsWith("proxy", /HTTPS_PROXY/, refusing.env);
    await applySettings(wallet.owner, { nodeUrl: "https://other.test" });
    await failsWith("invalid-certificate", /host name/, { NODE_EXTRA_CA_CERTS: tls.authority });
  },
);
