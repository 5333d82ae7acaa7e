import assert from "node:assert/strict";
import { labelFault, plainText } from "../../lib/core/plain_text.ts";

const ORDINARY = {
  "Persian with non-joiners": "کتاب\u200Cفروشی می\u200Cخواهم",
  "Hindi with a joiner": "क्\u200Dष",
  "Thai with a word separator": "ร้าน\u200Bกาแฟ",
  "Hebrew with a direction mark": "חנות (2)\u200F",
  "a family": "👨‍👩‍👧‍👦 fund",
  "a skin tone and a profession": "👩🏽‍💻",
  "a rainbow flag and a keycap": "🏳️‍🌈 1️⃣",
  "Scotland's flag": "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
  "decomposed Vietnamese": "Việt".normalize("NFD"),
  braille: "⠓⠊\u2800⠽⠕⠥",
};

const HIDDEN = {
  "2800": "Shop\u2800\u2800x",
  "3164": "Shop\u3164x",
  "200D": "Sh\u200Dop",
  "200B": "Sh\u200Bop",
  "200C": "می\u200C\u200Cخواهم",
  "200F": "Shop\u200F 12",
  "202E": "שלום\u202Eabc",
  "2069": "שלום\u2069abc",
  "001B": "Shop\x1b[2J",
  "000A": "Shop\nx",
  "E0041": "Shop\u{E0041}",
  "FE0F": "Shop\uFE0F\uFE0F",
  "D800": "Shop\uD800",
  "0301": `Shop${"\u0301".repeat(7)}`,
};

Deno.test("ordinary writing is shown as written, and can be a label", () => {
  for (const [name, text] of Object.entries(ORDINARY)) {
    assert.deepEqual([plainText(text), labelFault(text)], [text, undefined], name);
  }
});

Deno.test("a character that hides, pads or reorders is spelled out, and a label that has one is told which", () => {
  for (const [code, text] of Object.entries(HIDDEN)) {
    assert.ok(plainText(text).includes(`\\u{${parseInt(code, 16).toString(16)}}`), code);
    assert.match(labelFault(text), new RegExp(`U\\+${code},`));
  }
});

Deno.test("a label has 1 to 128 characters once trimmed", () => {
  assert.match(labelFault(" \n"), /empty/);
  assert.equal(labelFault(` ${"😀".repeat(128)}\n`), undefined);
  assert.match(labelFault("x".repeat(129)), /over 128/);
});
