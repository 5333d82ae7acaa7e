import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

const LIB = fileURLToPath(new URL("../lib/", import.meta.url));

/** Each folder may import from those in earlier rows. */
const LAYERS = [
  ["core"],
  ["protocol"],
  ["storage", "qr", "work", "network"],
  ["vault", "playground"],
  ["presenters"],
  ["workflows"],
  ["tools"],
  ["mcp", "library"],
  ["runtime", "connect"],
  ["dashboard", "demo"],
  ["cli"],
];

const FILES = readdirSync(LIB, { recursive: true }).map((name) => name.replaceAll("\\", "/")).filter((name) =>
  /\.tsx?$/.test(name)
);

/** Relative imports are resolved against lib/. */
function importsOf(file) {
  const source = readFileSync(LIB + file, "utf8");
  const statements = source.matchAll(
    /^(?:import|export)( type)?\b[^;]*?\bfrom "([^"]+)"|(typeof )?\bimport\("([^"]+)"\)/gm,
  );
  return [...statements].map(([, type, from, typeOf, lazy]) => {
    const specifier = from ?? lazy;
    return {
      target: specifier.startsWith(".") ? posix.join(posix.dirname(file), specifier) : specifier,
      typeOnly: !!(type ?? typeOf),
    };
  });
}

const folderOf = (file) => file.split("/")[0];
const layerOf = (file) => LAYERS.findIndex((folders) => folders.includes(folderOf(file)));

Deno.test("imports point one way, from the front ends down to the protocol", () => {
  assert.deepEqual(FILES.filter((file) => layerOf(file) < 0), []);
  const upward = FILES.flatMap((file) =>
    importsOf(file)
      .filter(({ target }) =>
        FILES.includes(target) && folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file)
      )
      .map(({ target }) => `${file} → ${target}`)
  );
  assert.deepEqual(upward, []);
});

Deno.test("the sandbox loads nothing of the vault or the database", () => {
  const loaded = new Set(["runtime/sandbox_worker.ts"]);
  for (const file of loaded) {
    if (FILES.includes(file)) {
      importsOf(file).filter(({ typeOnly }) => !typeOnly).forEach(({ target }) => loaded.add(target));
    }
  }
  assert.ok(loaded.has("tools/handlers/payments.ts"));
  assert.deepEqual([...loaded].filter((file) => /^(vault|storage|cli|@libsql)\//.test(file)), []);
});
