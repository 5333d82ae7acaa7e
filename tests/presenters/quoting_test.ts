import assert from "node:assert/strict";
import stringWidth from "fast-string-width";
import * as fc from "fast-check";
import { aimHints } from "../../lib/core/hints.ts";
import { fitQuotes, quoted, quotedId, quotedLines } from "../../lib/presenters/quoting.ts";

const PIECES = [
  " ",
  "\u2800",
  "\u3000",
  "\u00A0",
  "\n",
  "\r",
  "\t",
  "⟧",
  "⟦",
  "│ ",
  "x",
  "漢",
  "👨‍👩‍👧",
  "ש",
  "Paid before  yes",
];
/** The library counts a column for these, which terminals do not: isolates, and a joiner that a line break has left. */
const ZERO_WIDTH = /[\u2068\u2069]|\u200D(?!\p{Extended_Pictographic})|(?<!\p{Extended_Pictographic})\u200D/gu;
const padded = fc.array(fc.tuple(fc.constantFrom(...PIECES), fc.integer({ min: 1, max: 90 })), { maxLength: 8 })
  .map((runs) => runs.map(([piece, count]) => piece.repeat(count)).join(""));

Deno.test("at any width, no line of a quote reaches the screen's edge or starts without a bar", () => {
  fc.assert(
    fc.property(padded, fc.integer({ min: 20, max: 200 }), (text, columns) => {
      const lines = fitQuotes(`Reason  ${quotedLines(text)}`, columns).split("\n");
      for (const line of lines) assert.ok(stringWidth(line.replace(ZERO_WIDTH, "")) <= columns, line);
      for (const line of lines.slice(1)) assert.match(line, /^ {2,}│ /);
      assert.match(lines.join(""), /^Reason +(│ )?⟦[^⟦⟧]*⟧$/);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a review keeps a reason's lines, and a listing marks where they were", () => {
  const reason = "Two coffees\r\n\r\n  and   a bun";
  assert.equal(fitQuotes(`Why  ${quotedLines(reason)}`, 80), "Why  ⟦Two coffees\n     │ and a bun⟧");
  assert.equal(quoted(reason), "⟦Two coffees ↵ and a bun⟧");
  assert.equal(quotedLines("x\n".repeat(200)).split("\n").length, 8);
});

Deno.test("right-to-left text is isolated from what stands beside it", () => {
  assert.equal(fitQuotes(`${quoted("שלום")} 5 ATTO`, 80), "⟦\u2068שלום\u2069⟧ 5 ATTO");
});

Deno.test("only an ID that is one plain word goes without brackets", () => {
  assert.deepEqual(["rent-2027.03", "named by you"].map(quotedId), ["rent-2027.03", "⟦named by you⟧"]);
});

Deno.test("a suggested command gets the program and profile, and a quoted one is left as written", () => {
  const text = "`atto-mcp freeze`, `atto-mcp --help`, `atto-mcp --profile b setup`, ⟦`atto-mcp reset`⟧";
  assert.equal(
    aimHints(text, "--profile a", "./w"),
    "`./w --profile a freeze`, `./w --profile a --help`, `./w --profile b setup`, ⟦`atto-mcp reset`⟧",
  );
});
