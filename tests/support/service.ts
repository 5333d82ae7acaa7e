// @ts-nocheck: tests carry no annotations, and typed scripts import this.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { addAgent, issueToken } from "../../lib/vault/owner_api.ts";
import { assertNoSecrets } from "./secrets.ts";
import { eventually, startAgent } from "./wallet.ts";

export const MCP_HEADERS = { accept: "application/json, text/event-stream", "content-type": "application/json" };

/** Adds an agent, with spend access unless the change says otherwise, and returns its token. */
export async function tokenFor(wallet, name, change = {}) {
  await addAgent(wallet.owner, name, { access: "spend", ...change });
  return await issueToken(wallet.owner, name);
}

/**
 * Runs `serve` on a free port for a wallet of `startWallet`. `launch` may change the command line.
 *
 * @example
 * await using service = await startService(wallet);
 * const agent = await service.agent(await tokenFor(wallet, "research"));
 */
export async function startService(wallet, { args = [], listen = "127.0.0.1:0", launch = (line) => line } = {}) {
  const { command, args: line, env } = launch(wallet.server("serve", "--listen", listen, ...args));
  const child = spawn(command, line, { env, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].setEncoding("utf8").on("data", (text) => output[name] += text);
  const closed = once(child, "close");
  await eventually(() => output.stdout.includes("\n") || child.exitCode !== null, 120_000);
  const url = output.stdout.trim();
  assert.ok(URL.canParse(url), output.stderr);
  const clients = new AsyncDisposableStack();
  return {
    url,
    pid: child.pid,
    output,
    /** The process IDs of its sandboxes. */
    children() {
      const { stdout } = new Deno.Command("pgrep", { args: ["-P", `${child.pid}`] }).outputSync();
      return new TextDecoder().decode(stdout).match(/\d+/g).map(Number);
    },
    /** Connects a real client, which is closed with the service. */
    agent: async (token, options = {}) => clients.use(await startAgent({ url, token }, options)),
    /** A request with no client library. An object is posted as one JSON-RPC message. */
    fetch(path, { token, body, headers, ...init } = {}) {
      return fetch(new URL(path, url), {
        method: body === undefined ? "GET" : "POST",
        body: body?.constructor === Object ? JSON.stringify({ jsonrpc: "2.0", ...body }) : body,
        headers: { ...MCP_HEADERS, ...(token && { authorization: `Bearer ${token}` }), ...headers },
        ...init,
      });
    },
    /** Sends SIGTERM, and returns the exit code. */
    async stop() {
      Deno.kill(child.pid, "SIGTERM");
      return (await closed)[0];
    },
    async [Symbol.asyncDispose]() {
      await clients.disposeAsync();
      child.kill("SIGKILL");
      await closed;
      assertNoSecrets(output.stdout + output.stderr, "the service's output");
      assert.doesNotMatch(output.stdout + output.stderr, /atto_[\w-]{43}/, "The service printed a token");
    },
  };
}
