import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { findClient, knownClients } from "../../lib/connect/clients.ts";
import { lastingPath } from "../../lib/connect/launch.ts";
import { temporaryHome } from "../support/wallet.ts";

function touch(path) {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, "");
  return path;
}

function link(target, path) {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.symlinkSync(target, path, { type: "junction" });
}

const pathOf = (id, os, home, variables = {}) =>
  findClient(id, knownClients({ os, home, variable: (name) => variables[name] })).path;

Deno.test("each client's file is where that client looks, on each system", () => {
  using temporary = temporaryHome();
  const { home } = temporary;
  const moved = join(home, "moved");
  const expected = [
    ["Claude Desktop", "darwin", {}, "Library/Application Support/Claude/claude_desktop_config.json"],
    ["claude-desktop", "windows", { APPDATA: moved }, "moved/Claude/claude_desktop_config.json"],
    ["claude_code", "linux", {}, ".claude.json"],
    ["claude-code", "linux", { CLAUDE_CONFIG_DIR: moved }, "moved/.claude.json"],
    ["Cursor", "windows", {}, ".cursor/mcp.json"],
    ["VS Code", "linux", {}, ".config/Code/User/mcp.json"],
    ["vscode", "windows", {}, "AppData/Roaming/Code/User/mcp.json"],
    ["Gemini CLI", "linux", {}, ".gemini/settings.json"],
    ["gemini", "darwin", { GEMINI_CLI_HOME: moved }, "moved/.gemini/settings.json"],
    ["codex", "darwin", {}, ".codex/config.toml"],
    ["codex", "linux", { CODEX_HOME: moved }, "moved/config.toml"],
  ];
  for (const [id, os, variables, path] of expected) assert.equal(pathOf(id, os, home, variables), join(home, path));
  assert.throws(() => pathOf("claude", "linux", home), /claude-desktop, claude-code/);
});

Deno.test("the Store build of Claude Desktop gets the file that it really reads", () => {
  using temporary = temporaryHome();
  const { home } = temporary;
  const store = join(home, "AppData/Local/Packages/Claude_abc");
  const packaged = join(store, "LocalCache/Roaming/Claude/claude_desktop_config.json");
  Deno.mkdirSync(store, { recursive: true });
  assert.equal(pathOf("claude-desktop", "windows", home), packaged);
  const ordinary = touch(join(home, "AppData/Roaming/Claude/claude_desktop_config.json"));
  assert.equal(pathOf("claude-desktop", "windows", home), ordinary);
  touch(packaged);
  assert.equal(pathOf("claude-desktop", "windows", home), packaged);
});

Deno.test("Scoop's folder for a version is named by its link, and a look-alike is not", () => {
  using temporary = temporaryHome();
  const app = join(temporary.home, "scoop/apps/atto-mcp");
  const binary = touch(join(app, "0.2.0/atto-mcp.exe"));
  assert.equal(lastingPath(binary), binary);
  link(dirname(binary), join(app, "current"));
  assert.equal(lastingPath(binary), join(app, "current/atto-mcp.exe"));
  const older = touch(join(app, "0.1.0/atto-mcp.exe"));
  assert.equal(lastingPath(older), older);
});

Deno.test("Homebrew's folder for a version is named by its link", { ignore: Deno.build.os === "windows" }, () => {
  using temporary = temporaryHome();
  const { home } = temporary;
  const binary = touch(join(home, "Cellar/atto-mcp/0.2.0/bin/atto-mcp"));
  link(join(home, "Cellar/atto-mcp/0.2.0"), join(home, "opt/atto-mcp"));
  assert.equal(lastingPath(binary), join(home, "opt/atto-mcp/bin/atto-mcp"));
});
