// Runs the seeded simulator: `--seeds N` from `--from S`, or `--seed S` alone with every event printed.
// `--with NAME[=VALUE]` plays only the seeds whose setting has that trouble, such as `copy` or `wrongClock=node`.

import { parseArgs } from "node:util";
import { Random } from "../tests/simulator/random.ts";
import { drawSetting, type Setting } from "../tests/simulator/setting.ts";
import { simulate } from "../tests/simulator/simulate.ts";

const PROGRESS_EVERY = 250;
const MAX_SKIPPED = 1_000_000;

function refuse(cause: string): never {
  console.error(`${cause} Usage: deno task simulate [--seeds N] [--from S] [--seed S] [--with NAME] [--keep-going]`);
  Deno.exit(2);
}

function wholeNumber(name: string, text: string): number {
  return /^\d{1,9}$/.test(text) ? Number(text) : refuse(`--${name} is a whole number.`);
}

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "1000" },
    from: { type: "string", default: "1" },
    seed: { type: "string" },
    with: { type: "string", multiple: true, default: [] },
    "keep-going": { type: "boolean" },
  },
});
const replaying = values.seed !== undefined;
let seed = replaying ? wholeNumber("seed", values.seed!) : wholeNumber("from", values.from);
const count = replaying ? 1 : wholeNumber("seeds", values.seeds);
const names = Object.keys(drawSetting(new Random(0)));
const needs = values.with.map((need) => need.split("=") as [keyof Setting, string?]);
if (needs.some(([name]) => !names.includes(name))) refuse(`--with is one of ${names.join(", ")}.`);
const totals = new Map<string, number>();
let [done, failed, skipped] = [0, 0, 0];

function progress(): string {
  const [seconds, megabytes] = [performance.now() / 1000, Deno.memoryUsage().rss / 2 ** 20];
  return `${done} of ${count} seeds, ${failed} failed, ${seconds.toFixed(0)} s, ${megabytes.toFixed(0)} MiB`;
}

for (; done < count && (failed === 0 || values["keep-going"]); seed++) {
  const setting = drawSetting(new Random(seed));
  if (!needs.every(([name, value]) => value === undefined ? setting[name] : `${setting[name]}` === value)) {
    if (++skipped > MAX_SKIPPED) refuse("No seed has that setting.");
    continue;
  }
  skipped = 0;
  done++;
  const run = await simulate(seed, replaying ? console.log : undefined);
  for (const [kind, times] of run.totals) totals.set(kind, (totals.get(kind) ?? 0) + times);
  if (run.violation) {
    failed++;
    console.log(`Broke "${run.violation.rule}": ${run.violation.message}. Replay: deno task simulate --seed ${seed}`);
  }
  if (done % PROGRESS_EVERY === 0 && done < count) console.log(progress());
}
if (!replaying) {
  for (const kind of [...totals.keys()].sort()) console.log(`${`${totals.get(kind)}`.padStart(9)}  ${kind}`);
}
console.log(progress());
Deno.exit(failed > 0 ? 1 : 0);
