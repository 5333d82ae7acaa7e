import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startService, tokenFor } from "../support/service.ts";
import { startWallet } from "../support/wallet.ts";

const SUITE = fileURLToPath(
  new URL("../../node_modules/@modelcontextprotocol/conformance/dist/index.js", import.meta.url),
);

/** The suite's other scenarios call its own sample tools, prompts and resources, or test features that are not offered. */
const IN_BOTH = [
  "tools-list",
  "resources-list",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];
const APPLICABLE = {
  "2025-11-25": [...IN_BOTH, "server-initialize", "server-session-lifecycle", "ping"],
  "2026-07-28": [...IN_BOTH, "server-stateless", "http-header-validation", "caching", "sep-2164-resource-not-found"],
};
/** These checks of server-stateless need sample tools too. */
const NEED_SAMPLE_TOOLS = [
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
  "sep-2575-http-server-no-independent-requests-on-stream",
  "sep-2575-server-no-log-without-loglevel",
];

/** The suite cannot send a token. This adds one, and passes all else on as it is, Host and Origin included. */
async function startProxy(target, token) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const passed = request(target, { method: incoming.method, headers }, (response) => {
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.pipe(outgoing);
    });
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => passed.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${proxy.address().port}/mcp`,
    [Symbol.dispose]: () => proxy.close().closeAllConnections(),
  };
}

for (const [revision, scenarios] of Object.entries(APPLICABLE)) {
  Deno.test(`the official conformance scenarios of ${revision} pass over HTTP`, async () => {
    await using wallet = await startWallet({ funds: { 0: 10 } });
    await using service = await startService(wallet);
    using proxy = await startProxy(service.url, await tokenFor(wallet, "one"));
    const results = join(wallet.home, "results");
    const deno = ["run", "-q", "--no-lock", "--node-modules-dir=manual", "-RWES", "--allow-net=127.0.0.1", SUITE];
    const choice = ["--suite", "all", "--spec-version", revision, "--timeout", "120000"];
    const args = [...deno, "server", "--url", proxy.url, ...choice, "--output-dir", results];
    const { stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
    assert.ok(existsSync(results), new TextDecoder().decode(stderr).slice(-2000));

    for (const scenario of scenarios) {
      const folder = readdirSync(results).find((name) => new RegExp(`^server-${scenario}-\\d{4}-`).test(name));
      const checks = JSON.parse(Deno.readTextFileSync(join(results, folder, "checks.json")))
        .filter(({ id }) => !NEED_SAMPLE_TOOLS.includes(id));
      assert.deepEqual(checks.filter(({ status }) => ["FAILURE", "WARNING"].includes(status)), []);
      assert.ok(checks.some(({ status }) => status === "SUCCESS"), scenario);
    }
  });
}
