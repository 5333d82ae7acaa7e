import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { AttoError } from "../core/errors.ts";
import type { Format, Table } from "./format.ts";
import { jsonFormat } from "./json_format.ts";
import { tomlFormat } from "./toml_format.ts";

export type Machine = { os: typeof Deno.build.os; home: string; variable(name: string): string | undefined };

/** An MCP client, and the file that lists its servers for all of the user's projects. */
export type Client = {
  id: string;
  title: string;
  format: Format;
  path: string;
  /** Absent if the file can only start commands. */
  httpEntry?: HttpEntry;
};
type HttpEntry = (url: string, headers: Table) => Table;

const typedEntry: HttpEntry = (url, headers) => ({ type: "http", url, headers });
const HTTP_ENTRIES: Record<string, HttpEntry> = {
  "claude-code": typedEntry,
  vscode: typedEntry,
  cursor: (url, headers) => ({ url, headers }),
  codex: (url, http_headers) => ({ url, http_headers }),
  gemini: (httpUrl, headers) => ({ httpUrl, headers }),
};

const CLAUDE_FILE = "claude_desktop_config.json";

function thisMachine(): Machine {
  return { os: Deno.build.os, home: homedir(), variable: (name) => Deno.env.get(name) };
}

export function knownClients(machine = thisMachine()): Client[] {
  const { home, variable } = machine;
  const client = (id: string, title: string, format: Format, ...parts: string[]): Client => {
    return { id, title, format, path: join(...parts), httpEntry: HTTP_ENTRIES[id] };
  };
  const typed = (key: string) => jsonFormat(key, { type: "stdio" });
  const geminiHome = variable("GEMINI_CLI_HOME") || home;
  return [
    client("claude-desktop", "Claude Desktop", jsonFormat("mcpServers"), claudeFolder(machine), CLAUDE_FILE),
    client("claude-code", "Claude Code", typed("mcpServers"), variable("CLAUDE_CONFIG_DIR") || home, ".claude.json"),
    client("cursor", "Cursor", typed("mcpServers"), home, ".cursor", "mcp.json"),
    client("vscode", "VS Code", typed("servers"), settingsFolder(machine), "Code", "User", "mcp.json"),
    client("codex", "Codex", tomlFormat("mcp_servers"), variable("CODEX_HOME") || join(home, ".codex"), "config.toml"),
    client("gemini", "Gemini CLI", jsonFormat("mcpServers"), geminiHome, ".gemini", "settings.json"),
  ];
}

/** Takes a name as people write it: `vscode`, `VS Code`, `claude_code`. */
export function findClient(name: string, clients = knownClients()): Client {
  const letters = (text: string) => text.toLowerCase().replace(/[^a-z]/g, "");
  const client = clients.find(({ id, title }) => [id, title].map(letters).includes(letters(name)));
  if (client) return client;
  const ids = clients.map(({ id }) => id).join(", ");
  throw new AttoError("INVALID_INPUT", `CLIENT is one of ${ids}. For any other, run \`atto-mcp connect --print\`.`);
}

/** Whether the client has left its file or its own folder here. */
export function looksInstalled({ path }: Client): boolean {
  return existsSync(path) || (dirname(path) !== homedir() && existsSync(dirname(path)));
}

function settingsFolder({ os, home, variable }: Machine): string {
  if (os === "windows") return variable("APPDATA") || join(home, "AppData", "Roaming");
  if (os === "darwin") return join(home, "Library", "Application Support");
  return variable("XDG_CONFIG_HOME") || join(home, ".config");
}

/** Windows gives the Store build a private copy of AppData, in which a file hides the ordinary one. */
function claudeFolder(machine: Machine): string {
  const ordinary = join(settingsFolder(machine), "Claude");
  const packages = join(machine.variable("LOCALAPPDATA") || join(machine.home, "AppData", "Local"), "Packages");
  if (machine.os !== "windows" || !existsSync(packages)) return ordinary;
  const packaged = [...Deno.readDirSync(packages)].filter(({ name }) => name.startsWith("Claude_"))
    .map(({ name }) => join(packages, name, "LocalCache", "Roaming", "Claude"));
  const folders = [...packaged, ordinary];
  return folders.find((folder) => existsSync(join(folder, CLAUDE_FILE))) ?? folders[0]!;
}
