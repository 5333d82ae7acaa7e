import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { ROOT } from "../bundle.ts";
import { execute, NPM } from "./execute.ts";
import { withSystemRuntime } from "./system_runtime.ts";

/** The `.node` file of an npm package, at the version in deno.lock, ready to be embedded. */
export async function nativeModule(name: string, scratch: string): Promise<Uint8Array> {
  const locked: Record<string, { integrity: string }> = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.lock"))).npm;
  const id = Object.keys(locked).find((key) => key.startsWith(`${name}@`));
  if (!id) throw new Error(`deno.lock has no ${name}.`);
  const installed = join(ROOT, "node_modules/.deno", id.replace("/", "+"), "node_modules", name);
  const folder = existsSync(installed) ? installed : await download(id, locked[id]!.integrity, scratch);
  const file = [...Deno.readDirSync(folder)].find((entry) => entry.name.endsWith(".node"))!;
  const bytes = Deno.readFileSync(join(folder, file.name));
  return name.endsWith("-msvc") ? withSystemRuntime(bytes) : bytes;
}

/** Deno installs only this machine's packages, so npm fetches another target's. */
async function download(id: string, integrity: string, scratch: string): Promise<string> {
  const cwd = Deno.makeTempDirSync({ dir: scratch });
  const archive = await execute(NPM, ["pack", "--silent", id], { cwd });
  const hash = createHash("sha512").update(Deno.readFileSync(join(cwd, archive))).digest("base64");
  if (`sha512-${hash}` !== integrity) throw new Error(`${id} does not have the hash that deno.lock gives.`);
  await execute("tar", ["-xzf", archive], { cwd });
  return join(cwd, "package");
}

/** Compresses a module into the folder under a name that holds its hash, and returns that name. */
export function packNative(bytes: Uint8Array, folder: string): string {
  const name = `${createHash("sha256").update(bytes).digest("hex").slice(0, 32)}.node.br`;
  // The runtime reads all that is embedded into memory at each start. Higher qualities take several times as long.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  Deno.writeFileSync(join(folder, name), brotliCompressSync(bytes, { params }));
  return name;
}
