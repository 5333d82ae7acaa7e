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
  ["x402"],
  ["vault", "playground"],
  ["presenters"],
  ["workflows", "notify"],
  ["tools"],
  ["mcp", "library"],
  ["runtime", "connect"],
  ["dashboard", "demo", "service", "bridge"],
  ["cli"],
];

/** Likewise inside the vault. */
const VAULT_LAYERS =
  "db keys context.ts audit grant accounts journal invoices sales signing legacy backup profile notify rpc agent_api.ts owner_api.ts"
    .split(" ").map((name) => [name]);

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

const EDGES = FILES.flatMap((file) =>
  importsOf(file).filter(({ target }) => FILES.includes(target)).map((edge) => ({ file, ...edge }))
);
const shown = (edges) => edges.map(({ file, target }) => `${file} → ${target}`);

function assertDownward(prefix, layers) {
  const partOf = (file) => file.slice(prefix.length).split("/")[0];
  const layerOf = (file) => layers.findIndex((names) => names.includes(partOf(file)));
  assert.deepEqual(FILES.filter((file) => file.startsWith(prefix) && layerOf(file) < 0), []);
  const inside = EDGES.filter(({ file, target }) => file.startsWith(prefix) && target.startsWith(prefix));
  assert.ok(inside.length > 100);
  assert.deepEqual(
    shown(inside.filter(({ file, target }) => partOf(file) !== partOf(target) && layerOf(target) >= layerOf(file))),
    [],
  );
}

Deno.test("imports point down, between folders and inside the vault", () => {
  assertDownward("", LAYERS);
  assertDownward("vault/", VAULT_LAYERS);
});

Deno.test("no files import each other in a circle, even for types", () => {
  const [imported, visited, circles] = [Map.groupBy(EDGES, ({ file }) => file), new Set(), []];
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" → "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const { target } of imported.get(file) ?? []) visit(target, [...path, file]);
  };
  for (const file of FILES) visit(file, []);
  assert.deepEqual(circles, []);
});

Deno.test("front ends reach the vault only through its two APIs", () => {
  const fromFront = EDGES.filter(({ file }) => /^(cli|dashboard|demo|mcp|presenters|connect|library)\//.test(file));
  assert.deepEqual(shown(fromFront.filter(({ target }) => /^vault\/(?!(agent|owner)_api)/.test(target))), []);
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
