// Builds the JavaScript and types that the npm package exports. With --check, fails if they are stale.
// They are committed, so that an install from a git URL needs no build step and runs no script.

import { build, type Plugin, stop } from "esbuild";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { execute, scratchFolder } from "./release/execute.ts";

/** The files in lib/library that package.json exports. */
const ENTRIES = ["wallet", "x402", "x402_client"];
const OUTPUT = "lib/library/generated";
const header = (source: string) =>
  `// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from ${source} by scripts/build_library.ts. Do not edit.
`;

/** A module of which nothing is used is left out whole, so that a change to it does not make the output stale. */
const DROP_UNUSED_MODULES: Plugin = {
  name: "drop-unused-modules",
  setup: ({ onResolve }) =>
    onResolve(
      { filter: /^\..*\.ts$/ },
      ({ resolveDir, path }) => ({ path: join(resolveDir, path), sideEffects: false }),
    ),
};

async function script(source: string): Promise<string> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: [source],
    outdir: OUTPUT,
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    target: "node20",
    packages: "external",
    plugins: [DROP_UNUSED_MODULES],
    // It finds the package by its own path.
    external: ["./bin/launch.js"],
  });
  await stop();
  return outputFiles[0]!.text;
}

/** The tools' types are imported from where the manifests generate them, so a new tool does not make this stale. */
async function types(source: string): Promise<string> {
  using scratch = scratchFolder();
  await execute(Deno.execPath(), ["transpile", "-q", "--declaration", "--outdir", scratch.path, source], { cwd: ROOT });
  const declared = Deno.readTextFileSync(join(scratch.path, source.replace(/ts$/, "d.ts")));
  // Deno names this machine's path in a directive, and the output lies one folder below the source.
  const portable = declared.replace(/^\/\/\/ <amd-module .*\n/m, "").replaceAll(' from "../', ' from "../../');
  return `/// <reference lib="esnext.disposable" />\n${portable}`;
}

for (const entry of ENTRIES) {
  const source = `lib/library/${entry}.ts`;
  for (const [name, text] of [[`${entry}.js`, await script(source)], [`${entry}.d.ts`, await types(source)]] as const) {
    const path = join(ROOT, OUTPUT, name);
    if (!Deno.args.includes("--check")) {
      Deno.writeTextFileSync(path, header(source) + text);
    } else if (Deno.readTextFileSync(path) !== header(source) + text) {
      console.error(`${OUTPUT}/${name} is stale. Run: deno task generate`);
      Deno.exit(1);
    }
  }
}
