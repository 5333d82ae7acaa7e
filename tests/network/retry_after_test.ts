import assert from "node:assert/strict";
import { createNode } from "../../lib/network/node.ts";
import { heedRetryAfter } from "../../lib/network/retry_after.ts";
import { requestWork } from "../../lib/network/work_server.ts";
import { alice, BASE, take } from "../playground/fixtures.ts";
import { fakeClock, isPending, START } from "../support/clock.ts";

const ORDER = { network: "LOCAL", timestamp: START, target: alice.publicKey };
const never = new AbortController().signal;

/** A gateway that turns away its first `refusals` requests, and notes when each request came. */
function gateway(headers, { status = 429, refusals = 1 } = {}) {
  const clock = fakeClock();
  const [times, bodies] = [[], []];
  const fetch = heedRetryAfter(async (request) => {
    const count = times.push(clock.now() - START);
    bodies.push(await request.text());
    return count <= refusals ? new Response(null, { status, headers }) : new Response("[]");
  }, clock);
  const endpoint = { url: BASE, clock, fetch };
  const node = createNode({ ...endpoint, network: "LOCAL", batchSize: 5 });
  return { clock, times, bodies, endpoint, node, lookUp: () => node.accounts([alice.publicKey]) };
}

Deno.test("a short Retry-After holds every request, and the one that met it is sent again", async () => {
  const { clock, times, bodies, lookUp } = gateway({ "retry-after": "2" });
  const first = lookUp();
  await clock.advance(500);
  await clock.run(Promise.all([first, lookUp()]));
  assert.deepEqual(times, [0, 2000, 2000]);
  assert.deepEqual(bodies, Array(3).fill(bodies[0]));
});

Deno.test("during a long Retry-After requests fail at once, unsent, with the time left", async () => {
  const dated = { date: "Mon, 01 Jan 2024 00:00:00 GMT", "retry-after": "Mon, 01 Jan 2024 00:00:30 GMT" };
  for (const [httpStatus, headers] of [[429, { "retry-after": "30" }], [503, dated]]) {
    const { clock, times, node, lookUp } = gateway(headers, { status: httpStatus });
    await assert.rejects(lookUp(), { details: { httpStatus, retryAfterMs: 30_000 }, message: /Try again in 30 s/ });
    await clock.advance(10_000);
    const details = { httpStatus, retryAfterMs: 20_000 };
    await assert.rejects(node.clockOffsetMs(), { details });
    await assert.rejects(take(node.receivables([alice.publicKey], 1n, never), 1), { details });
    await clock.advance(20_000);
    await lookUp();
    assert.deepEqual(times, [0, 30_000]);
  }
});

Deno.test("a server that always says to come back at once is not flooded, and an absurd time is capped", async () => {
  const eager = gateway({ "retry-after": "0" }, { refusals: Infinity });
  await assert.rejects(eager.clock.run(eager.lookUp()), { code: "NODE_HTTP_ERROR" });
  assert.equal(eager.times.length, 21);
  await assert.rejects(gateway({ "retry-after": "9".repeat(400) }).lookUp(), {
    details: { httpStatus: 429, retryAfterMs: 3_600_000 },
  });
  await assert.rejects(gateway({ "retry-after": "soon" }).lookUp(), { details: { httpStatus: 429 } });
});

Deno.test("a limit on work does not hold the node, and a limit on streams holds it for 5 s at most", async () => {
  const work = gateway({ "retry-after": "2" });
  for (const _ of [1, 2]) {
    await assert.rejects(requestWork(work.endpoint, ORDER), { details: { httpStatus: 429, retryAfterMs: 2000 } });
  }
  assert.ok(!await isPending(work.lookUp()));
  assert.deepEqual(work.times, [0, 0]);

  const { clock, times, node, lookUp } = gateway({ "retry-after": "60" });
  const follow = () => take(node.transactions({ networkWide: true }, never), 1);
  await assert.rejects(follow(), { code: "NODE_STREAM_ERROR" });
  await clock.run(lookUp());
  await assert.rejects(follow(), { details: { httpStatus: 429, retryAfterMs: 55_000 } });
  assert.deepEqual(times, [0, 5000]);
});
