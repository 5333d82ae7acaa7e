import assert from "node:assert/strict";
import { AttoError } from "../../lib/core/errors.ts";
import { findWork } from "../../lib/work/kernel.ts";
import { BACKGROUND_STALL_MS, STALL_MS } from "../../lib/work/work_race.ts";
import { createWorkSource, MAX_RUNNING_PREPARATIONS } from "../../lib/work/work_source.ts";
import { orderOf, targetOf } from "./fixtures.ts";
import { fakeClock, settle } from "../support/clock.ts";

const ACCOUNT = targetOf("account");
const ORDER = orderOf(1);
const WORK = findWork(ORDER);
const BAD_WORK = "0000000000000000";
const SERVER_DOWN = new AttoError("WORK_FAILED", "The work server is down.");

/** A source whose server and local searches answer only when the test says so. */
function setUp(mode, { localMs = 180_000, save = () => {} } = {}) {
  const [asked, searched, saved] = [[], [], []];
  const clock = fakeClock();
  const record = (list, call) => list[list.push({ ...call, ...Promise.withResolvers() }) - 1].promise;
  const mark = (id, change) => Promise.resolve(void Object.assign(searched.find((call) => call.id === id), change));
  const source = createWorkSource({
    mode: () => mode,
    clock,
    remote: (order, signal) => record(asked, { order, signal }),
    local: {
      find: (id, order, { background }) => record(searched, { id, order, background }),
      setBackground: (id, background) => mark(id, { background }),
      cancel: (id) => mark(id, { cancelled: true }),
      expectedMs: () => Promise.resolve(localMs),
    },
    save: async (...entry) => {
      await save();
      saved.push(entry);
    },
  });
  const obtain = (order = ORDER, signal = new AbortController().signal) => source.obtain(ACCOUNT, order, signal);
  return { source, obtain, asked, searched, saved, clock };
}

Deno.test("auto takes the server's work, for every caller, without searching", async () => {
  const { source, obtain, asked, searched, saved, clock } = setUp("auto");
  source.prepare(ACCOUNT, ORDER);
  const calls = [obtain(), obtain({ ...ORDER, timestamp: ORDER.timestamp + 1 })];
  await clock.advance(STALL_MS - 1);
  asked[0].resolve(WORK.toLowerCase());
  assert.deepEqual(await Promise.all(calls), [WORK, WORK]);
  assert.deepEqual(saved, [[ACCOUNT, ORDER, WORK]]);
  assert.equal(await obtain(), WORK);
  assert.deepEqual([asked.length, searched.length, clock.timers.size], [1, 0, 0]);
});

for (const [fault, strike] of [["fails", (call) => call.reject(SERVER_DOWN)], ["lies", (c) => c.resolve(BAD_WORK)]]) {
  Deno.test(`auto turns to local work when the server ${fault}`, async () => {
    const { obtain, asked, searched } = setUp("auto");
    const call = obtain();
    await settle();
    strike(asked[0]);
    await settle();
    searched[0].resolve(WORK);
    assert.equal(await call, WORK);
  });
}

for (const winner of ["server", "local search"]) {
  Deno.test(`auto races a stalled server, and stops the other when the ${winner} wins`, async () => {
    const { obtain, asked, searched, clock } = setUp("auto");
    const call = obtain();
    await clock.advance(STALL_MS);
    assert.equal(asked[0].signal.aborted, false);
    (winner === "server" ? asked : searched)[0].resolve(WORK);
    assert.equal(await call, WORK);
    assert.equal(winner === "server" ? searched[0].cancelled : asked[0].signal.aborted, true);
  });
}

Deno.test("auto does quick work locally, asks the server only if that fails, and then gives up", async () => {
  const { obtain, asked, searched } = setUp("auto", { localMs: 3 });
  const call = obtain();
  await settle();
  assert.deepEqual([asked.length, searched.length], [0, 1]);
  searched[0].reject(new Error("no threads"));
  await settle();
  asked[0].reject(SERVER_DOWN);
  await assert.rejects(call, SERVER_DOWN);
});

