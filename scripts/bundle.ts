// Bundles the program into one flat folder: main.js, an entry for each Worker, and chunks that are loaded on demand.

import * as esbuild from "esbuild";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../", import.meta.url));

/** The names of the packed native modules, which lie beside the bundle. Linux has no keyring module. */
export type Natives = { libsql: string; keyring?: string };

const CLIENT_STDIO = "@modelcontextprotocol/client/stdio";
const WORKER_URL = /new URL\("[./\w]*?(\w+_worker)\.ts", import\.meta\.url\)/g;
const ZOD_LOCALES = /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/;
const LIBSQL_LOADER = /^const \{ load, currentTarget \}[^]*?^\}$/m;

/** A package's own loader probes the machine to choose a native module. Here the target has chosen it. */
function loadNative(file?: string): string {
  return `require(${JSON.stringify(join(ROOT, "scripts/release/load_native.ts"))}).loadNative("${file}")`;
}

/** libsql has no setting for its native module's path, so its loader is replaced in its source. */
export function withOurLoader(source: string, file: string): string {
  if (!LIBSQL_LOADER.test(source)) throw new Error("libsql has a new loader. Update LIBSQL_LOADER.");
  return source.replace(LIBSQL_LOADER, () => `const requireNative = () => ${loadNative(file)};`);
}

/** Points at the native modules and the Workers' entries, and deletes from `awaited` each file that it pointed at. */
function forOneFolder({ libsql, keyring }: Natives, awaited: Set<string>): esbuild.Plugin {
  const setup = (build: esbuild.PluginBuild) => {
    build.onLoad({ filter: /[\\/]libsql[\\/]index\.js$/ }, ({ path }) => {
      awaited.delete(libsql);
      return { contents: withOurLoader(Deno.readTextFileSync(path), libsql) };
    });
    // The package is nothing but a loader.
    build.onResolve({ filter: /^@napi-rs\/keyring$/ }, ({ path }) => ({ path, namespace: "keyring" }));
    build.onLoad({ filter: /./, namespace: "keyring" }, () => {
      awaited.delete(keyring!);
      return { contents: `export const { AsyncEntry } = ${loadNative(keyring)};`, resolveDir: ROOT };
    });
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: Deno.readTextFileSync(path).replace(WORKER_URL, (_, name) => {
        awaited.delete(`${name}.js`);
        return `new URL("./${name}.js", import.meta.url)`;
      }),
    }));
  };
  return { name: "one-folder", setup };
}

/**
 * With chunks, esbuild keeps all of zod's translations, which cost each process 3 MiB. English is not among those left
 * out, since zod imports it by its own path.
 */
const withoutTranslations: esbuild.Plugin = {
  name: "without-translations",
  setup: (build) => build.onLoad({ filter: ZOD_LOCALES }, () => ({ contents: "export {};" })),
};

/** Returns the names of the files that the program loads by path: the Workers' entries and the native modules. */
export async function bundle(outdir: string, natives: Natives): Promise<string[]> {
  const workers = readdirSync(join(ROOT, "lib"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith("_worker.ts")).map((path) => join(ROOT, "lib", path));
  const loaded = [...workers.map((path) => `${basename(path, ".ts")}.js`), ...Object.values(natives).filter(Boolean)];
  const awaited = new Set(loaded);
  const shared: esbuild.BuildOptions = {
    absWorkingDir: ROOT,
    outdir,
    entryNames: "[name]",
    chunkNames: "[name]-[hash]",
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    target: "esnext",
    plugins: [forOneFolder(natives, awaited), withoutTranslations],
    // CommonJS packages ask for the built-in modules with `require`.
    banner: { js: "const require=(name)=>process.getBuiltinModule(name);" },
    logLevel: "warning",
  };
  const isSandbox = (path: string) => basename(path) === "sandbox_worker.ts";
  const parts: esbuild.BuildOptions[] = [
    // Apart, the sandbox keeps less of the SDK, and takes its build for browsers, which leaves out the slow Ajv.
    { entryPoints: workers.filter(isSandbox), conditions: ["browser"] },
    // This transport unrefs a timer, and outside node_modules Deno 2.7 would give it the web's timers.
    { entryPoints: { client_stdio: CLIENT_STDIO }, inject: ["scripts/release/node_timers.ts"] },
    {
      entryPoints: [join(ROOT, "main.ts"), ...workers.filter((path) => !isSandbox(path))],
      alias: { [CLIENT_STDIO]: "./client_stdio.js" },
      external: ["./client_stdio.js"],
    },
  ];
  try {
    for (const part of parts) await esbuild.build({ ...shared, ...part });
  } finally {
    await esbuild.stop();
  }
  if (awaited.size > 0) throw new Error(`Nothing in the bundle loads ${[...awaited].join(", ")}. Update bundle.ts.`);
  return loaded;
}
