import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { AttoError } from "../../lib/core/errors.ts";
import { Rpc } from "../../lib/runtime/rpc.ts";
import { AgentRelay } from "../../lib/service/agent_relay.ts";

// Starting a sandbox takes the network from this file's thread, so the file has room for only one test.

Deno.test("a sandbox that has sent a malformed reply still ends with its token", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const replied = fetch(`http://127.0.0.1:${server.address().port}/mcp`).then((reply) => reply.text(), () => {});
  const [request, response] = await once(server, "request");

  const responded = Promise.withResolvers();
  let [vault, hasEnded] = [undefined, false];
  const sandbox = new Rpc((message) => queueMicrotask(() => vault.onMessage(message)), async (_name, [id]) => {
    responded.resolve(await sandbox.call("client.respond", [id, { fallbacks: [42] }]));
    await new Promise(() => {});
  });
  const supervisor = {
    startSandbox: (_urls, listener) => (vault = listener, (message) => sandbox.receive(message)),
    [Symbol.dispose]: () => (hasEnded = true, vault.onEnd()),
  };
  const deps = { agent: new AttoError("INVALID_STATE", "There is no profile."), endpoints: {} };
  const profile = { sessionDeps: () => deps, hasChangedSince: () => false };
  const relay = new AgentRelay(
    profile,
    { identity: {}, supervisor: () => supervisor, options: () => ({}) },
    () => true,
  );

  const handled = relay.handle(request, response, () => {}).catch(() => {});
  await responded.promise;
  try {
    await relay.revoke();
    assert.ok(hasEnded);
    await handled;
  } finally {
    server.closeAllConnections();
    server.close();
    await replied;
  }
});
