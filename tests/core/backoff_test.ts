import assert from "node:assert/strict";
import { Backoff, untilWake } from "../../lib/core/backoff.ts";
import { fakeClock, isPending } from "../support/clock.ts";

const { signal } = new AbortController();

Deno.test("the wait doubles up to its limit, and starts again after a reset", async () => {
  const [clock, backoff] = [fakeClock(), new Backoff(5000)];
  const waited = async () => {
    const startedAt = clock.now();
    await clock.run(backoff.wait(clock, signal));
    return clock.now() - startedAt;
  };
  assert.deepEqual([await waited(), await waited(), await waited(), await waited()], [1000, 2000, 4000, 5000]);
  backoff.reset();
  assert.equal(await waited(), 1000);
});

Deno.test("a jump of the date is taken for a sleep, and time that passes evenly is not", async () => {
  const clock = fakeClock();
  const waking = untilWake(clock, signal);
  for (let tick = 0; tick < 10; tick++) await clock.advance(500);
  assert.ok(await isPending(waking));
  await clock.advance(3_600_000);
  assert.ok(!await isPending(waking));
});
