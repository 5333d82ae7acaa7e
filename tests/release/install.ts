import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../scripts/bundle.ts";
import { execute, NPM } from "../../scripts/release/execute.ts";

export const node = await execute("node", ["-p", "process.execPath"]).catch(() => undefined);
export const lacksNode = !node && !Deno.env.has("CI");

/**
 * Installs the package in a new project under `home`, `from` "npm pack" or "a git URL", and returns the project.
 * npm makes the archive. With ATTO_NPM_INSTALL set it also installs it, which needs the registry. Otherwise the
 * checkout's dependencies are linked beside it, and this Deno stands in for the `deno` package's.
 */
export async function install(home, from) {
  const cwd = join(home, "mon projet é");
  Deno.mkdirSync(cwd);
  Deno.writeTextFileSync(join(cwd, "package.json"), '{"type": "module"}');
  const source = from === "npm pack" ? ROOT : await gitUrl(home);
  const archive = await execute(NPM, ["pack", "--silent", "--offline", source], { cwd });
  assert.equal(archive, `${manifest.name}-${manifest.version}.tgz`);
  if (Deno.env.has("ATTO_NPM_INSTALL")) {
    await execute(NPM, ["install", "--silent", from === "npm pack" ? archive : source], { cwd });
    return cwd;
  }
  const modules = join(cwd, "node_modules");
  Deno.mkdirSync(join(modules, "deno"), { recursive: true });
  await execute("tar", ["-xzf", archive], { cwd });
  Deno.renameSync(join(cwd, "package"), join(modules, manifest.name));
  for (const name of Object.keys(manifest.dependencies)) {
    Deno.mkdirSync(dirname(join(modules, name)), { recursive: true });
    Deno.symlinkSync(Deno.realPathSync(join(ROOT, "node_modules", name)), join(modules, name), { type: "junction" });
  }
  const api = `exports.runInstall = () => ${JSON.stringify(Deno.execPath())};`;
  Deno.writeTextFileSync(join(modules, "deno", "install_api.cjs"), api);
  return cwd;
}

/** A repository that holds what a commit of the working tree would. */
async function gitUrl(home) {
  const cwd = join(home, "repository");
  for (const name of ["package.json", ".gitignore", ...manifest.files]) {
    cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  }
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgSign=false", "core.autocrlf=false"];
  const git = (...args) => execute("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd });
  await git("init", "--quiet");
  await git("add", ".");
  await git("commit", "--quiet", "--message", "Test");
  return `git+${pathToFileURL(cwd)}`;
}
