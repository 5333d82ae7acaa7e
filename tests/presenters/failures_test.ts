import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { ownerMessage } from "../../lib/presenters/failures.ts";
import { TOOLS } from "../../lib/tools/generated/catalogue.ts";
import { COMMANDS } from "../../lib/tools/generated/commands.ts";

const FOR_AN_AGENT = new RegExp(
  `\\b(${
    Object.keys(TOOLS).filter((name) => /_/.test(name)).join("|")
  })\\b|limits propose|[Aa]sk the owner|retryAfterMs|[Tt]he owner (can|runs|makes|ends|says)`,
);

/** Each error that the vault makes from text written in place, or in the constant just above. */
function* vaultErrors() {
  const vault = new URL("../../lib/vault/", import.meta.url);
  for (const file of readdirSync(vault, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
    const source = readFileSync(new URL(file.replaceAll("\\", "/"), vault), "utf8");
    for (const found of source.matchAll(/new AttoError\(\s*"(\w+)",\s*(message\b|["`][^;]*;)/g)) {
      const written = found[2] === "message"
        ? source.slice(source.lastIndexOf("message =", found.index), found.index)
        : found[2];
      const parts = [...written.matchAll(/"([^"\n]* [^"\n]*)"|`((?:\\`|[^`])*)`/g)].map((part) => part[1] ?? part[2]);
      yield { code: found[1], message: parts.join("").replaceAll("\\`", "`").replace(/\$\{[^}]*\}/g, "1") };
    }
  }
}

Deno.test("no error of the vault tells the owner to call a tool or to ask the owner", () => {
  const errors = [...vaultErrors()];
  assert.ok(errors.filter(({ message }) => FOR_AN_AGENT.test(message)).length >= 8);
  assert.deepEqual(errors.map((error) => ownerMessage(error, COMMANDS)).filter((text) => FOR_AN_AGENT.test(text)), []);
});

Deno.test("the owner reads the same cause, and then what the owner can do", () => {
  const worded = (code, message, details) => ownerMessage({ code, message, details }, COMMANDS);
  assert.equal(
    worded("SPENDING_LIMIT", "Only 0.5 ATTO is left. To ask the owner for more, use limits_propose once."),
    "Only 0.5 ATTO is left. `atto-mcp limits set` changes the limits.",
  );
  assert.equal(
    worded("RATE_LIMITED", "The limit is 1 a minute. Wait for retryAfterMs.", { retryAfterMs: 1500 }),
    "The limit is 1 a minute. Try again in 2 s.",
  );
  assert.equal(worded("LABEL_NOT_FOUND", "None. See labels_list."), "None. See `atto-mcp labels list`.");
  assert.equal(worded("INVALID_INPUT", "No file /x/labels_list."), "No file /x/labels_list.");
});
