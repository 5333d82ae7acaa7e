import assert from "node:assert/strict";
import { HOUR_MS } from "../../lib/core/clock.ts";
import { Health, LOGGED_FAILURES_PER_HOUR } from "../../lib/core/health.ts";

const FULL = { code: "STORAGE_FAILED", message: "Its disk is full." };

function setUp() {
  const [time, lines] = [{ now: 0 }, []];
  const clock = { now: () => time.now, elapsed: () => time.now };
  return { time, lines, health: new Health(clock, (line) => lines.push(line)) };
}

Deno.test("a failure and its recovery get one line each, however often they are seen", () => {
  const { time, lines, health } = setUp();
  health.report("disk", null);
  for (time.now = 1000; time.now < 21_000; time.now += 1000) health.report("disk", FULL);
  assert.deepEqual(health.states().disk, { ok: false, since: 1000, code: "STORAGE_FAILED" });
  assert.deepEqual(health.states().node, { ok: true, since: 0 });
  health.report("disk", null);
  health.report("disk", null);
  assert.deepEqual(lines, [
    "The profile's disk has failed. STORAGE_FAILED: Its disk is full.",
    "The profile's disk takes writes again, after 20 s.",
  ]);
});

Deno.test("flapping cannot flood the log, and a failure that lasts is still logged", () => {
  const { time, lines, health } = setUp();
  for (let round = 0; round < 1000; round++) for (const failure of [FULL, null]) health.report("work", failure);
  health.report("work", { ...FULL, message: "a\nb\x1b[2J" });
  assert.equal(lines.length, 2 * LOGGED_FAILURES_PER_HOUR);
  assert.equal(health.states().work.ok, false);
  time.now += HOUR_MS;
  health.logChanges();
  assert.match(lines.at(-1), /^Proof of work has failed\P{Cc}+$/u);
});
