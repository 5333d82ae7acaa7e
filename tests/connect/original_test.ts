import assert from "node:assert/strict";
import { join } from "node:path";
import { jsonFormat } from "../../lib/connect/json_format.ts";
import { findOriginalEntries } from "../../lib/connect/original.ts";
import { temporaryHome } from "../support/wallet.ts";

Deno.test("the original's entries are found however they start it, with the directory of each", () => {
  using temporary = temporaryHome();
  const { home } = temporary;
  const shim = join(home, "atto-mcp.cmd");
  Deno.writeTextFileSync(shim, '"%_prog%" "%dp0%\\node_modules\\@attocash\\mcp\\dist\\main.js" %*');
  const wallet = join(home, "my wallet");
  const env = { HOME: home, XDG_DATA_HOME: home, LOCALAPPDATA: home };
  const originals = {
    npx: { command: "npx", args: ["--yes", "@attocash/mcp@latest", "--data-dir", wallet] },
    cmd: { command: "cmd", args: ["/c", "npx", "-y", "@attocash/mcp", `--data-dir=${wallet}`] },
    node: { command: "node", args: ["/lib/node_modules/@attocash/mcp/dist/main.js", "--data-dir", "~/my wallet"], env },
    shell: { command: "sh", args: ["-lc", `npx @attocash/mcp --data-dir "${wallet}"`] },
    shim: { command: shim, args: ["--data-dir", "${HOME}/my wallet"], env },
    relative: { command: "bunx", args: ["@attocash/mcp", "--data-dir", "my wallet"], cwd: home },
    unnamed: { command: "npx", args: ["@attocash/mcp"], env },
  };
  const others = {
    alike: { command: "npx", args: ["@attocash/mcp-docs"] },
    ours: { command: join(home, "bin", "atto-mcp"), args: ["--data-dir", wallet] },
    remote: { url: "http://127.0.0.1:1" },
  };
  const client = { path: join(home, "mcp.json"), format: jsonFormat("mcpServers") };
  Deno.writeTextFileSync(client.path, `\uFEFF${JSON.stringify({ mcpServers: { ...originals, ...others } })}`);

  const found = findOriginalEntries([client]);
  assert.deepEqual(found.map(({ name }) => name), Object.keys(originals));
  const unnamed = found.pop();
  assert.ok(unnamed.dataDir.startsWith(home) && unnamed.dataDir.endsWith(join("profiles", "mcp")));
  for (const { name, directory } of found) assert.equal(directory, wallet, name);
  assert.equal(found.find(({ name }) => name === "shim").dataDir, "${HOME}/my wallet");
});