Deno.test("remote reports the server's error or bad work, never searches, and asks again next time", async () => {
  const { obtain, asked, searched, saved, clock } = setUp("remote", { localMs: 3 });
  const first = obtain();
  await clock.advance(BACKGROUND_STALL_MS);
  asked[0].reject(SERVER_DOWN);
  await assert.rejects(first, SERVER_DOWN);
  const second = obtain();
  asked[1].resolve(BAD_WORK);
  await assert.rejects(second, { code: "INVALID_WORK" });
  assert.deepEqual([searched, saved], [[], []]);
});

Deno.test("local verifies its own answers and never asks the server", async () => {
  const { obtain, asked, searched } = setUp("local");
  const call = obtain();
  searched[0].resolve(BAD_WORK);
  await assert.rejects(call, { code: "INVALID_WORK" });
  assert.deepEqual(asked, []);
});

Deno.test("a caller who gives up hears how long it will take, and the search goes on", async () => {
  const { obtain, searched, saved } = setUp("local");
  const principal = new AbortController();
  const call = obtain(ORDER, principal.signal);
  principal.abort();
  await assert.rejects(call, { code: "WORK_TIMEOUT", message: /about 3 minutes/, details: { expectedMs: 180_000 } });
  assert.equal(searched[0].background, true);
  searched[0].resolve(WORK);
  await settle();
  assert.equal(saved.length, 1);
  assert.equal(await obtain(), WORK);
  assert.equal(searched.length, 1);
});

Deno.test("a retry asks the server again while the local search goes on", async () => {
  const { obtain, asked, searched } = setUp("auto");
  await assert.rejects(obtain(ORDER, AbortSignal.abort()), { code: "WORK_TIMEOUT" });
  await settle();
  asked[0].reject(SERVER_DOWN);
  await settle();
  const retry = obtain();
  await settle();
  asked[1].resolve(WORK);
  assert.equal(await retry, WORK);
  assert.deepEqual(searched.map(({ cancelled }) => cancelled), [true]);
});

Deno.test("work that cannot be saved is not given out, and is not lost", async () => {
  let diskFull = true;
  const { obtain, searched, saved } = setUp("local", { save: () => diskFull && Promise.reject(new Error("full")) });
  const call = obtain();
  searched[0].resolve(WORK);
  await assert.rejects(call, /full/);
  diskFull = false;
  assert.equal(await obtain(), WORK);
  assert.deepEqual([searched.length, saved.length], [1, 1]);
});

Deno.test("a new target or a harder year cancels the account's older search", () => {
  const { source, searched } = setUp("local");
  source.prepare(targetOf("other account"), ORDER);
  for (const order of [ORDER, orderOf(2), { ...orderOf(2), timestamp: Date.UTC(2028, 0) }]) {
    source.prepare(ACCOUNT, order);
  }
  assert.deepEqual(searched.map(({ cancelled }) => cancelled), [undefined, true, true, undefined]);
});

Deno.test("an older search lives as long as somebody waits for it", async () => {
  const { source, obtain, searched } = setUp("local");
  const principal = new AbortController();
  const call = obtain(ORDER, principal.signal);
  source.prepare(ACCOUNT, orderOf(2));
  assert.equal(searched[0].cancelled, undefined);
  principal.abort();
  await assert.rejects(call, { code: "WORK_TIMEOUT" });
  assert.equal(searched[0].cancelled, true);
});

Deno.test("preparing gives the server longer, and is promoted when somebody waits", async () => {
  const { source, obtain, searched, clock } = setUp("auto");
  source.prepare(ACCOUNT, ORDER);
  await clock.advance(BACKGROUND_STALL_MS - 1);
  assert.equal(searched.length, 0);
  await clock.advance(1);
  assert.equal(searched[0].background, true);
  obtain();
  await clock.advance(0);
  assert.deepEqual(searched.map(({ background }) => background), [false]);
});

