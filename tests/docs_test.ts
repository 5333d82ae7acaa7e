import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { readArguments, scanArguments } from "../lib/cli/arguments.ts";
import { loadCommand, matchWords } from "../lib/cli/lookup.ts";

const ROOT = new URL("../", import.meta.url);
const CODE_BLOCK = /^ *```(\w*)\n([^]*?)^ *```/gm;

const manual = readdirSync(new URL("docs", ROOT), { recursive: true }).map((path) => `docs/${path}`);
const pages = ["README.md", "CHANGELOG.md", "manifests/README.md", ...manual.filter((path) => path.endsWith(".md"))]
  .map((path) => ({ path, url: new URL(path, ROOT), text: Deno.readTextFileSync(new URL(path, ROOT)) }));

/** As GitHub names them. */
const anchorsOf = (text) =>
  [...text.replace(CODE_BLOCK, "").matchAll(/^#+ (.+)/gm)]
    .map(([, heading]) => `#${heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")}`);

Deno.test("every link in the manual leads to a file and a heading that exist", () => {
  const links = pages.flatMap(({ path, url, text }) =>
    [...text.replace(CODE_BLOCK, "").matchAll(/\]\(([^):]+)\)/g)].map(([, link]) => ({ path, link, url }))
  );
  const broken = links.filter(({ link, url }) => {
    const target = new URL(link, url);
    return !existsSync(target) || (target.hash && !anchorsOf(Deno.readTextFileSync(target)).includes(target.hash));
  });
  assert.ok(links.length > 0);
  assert.deepEqual(broken.map(({ path, link }) => `${path}: ${link}`), []);
});

Deno.test("every command in a guide has the words, flags and operands that the program takes", async () => {
  const lines = pages.filter(({ path }) => !path.includes("reference"))
    .flatMap(({ text }) => [...text.matchAll(CODE_BLOCK)].flatMap(([, , code]) => code.split("\n")))
    .filter((line) => /^atto-(mcp|owner) /.test(line));
  assert.ok(lines.length > 0);
  for (const line of lines) {
    const args = line.split(/ [#>|] /)[0].match(/"[^"]*"|\S+/g).slice(1);
    await assert.doesNotReject(
      async () => readArguments(args, await loadCommand(matchWords(scanArguments(args).words))),
      line,
    );
  }
});
