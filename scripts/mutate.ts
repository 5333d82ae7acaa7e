// Shows that the simulator can fail: breaks one guard at a time in a copy of the source, and expects it to be caught.
// Words given as arguments choose the mutations whose rule or name holds one of them.

import { spawn } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Mutation, MUTATIONS } from "../tests/simulator/mutations.ts";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const COPIED = ["lib", "tests/simulator", "tests/support", "scripts/simulate.ts", "package.json", "deno.json"];
const MAX_SEEDS = 3000;
const FLAGS = ["-A", "--quiet", "--no-check", "--no-lock", "--node-modules-dir=manual"];
const SIMULATE = ["run", ...FLAGS, "scripts/simulate.ts"];

/** `replay` holds Deno's arguments for the one run that broke the rule. */
type Breach = { where: string; message: string; replay: string[] };

/** The first run that breaks this very rule, or why there is none. A missing guard may break others sooner. */
async function findBreach(cwd: string, { rule, story, needs = [] }: Mutation): Promise<Breach | string> {
  const args = story
    ? ["test", ...FLAGS, "tests/simulator/stories_test.ts", "--filter", story]
    : [...SIMULATE, "--seeds", `${MAX_SEEDS}`, "--keep-going", ...needs.map((need) => `--with=${need}`)];
  const child = spawn(Deno.execPath(), args, { cwd, stdio: ["ignore", "pipe", "ignore"] });
  let last = "nothing was played";
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      last = line || last;
      const [, broken, message = "", seed] = /Broke "(\w+)": (.*?)(?:\. Replay: .* (\d+))?$/.exec(line) ?? [];
      if (broken !== rule) continue;
      return seed
        ? { where: `seed ${seed}`, message, replay: [...SIMULATE, "--seed", seed] }
        : { where: "the story", message, replay: args };
    }
  } finally {
    child.kill();
  }
  return `the rule was not broken: ${last}`;
}

async function attempt(cwd: string, mutation: Mutation): Promise<[caught: boolean, how: string]> {
  const { file, guard, broken } = mutation;
  const path = join(cwd, "lib", file);
  const source = Deno.readTextFileSync(path);
  if (source.split(guard).length !== 2) return [false, `lib/${file} no longer has this guard exactly once`];
  Deno.writeTextFileSync(path, source.replace(guard, () => broken));
  const breach = await findBreach(cwd, mutation);
  Deno.writeTextFileSync(path, source);
  if (typeof breach === "string") return [false, breach];
  const { where, message, replay } = breach;
  const control = await new Deno.Command(Deno.execPath(), { args: replay, cwd }).output();
  return control.success ? [true, `${where}: ${message}`] : [false, `${where} fails with the guard in place too`];
}

const chosen = MUTATIONS.filter(({ rule, name }) =>
  Deno.args.length === 0 || Deno.args.some((word) => `${rule} ${name}`.includes(word))
);
const copy = Deno.makeTempDirSync({ prefix: "atto-mutate-" });
let caughtCount = 0;
try {
  for (const path of COPIED) cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"), "junction");
  for (const mutation of chosen) {
    const [caught, how] = await attempt(copy, mutation);
    if (caught) caughtCount++;
    console.log(`${caught ? "caught" : "MISSED"}  ${mutation.rule}: ${mutation.name}\n        ${how}`);
  }
} finally {
  Deno.removeSync(copy, { recursive: true });
}
console.log(`${caughtCount} of ${chosen.length} mutations were caught.`);
Deno.exit(chosen.length > 0 && caughtCount === chosen.length ? 0 : 1);
