import assert from "node:assert/strict";
import { readBatchFile } from "../../lib/cli/spreadsheets/batch_file.ts";
import { stranger } from "../support/wallet.ts";

const [A, B] = [stranger(), stranger()];

function read(text, mark) {
  const path = Deno.makeTempFileSync();
  try {
    Deno.writeTextFileSync(path, text);
    return readBatchFile(path, mark);
  } finally {
    Deno.removeSync(path);
  }
}
const amounts = (text, mark) => read(text, mark).map(({ amount }) => amount);

Deno.test("a batch file is read as spreadsheets save it", () => {
  const saved =
    `\uFEFFPayroll;;\r\n\r\nName;Amount (ATTO);Address\r\nAda;1.250,50;${A}\r\n;;\r\nBo;2.000;${B}\r\nTotal;3.250,5;\r\n`;
  assert.deepEqual(read(saved), [
    { line: 4, destination: A, reason: "Ada", amount: "1250.50", unit: "ATTO" },
    { line: 6, destination: B, reason: "Bo", amount: "2000", unit: "ATTO" },
  ]);
  assert.deepEqual(read("label\tamount\tmemo\nAda\t7 RAW\tMarch"), [
    { line: 2, destinationLabel: "Ada", reason: "March", amount: "7", unit: "RAW" },
  ]);
  assert.deepEqual(amounts(`${A},1.250\n${B},1 000`), ["1.250", "1000"]);
  assert.deepEqual(amounts(`${A};1,5\n${B};1,250`), ["1.5", "1.250"]);
});

Deno.test("an amount that could be two numbers is never guessed", () => {
  assert.throws(() => read(`${A};1.250`), /Line 1: .*could be 1.250 or 1250/);
  assert.throws(() => read(`${A},1.5\n${B},"1,250"`), /Line 2: .*could be/);
  assert.throws(() => read(`address,amount,reason\n${A},1,250`), /Line 2: 1,250 may be one amount/);
  assert.deepEqual([amounts(`${A};1.250`, "."), amounts(`${A};1.250`, ",")], [["1.250"], ["1250"]]);
});

Deno.test("every bad line is named", () => {
  const lines = [`${A},$5`, `${A},1,5`, `${A.slice(0, -1)},1`, ",1", `${A},-1`, `${A},1.2E+09`, `${A},0`, `${B},1`];
  assert.throws(() => read(["address,amount", ...lines].join("\n")), { details: { lines: [2, 3, 4, 5, 6, 7, 8] } });
  assert.throws(() => read(`address,amount\n${A},1\nTotal,2`), /Line 3: The rows come to 1 ATTO/);
  assert.throws(() => read(`address,amount,currency\n${A},1,USD`), /Line 2: The unit/);
  assert.throws(() => read(`address,Amount ($)\n${A},1`), /must be in ATTO/);
});
