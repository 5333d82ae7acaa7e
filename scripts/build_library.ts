// Builds the JavaScript and types that the npm package exports. With --check, fails if they are stale.
// They are committed, so that an install from a git URL needs no build step and runs no script.

import { build, stop } from "esbuild";
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { execute, scratchFolder } from "./release/execute.ts";

const SOURCE = "lib/library/wallet.ts";
const OUTPUT = "lib/library/generated";
const HEADER = `// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from ${SOURCE} by scripts/build_library.ts. Do not edit.
`;

async function script(): Promise<string> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: [SOURCE],
    outdir: OUTPUT,
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    target: "node20",
    packages: "external",
    // It finds the package by its own path.
    external: ["./bin/launch.js"],
  });
  await stop();
  return outputFiles[0]!.text;
}

/** The tools' types are imported from where the manifests generate them, so a new tool does not make this stale. */
async function types(): Promise<string> {
  using scratch = scratchFolder();
  await execute(Deno.execPath(), ["transpile", "-q", "--declaration", "--outdir", scratch.path, SOURCE], { cwd: ROOT });
  const declared = Deno.readTextFileSync(join(scratch.path, SOURCE.replace(/ts$/, "d.ts")));
  // Deno names this machine's path in a directive, and the output lies one folder below the source.
  const portable = declared.replace(/^\/\/\/ <amd-module .*\n/m, "").replaceAll(' from "../', ' from "../../');
  return `/// <reference lib="esnext.disposable" />\n${portable}`;
}

for (const [name, text] of [["wallet.js", await script()], ["wallet.d.ts", await types()]] as const) {
  const path = join(ROOT, OUTPUT, name);
  if (!Deno.args.includes("--check")) {
    Deno.writeTextFileSync(path, HEADER + text);
  } else if (Deno.readTextFileSync(path) !== HEADER + text) {
    console.error(`${OUTPUT}/${name} is stale. Run: deno task generate`);
    Deno.exit(1);
  }
}
