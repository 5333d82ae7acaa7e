import assert from "node:assert/strict";
import { MAX_HOLD_MS, SharedMutex, sharedQueue } from "../../lib/core/shared_mutex.ts";
import { fakeClock, isPending } from "../support/clock.ts";

const NEVER = new AbortController().signal;

function threeSandboxes() {
  const clock = fakeClock();
  const queues = [1, 2, 3].map(() => sharedQueue(clock));
  const locks = queues.map((queue) => new SharedMutex(queue));
  return { clock, queues, locks, [Symbol.dispose]: () => queues.forEach((queue) => queue.leaveAll()) };
}

Deno.test("sandboxes use an account in the order in which they came, and one with many calls gets one at a time", async () => {
  using sandboxes = threeSandboxes();
  const [busy, lone, other] = sandboxes.locks;
  const first = await busy.enter(0, NEVER);
  const [again, single] = [busy.enter(0, NEVER), lone.enter(0, NEVER)];
  assert.deepEqual([first.hasWaited, (await other.enter(1, NEVER)).hasWaited], [false, false]);
  assert.ok(await isPending(single));
  first.leave();
  assert.ok((await single).hasWaited);
  assert.ok(await isPending(again));
  (await single).leave();
  assert.ok((await again).hasWaited);
});

Deno.test("a sandbox that ends, hangs or is cancelled gives up its place in an account's queue", async () => {
  using sandboxes = threeSandboxes();
  const { clock, queues, locks: [ending, hanging, last] } = sandboxes;
  await ending.enter(0, NEVER);
  const hung = hanging.enter(0, NEVER);
  const cancel = new AbortController();
  const cancelled = last.enter(0, cancel.signal);
  assert.ok(await isPending(cancelled));
  cancel.abort();
  (await cancelled).leave();

  const waiting = last.enter(0, NEVER);
  queues[0].leaveAll();
  await hung;
  await clock.advance(MAX_HOLD_MS - 1);
  assert.ok(await isPending(waiting));
  await clock.advance(1);
  assert.ok(!await isPending(waiting));
});
