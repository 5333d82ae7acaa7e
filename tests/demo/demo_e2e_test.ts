import assert from "node:assert/strict";
import { join } from "node:path";
import { runPiped } from "../support/terminal.ts";
import { program, temporaryHome } from "../support/wallet.ts";

function demo({ home, env }) {
  const scratch = join(home, "scratch space é");
  Deno.mkdirSync(scratch);
  const leftovers = () => [...Deno.readDirSync(scratch)].filter(({ name }) => name.startsWith("atto-demo-"));
  return { ...program("demo"), env: { ...env, TMPDIR: scratch, TMP: scratch, TEMP: scratch }, leftovers };
}

Deno.test("the demo tells its whole story and deletes its playground", async () => {
  using temporary = temporaryHome();
  const run = demo(temporary);
  const { code, stdout, stderr } = await runPiped(run, { cwd: temporary.home });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
  assert.match(stdout, /1025 ATTO[^]*Confirmed[^]*same block[^]*SPENDING_LIMIT[^]*Paid: 4 ATTO[^]*coffee-1 +published/);
  assert.match(stdout, /asked for 0.25 ATTO[^]*"fortune"[^]*fortune-1 +published/);
  if (Deno.build.os !== "windows") assert.deepEqual(run.leftovers(), []);
});

Deno.test("an interrupted demo fails, and still cleans up", { ignore: Deno.build.os === "windows" }, async () => {
  using temporary = temporaryHome();
  const { command, args, env, leftovers } = demo(temporary);
  const child = new Deno.Command(command, { args, env, clearEnv: true, stdout: "piped", stderr: "null" }).spawn();
  const reader = child.stdout.getReader();
  await reader.read();
  assert.equal(leftovers().length, 1);
  child.kill("SIGINT");
  while (!(await reader.read()).done);
  assert.equal((await child.status).code, 1);
  assert.deepEqual(leftovers(), []);
});
