import assert from "node:assert/strict";
import { AttoError } from "../../lib/core/errors.ts";
import { ServerQueue } from "../../lib/work/server_queue.ts";
import { fakeClock, settle } from "../support/clock.ts";

Deno.test("drafts take only the room that the server has shown, and hold up no other request", async () => {
  const [queue, stop, open] = [new ServerQueue(fakeClock(0)), new AbortController(), new Map()];
  const ask = (name, priority, isDraft) => {
    const request = () => open.set(name, Promise.withResolvers()).get(name).promise.finally(() => open.delete(name));
    queue.run(request, () => priority, stop.signal, () => isDraft).catch(() => {});
  };
  for (let n = 0; n < 8; n++) ask(n, "payment", true);
  ask("lone", "receive", false);
  await settle();
  assert.deepEqual([...open.keys()], [0, 1, 2, 3, "lone"]);

  open.get("lone").resolve();
  open.get(3).reject(new AttoError("WORK_FAILED", "Too many.", { details: { httpStatus: 429 } }));
  open.get(0).resolve();
  await settle();
  assert.deepEqual([...open.keys()], [1, 2]);
  open.get(1).resolve();
  await settle();
  assert.deepEqual([...open.keys()], [2, 4]);
  stop.abort();
});
