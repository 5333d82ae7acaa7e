import assert from "node:assert/strict";
import { join } from "node:path";
import { runPiped } from "../support/terminal.ts";
import { program, temporaryHome } from "../support/wallet.ts";

Deno.test("fetch pays only if its output can be a new file, which is then the body", async () => {
  using temporary = temporaryHome();
  const play = (...args) => runPiped({ ...program("--playground", ...args), env: temporary.env });
  const buy = (output) =>
    play("fetch", "https://playground.invalid/shop/fortune", "--max-amount=1", "--output", output);
  const path = join(temporary.home, "fortune.json");
  assert.equal((await buy("~/fortune.json")).code, 0);
  assert.equal(typeof JSON.parse(Deno.readTextFileSync(path)).fortune, "string");

  const mistakes = [
    [path, /fortune\.json exists/],
    [join(temporary.home, "missing", "a"), /folder that does not exist/],
    [temporary.home, /is not a file/],
  ];
  for (const [output, cause] of mistakes) assert.match((await buy(output)).stderr, cause);
  assert.equal((await play("journal", "list", "--json")).json.result.items.length, 1);
});
