// How the npm command and the library start the program. It is JavaScript, because Node 20 runs it as it stands.

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join, sep } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const require = createRequire(import.meta.url);

/**
 * What runs the program, under the same permissions as the binary. It throws an error that says what to do.
 * @returns {{ command: string, args: string[], env: Record<string, string> }}
 */
export function launchCommand() {
  // The `deno` package's own command passes on no signals, so its executable is started instead.
  const command = globalThis.Deno?.execPath() ?? attempt(
    () => require("deno/install_api.cjs").runInstall(),
    "Deno was not installed. It needs macOS, Windows or Linux with glibc, and npm's optional dependencies.",
  );
  const source = ROOT.split(sep).includes("node_modules")
    ? attempt(runnableCopy, "Cannot write to the cache folder. Set XDG_CACHE_HOME to one that you can.")
    : ROOT;
  const flags = ["--quiet", "--no-prompt", "-P=atto", "--no-lock", "--node-modules-dir=manual"];
  // Deno too would load what NODE_OPTIONS preloads, into the process that holds the keys.
  const { NODE_OPTIONS: _preloads, ...env } = process.env;
  return {
    command,
    args: ["run", ...flags, "--config", join(source, "deno.json"), join(source, "main.ts")],
    env: { ...env, DENO_NO_UPDATE_CHECK: "1" },
  };
}

function attempt(action, advice) {
  try {
    return action();
  } catch (cause) {
    throw new Error(`${advice} (${cause.message.split("\n")[0]})`, { cause });
  }
}

/** Deno runs no TypeScript under node_modules, so the source is copied once to the user's cache. Returns the copy. */
function runnableCopy() {
  const files = ["main.ts", "deno.json", "package.json", ...filesIn("lib")]
    .map((name) => [name, fs.readFileSync(join(ROOT, name))]);
  const packages = installedPackages();
  const hash = createHash("sha256");
  for (const [name, content] of [...files, ...packages]) hash.update(`${name}\0`).update(content);
  const cache = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), ".cache");
  const copy = join(cache, "atto-mcp", hash.digest("hex").slice(0, 16));
  if (!fs.existsSync(join(copy, "main.ts"))) writeCopy(copy, files, packages);
  return copy;
}

function filesIn(folder) {
  return fs.readdirSync(join(ROOT, folder), { withFileTypes: true })
    .flatMap((entry) => entry.isDirectory() ? filesIn(join(folder, entry.name)) : [join(folder, entry.name)]);
}

/** A global install keeps them inside this package, and npx beside it. */
function installedPackages() {
  return Object.keys(require("../package.json").dependencies).map((name) => {
    const folder = require.resolve.paths(name).map((parent) => join(parent, name)).find(fs.existsSync);
    if (!folder) throw new Error(`${name} is not installed`);
    return [name, folder];
  });
}

/** The copy appears whole, even if several servers start at once. */
function writeCopy(copy, files, packages) {
  fs.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  const draft = fs.mkdtempSync(`${copy}-`);
  const place = (...parts) => {
    const path = join(draft, ...parts);
    fs.mkdirSync(dirname(path), { recursive: true });
    return path;
  };
  try {
    for (const [name, content] of files) fs.writeFileSync(place(name), content);
    for (const [name, folder] of packages) fs.symlinkSync(folder, place("node_modules", name), "junction");
    fs.renameSync(draft, copy);
  } catch (error) {
    fs.rmSync(draft, { recursive: true, force: true });
    if (!fs.existsSync(join(copy, "main.ts"))) throw error;
  }
}
