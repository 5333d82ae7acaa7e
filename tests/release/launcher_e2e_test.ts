import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import manifest from "../../package.json" with { type: "json" };
import { runPiped } from "../support/terminal.ts";
import { temporaryHome } from "../support/wallet.ts";
import { install, lacksNode, node } from "./install.ts";

Deno.test("the npm launcher", { ignore: lacksNode }, async (t) => {
  using temporary = temporaryHome();
  const { home } = temporary;
  const env = { ...temporary.env, DENO_DIR: join(home, "deno") };
  const launcher = join(await install(home, "npm pack"), "node_modules", manifest.name, manifest.bin["atto-mcp"]);
  const run = (...args) => runPiped({ command: node, args: [launcher, ...args], env }, { cwd: home });

  await t.step("passes on exit codes, and names itself to clients", async () => {
    const [unknown, printed] = await Promise.all([run("no-such-command"), run("connect", "--print")]);
    assert.deepEqual([unknown.code, printed.code], [1, 0]);
    const { command, args } = printed.json.mcpServers.atto;
    assert.deepEqual([Deno.realPathSync(command), args[0]], [Deno.realPathSync(node), launcher]);
  });

  await t.step("takes a relative path from where it was run", async () => {
    assert.equal(
      (await run("--data-dir", "wallet", "--json", "wallet", "status")).json.result.directory,
      join(home, "wallet"),
    );
  });

  const ignore = Deno.build.os === "windows";
  const servesUntil = (signal, code) => async () => {
    const options = { args: [launcher, "--data-dir", "wallet"], env, cwd: home, clearEnv: true };
    const child = new Deno.Command(node, { ...options, stdin: "piped", stdout: "piped" }).spawn();
    const [input, output] = [child.stdin.getWriter(), child.stdout.getReader()];
    await input.write(new TextEncoder().encode('{"jsonrpc":"2.0","id":7,"method":"ping"}\n'));
    assert.match(new TextDecoder().decode((await output.read()).value), /"id":7/);
    child.kill(signal);
    // The pipe ends only once the server, which shares it, has gone too.
    assert.ok((await Promise.race([output.read(), sleep(30_000, {}, { ref: false })])).done);
    assert.equal((await child.status).code, code);
    await input.close();
  };
  await t.step({ name: "serves MCP, and passes on a signal", ignore, fn: servesUntil("SIGTERM", 0) });
  await t.step({ name: "leaves nothing running when it is killed", ignore, fn: servesUntil("SIGKILL", 137) });
});
