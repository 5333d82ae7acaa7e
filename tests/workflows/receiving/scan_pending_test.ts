import assert from "node:assert/strict";
import { systemClock } from "../../../lib/core/clock.ts";
import { AttoError } from "../../../lib/core/errors.ts";
import { drain } from "../../../lib/workflows/receiving/scan_pending.ts";

/** Reads a stream that gives some items and fails after the given time. */
async function outcomeOf(code, httpStatus, afterMs) {
  let elapsed = 0;
  const taken = [];
  async function* stream() {
    yield* [1, 2, 3];
    elapsed = afterMs;
    throw new AttoError(code, "", { details: { httpStatus } });
  }
  const outcome = await drain({ ...systemClock, elapsed: () => elapsed }, stream(), (items) => taken.push(...items))
    .then(() => "ended", () => "failed");
  assert.deepEqual(taken, [1, 2, 3]);
  return outcome;
}

Deno.test("only a stream that was accepted and then dropped ends without an error", async () => {
  for (
    const [code, httpStatus, afterMs, expected] of [
      ["NODE_STREAM_ERROR", undefined, 60_000, "ended"],
      ["NODE_STREAM_ERROR", 504, 60_000, "ended"],
      ["NODE_STREAM_ERROR", undefined, 10, "failed"],
      ["NODE_STREAM_ERROR", 504, 10, "failed"],
      ["NODE_STREAM_ERROR", 429, 60_000, "failed"],
      ["INVALID_NODE_RESPONSE", undefined, 60_000, "failed"],
    ]
  ) assert.equal(await outcomeOf(code, httpStatus, afterMs), expected, `${code} ${httpStatus} after ${afterMs} ms`);
});
