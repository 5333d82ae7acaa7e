/** After a deliberate change: deno task test tests/tools -- --update */
import assert from "node:assert/strict";
import { TOOLS } from "../../lib/tools/generated/catalogue.ts";
import listing from "../../lib/tools/generated/listing.json" with { type: "json" };

const SNAPSHOTS = new URL("./snapshots/", import.meta.url);
const fileOf = (tool) => new URL(`${tool.name}.snap`, SNAPSHOTS);
const snapshotOf = (tool) => ({ ...tool, enforced: TOOLS[tool.name] });

if (Deno.args.includes("--update")) {
  for (const { name } of Deno.readDirSync(SNAPSHOTS)) Deno.removeSync(new URL(name, SNAPSHOTS));
  for (const tool of listing.tools) Deno.writeTextFileSync(fileOf(tool), layOut(snapshotOf(tool)) + "\n");
}

/** JSON with short values on one line, so that a diff shows one field a line. */
function layOut(value, indent = "") {
  const compact = JSON.stringify(value);
  if (compact.length <= 100 || typeof value !== "object" || Array.isArray(value)) return compact;
  const inner = `${indent}  `;
  const members = Object.entries(value).map(([key, member]) => `${inner}"${key}": ${layOut(member, inner)}`);
  return `{\n${members.join(",\n")}\n${indent}}`;
}

Deno.test("every tool matches its snapshot", async ({ step }) => {
  for (const tool of listing.tools) {
    await step(tool.name, () => assert.deepEqual(snapshotOf(tool), JSON.parse(Deno.readTextFileSync(fileOf(tool)))));
  }
});

Deno.test("no tool with a snapshot has gone", () => {
  const kept = [...Deno.readDirSync(SNAPSHOTS)].map(({ name }) => name.replace(".snap", ""));
  assert.deepEqual(kept.sort(), listing.tools.map(({ name }) => name).sort());
});