Deno.test("work for what the wallet does by itself stays in the background", () => {
  const { source, searched } = setUp("local");
  source.obtain(ACCOUNT, ORDER, new AbortController().signal, "background");
  assert.deepEqual(searched.map(({ background }) => background), [true]);
});

Deno.test("a hundred preparations run a few at a time, fail silently, and never hold up a caller", async () => {
  const { source, obtain, asked } = setUp("remote");
  source.prepare(ACCOUNT, { ...ORDER, timestamp: 0 });
  for (let account = 1; account < 100; account++) source.prepare(targetOf(account), orderOf(-account));
  source.prepare(ACCOUNT, ORDER);
  assert.equal(asked.length, MAX_RUNNING_PREPARATIONS);
  const call = obtain();
  asked.at(-1).resolve(WORK);
  assert.equal(await call, WORK);
  for (const request of asked) {
    request.reject(SERVER_DOWN);
    await settle();
  }
  assert.equal(asked.length, 100);
});

Deno.test("closing stops every search, timer and caller", async () => {
  const { source, obtain, asked, searched, clock } = setUp("auto");
  const call = obtain();
  for (let account = 0; account < 10; account++) source.prepare(targetOf(account), ORDER);
  await clock.advance(STALL_MS);
  source.close();
  await assert.rejects(call, { code: "WORK_FAILED" });
  await assert.rejects(obtain(), { code: "WORK_FAILED" });
  await settle();
  assert.deepEqual(asked.map(({ signal }) => signal.aborted), [true]);
  assert.deepEqual([searched[0].cancelled, clock.timers.size], [true, 0]);
});

Deno.test("when a limited server has room again, a payment's work goes first, then a receive's, then the rest", async () => {
  const { source, asked, clock } = setUp("remote");
  const signal = new AbortController().signal;
  const priorities = ["background", "receive", "payment"];
  const busy = new AttoError("WORK_FAILED", "Too many requests.", {
    details: { httpStatus: 429, retryAfterMs: 10_000 },
  });
  const calls = [];
  for (const priority of priorities) {
    calls.push(source.obtain(targetOf(priority), orderOf(priority), signal, priority));
    await settle();
    asked.at(-1).reject(busy);
  }
  await clock.advance(9999);
  assert.equal(asked.splice(0).length, 3);
  await clock.advance(1);
  for (const priority of priorities.toReversed()) {
    assert.deepEqual(asked.map(({ order }) => order), [orderOf(priority)]);
    asked.pop().resolve(findWork(orderOf(priority)));
    await settle();
  }
  await Promise.all(calls);
});

Deno.test("work that was queued in the background is asked for as soon as a payment needs it", async () => {
  const { source, obtain, asked } = setUp("remote");
  const first = obtain().catch(() => {});
  source.prepare(targetOf(2), orderOf(2));
  await settle();
  assert.equal(asked.length, 1);
  const second = source.obtain(targetOf(2), orderOf(2), new AbortController().signal).catch(() => {});
  await settle();
  assert.deepEqual(asked.map(({ order }) => order), [ORDER, orderOf(2)]);
  source.close();
  await Promise.all([first, second]);
});

Deno.test("a drafted block's work is asked for only where a server would find it", async () => {
  for (
    const [mode, network, count] of [["auto", "LIVE", 1], ["auto", "LOCAL", 0], ["remote", "LOCAL", 1], [
      "local",
      "LIVE",
      0,
    ]]
  ) {
    const { source, asked, searched } = setUp(mode);
    source.draft(ACCOUNT, orderOf(1, network), "payment", new AbortController().signal);
    await settle();
    assert.deepEqual([asked.length, searched.length], [count, 0], `${mode} on ${network}`);
    source.close();
  }
});
