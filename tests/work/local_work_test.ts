import assert from "node:assert/strict";
import { isValidWork } from "../../lib/protocol/work.ts";
import { createLocalWork } from "../../lib/work/local_work.ts";
import { toPuzzle } from "../../lib/work/puzzle.ts";
import { MAX_SEARCHES } from "../../lib/work/search_queue.ts";
import { IDLE_MS } from "../../lib/work/thread_pool.ts";
import { LIVE_SOLUTION, nonceOf, orderOf } from "./fixtures.ts";
import { fakeClock } from "../support/clock.ts";

const AWAITED = { background: false };
const BACKGROUND = { background: true };
const HARDWARE = { adapter: "card", software: false };
const { order: live, work: liveWork } = LIVE_SOLUTION;

/** Local work on threads that only record what they are told. */
function setUp(cores = 4) {
  const clock = fakeClock();
  const threads = [];
  const startThread = (processor, events) => {
    const thread = {
      ...events,
      processor,
      speed: 0,
      assign: (puzzle, options) => Object.assign(thread, { puzzle }, options),
      rest: () => thread.puzzle = undefined,
      hashesPerSecond: () => thread.speed,
      end: () => Object.assign(thread, { puzzle: undefined, ended: true }),
    };
    threads.push(thread);
    return thread;
  };
  const of = (kind) => threads.filter(({ processor, ended }) => processor === kind && !ended);
  return {
    local: createLocalWork({ cores, clock, startThread }),
    clock,
    threads,
    gpu: () => of("gpu")[0],
    busyCpus() {
      for (const thread of of("cpu")) thread.ready();
      return of("cpu").filter(({ puzzle }) => puzzle);
    },
  };
}

Deno.test("easy work and estimates start no thread", async () => {
  const { local, threads } = setUp();
  const orders = [1, 2, 3].map((seed) => orderOf(seed));
  const works = await Promise.all(orders.map((order) => local.find(order.target, order, AWAITED)));
  assert.ok(orders.every((order, index) => isValidWork(order, works[index])));
  assert.ok(await local.expectedMs(orders[0]) < 10);
  assert.ok(await local.expectedMs(live) > 10_000);
  assert.equal(threads.length, 0);
});

Deno.test("one answer ends every search for the same work", async () => {
  const { local } = setUp();
  const works = await Promise.all(["a", "b", "c"].map((id) => local.find(id, orderOf(1), AWAITED)));
  assert.equal(new Set(works).size, 1);
  assert.ok(isValidWork(orderOf(1), works[0]));
});

Deno.test("easy work does not wait for hard work, and can be cancelled", async () => {
  const { local } = setUp();
  local.find("hard", live, AWAITED);
  const cancelled = local.find("cancelled", orderOf(2), AWAITED);
  local.cancel("cancelled");
  assert.equal(await cancelled, null);
  assert.ok(isValidWork(orderOf(1), await local.find("easy", orderOf(1), BACKGROUND)));
});

Deno.test("a background search takes half the cores until it is promoted", () => {
  const { local, busyCpus } = setUp(5);
  local.find("a", live, BACKGROUND);
  assert.equal(busyCpus().length, 2);
  local.setBackground("a", false);
  assert.equal(busyCpus().length, 5);
});

Deno.test("on a single core a background search rests half the time", () => {
  const { local, busyCpus } = setUp(1);
  local.find("a", live, BACKGROUND);
  assert.equal(busyCpus()[0].halfTime, true);
  local.setBackground("a", false);
  assert.equal(busyCpus()[0].halfTime, false);
});

Deno.test("a background search yields to an awaited one and then resumes", async () => {
  const { local, busyCpus } = setUp();
  const puzzles = () => busyCpus().map(({ puzzle }) => puzzle);
  local.find("later", orderOf(1, "LIVE"), BACKGROUND);
  const urgent = local.find("urgent", live, AWAITED);
  assert.deepEqual(puzzles(), Array(4).fill(toPuzzle(live)));
  busyCpus()[3].found(puzzles()[3], nonceOf(liveWork));
  assert.equal(await urgent, liveWork);
  assert.deepEqual(puzzles(), Array(2).fill(toPuzzle(orderOf(1, "LIVE"))));
});

