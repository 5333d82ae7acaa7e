import { isWanted, randomNonce, report, serve, startSpeedometer, TICKET } from "./assignment.ts";
import { scanOnCpu } from "./cpu_kernel.ts";

// A few milliseconds, which is how long a cancelled search runs on.
const BATCH = 32_768;

serve((assignment) => {
  const { counters, ticket, puzzle, halfTime } = assignment;
  const count = startSpeedometer(assignment);
  for (let first = randomNonce(); isWanted(assignment); first += BigInt(BATCH)) {
    const startedAt = performance.now();
    const nonce = scanOnCpu(puzzle, first, BATCH);
    if (nonce !== null) return report({ kind: "found", ticket, nonce });
    if (halfTime) Atomics.wait(counters, TICKET, ticket, performance.now() - startedAt);
    else count(BATCH);
  }
});

report({ kind: "ready" });
