// deno task compile [--target NAME] [--output FILE]
// Deno downloads the target's runtime, unless DENORT_BIN names one.

import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import config from "../deno.json" with { type: "json" };
import { bundle, ROOT } from "./bundle.ts";
import { execute, scratchFolder } from "./release/execute.ts";
import { nativeModule, packNative } from "./release/native.ts";
import { executableName, findTarget, type Target } from "./release/targets.ts";

const ADDED_LIMIT_BYTES = 20e6;

const RUNTIME_FLAGS = [
  "-P=atto",
  "--no-prompt",
  // Deno keeps this cache in the shared temporary folder, where another user could plant code. It saves under 5 ms.
  "--no-code-cache",
  // Each thread's young heap would otherwise grow with use and stay that size, and its old heap fill with garbage.
  "--v8-flags=--max-semi-space-size=1,--heap-growing-percent=10",
];

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

/** Fills a folder with all that goes into the binary. Outside the checkout, Deno finds no node_modules to embed. */
async function stage(target: Target, scratch: string): Promise<{ folder: string; included: string[] }> {
  const folder = join(scratch, "atto-mcp");
  Deno.mkdirSync(folder);
  const pack = async (name?: string) => name && packNative(await nativeModule(name, scratch), folder);
  const natives = { libsql: (await pack(target.libsql))!, keyring: await pack(target.keyring) };
  const included = await bundle(folder, natives);
  const { unstable, permissions } = config;
  Deno.writeTextFileSync(join(folder, "deno.json"), JSON.stringify({ unstable, permissions }));
  return { folder, included };
}

async function compile(target: Target, output: string): Promise<void> {
  using scratch = scratchFolder();
  const { folder, included } = await stage(target, scratch.path);
  const sizeOf = (path: string) => Deno.statSync(path).size;
  const addedBytes = [...Deno.readDirSync(folder)].reduce((sum, { name }) => sum + sizeOf(join(folder, name)), 0);
  if (addedBytes > ADDED_LIMIT_BYTES) {
    throw new Error(`The program adds ${megabytes(addedBytes)}, over the limit of ${megabytes(ADDED_LIMIT_BYTES)}.`);
  }
  Deno.mkdirSync(dirname(output), { recursive: true });
  await execute(Deno.execPath(), [
    ...["compile", "--quiet", "--no-check", "--no-lock", ...RUNTIME_FLAGS],
    ...["--target", target.triple, "--output", output],
    ...included.flatMap((file) => ["--include", file]),
    "main.js",
  ], { cwd: folder });
  console.log(`${output}: ${megabytes(sizeOf(output))} for ${target.name}, of which ${megabytes(addedBytes)} is ours`);
}

const { values } = parseArgs({ args: Deno.args, options: { target: { type: "string" }, output: { type: "string" } } });
const target = findTarget(values.target ?? Deno.build.target);
await compile(target, resolve(values.output ?? join(ROOT, "dist", executableName(target))));