Deno.test("cancelling rests the threads, which end when idle and start again when needed", async () => {
  const { local, busyCpus, threads, clock } = setUp();
  const search = local.find("a", live, AWAITED);
  assert.equal(busyCpus().length, 4);
  local.cancel("a");
  assert.equal(await search, null);
  assert.equal(busyCpus().length, 0);
  local.find("b", live, AWAITED);
  await clock.advance(IDLE_MS);
  assert.ok(threads.every(({ ended }) => !ended));
  local.cancel("b");
  await clock.advance(IDLE_MS);
  assert.ok(threads.every(({ ended }) => ended));
  local.find("c", live, AWAITED);
  assert.equal(busyCpus().length, 4);
});

Deno.test("a software adapter is never used, nor opened again", () => {
  const { local, busyCpus, gpu } = setUp();
  local.find("a", live, BACKGROUND);
  gpu().ready({ adapter: "llvmpipe", software: true });
  local.find("b", live, BACKGROUND);
  assert.equal(gpu(), undefined);
  assert.equal(busyCpus().length, 2);
});

for (const [fault, strike] of [["is lost", (gpu) => gpu.failed()], ["is wrong", (gpu) => gpu.found(gpu.puzzle, 1n)]]) {
  Deno.test(`the CPU takes over from a GPU that ${fault}`, async () => {
    const { local, busyCpus, gpu } = setUp();
    const search = local.find("a", live, BACKGROUND);
    gpu().ready(HARDWARE);
    assert.equal(busyCpus().length, 0);
    strike(gpu());
    assert.equal(gpu(), undefined);
    const [cpu] = busyCpus();
    cpu.found(cpu.puzzle, nonceOf(liveWork));
    assert.equal(await search, liveWork);
  });
}

Deno.test("a CPU thread that fails or is wrong fails the search, and the next search starts afresh", async () => {
  const { local, busyCpus } = setUp();
  for (const strike of [(cpu) => cpu.failed(), (cpu) => cpu.found(cpu.puzzle, 1n)]) {
    const search = local.find("a", live, AWAITED);
    assert.equal(busyCpus().length, 4);
    strike(busyCpus()[0]);
    await assert.rejects(search, { code: "WORK_FAILED" });
  }
});

Deno.test("the estimate follows the speeds that threads report", async () => {
  const { local, busyCpus, gpu } = setUp();
  local.find("a", live, AWAITED);
  gpu().ready(HARDWARE);
  for (const thread of busyCpus()) thread.speed = 2 ** 28;
  assert.equal(await local.expectedMs(live), 4000);
  gpu().speed = 2 ** 30;
  assert.equal(await local.expectedMs(live), 2000);
});

Deno.test("the queue is bounded, IDs are unique, and closing cancels everything", async () => {
  const { local, threads, clock } = setUp();
  const searches = Array.from({ length: MAX_SEARCHES }, (_, id) => local.find(`${id}`, live, BACKGROUND));
  await assert.rejects(local.find("0", live, AWAITED), /already running/);
  await assert.rejects(local.find("more", live, AWAITED), /are waiting/);
  local.close();
  assert.deepEqual(await Promise.all(searches), Array(MAX_SEARCHES).fill(null));
  assert.equal(await local.find("late", live, AWAITED), null);
  assert.ok(threads.every(({ ended }) => ended));
  assert.equal(clock.timers.size, 0);
});

Deno.test("a benchmark refuses a thread count or duration out of range", async () => {
  const { local } = setUp();
  for (const flaw of [{ threads: 0 }, { threads: 1.5 }, { threads: 257 }, { durationMs: NaN }]) {
    await assert.rejects(local.benchmark({ network: "LIVE", ...flaw }), { code: "INVALID_INPUT" });
  }
});
