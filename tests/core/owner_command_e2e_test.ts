import assert from "node:assert/strict";
import { ownCommandLine } from "../../lib/core/owner_command.ts";
import { VERSION } from "../../lib/core/version.ts";
import { temporaryHome } from "../support/wallet.ts";

Deno.test("the command that the program prints for itself runs without asking the npm registry", async () => {
  using place = temporaryHome();
  const asked = [];
  await using registry = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    asked.push(url);
    return new Response(null, { status: 404 });
  });
  const env = { ...place.env, DENO_DIR: place.home, NPM_CONFIG_REGISTRY: `http://127.0.0.1:${registry.addr.port}` };
  const [command, ...args] = ownCommandLine();
  const { stdout } = await new Deno.Command(command, { args: [...args, "--version"], env, clearEnv: true }).output();
  assert.deepEqual(asked, []);
  assert.ok(new TextDecoder().decode(stdout).includes(VERSION));
});
