import assert from "node:assert/strict";
import { MUTATIONS } from "./mutations.ts";
import { Random } from "./random.ts";
import { drawSetting } from "./setting.ts";
import { simulate } from "./simulate.ts";

const SEEDS = 60;
/** More are played only until everything below has happened, since any change to the wallet changes what a seed does. */
const MAX_SEEDS = 1000;
/** If these stop happening, the runs prove little. */
const MUST_HAPPEN = [
  "agents paused: rollback",
  "agents paused: unknown-send",
  "answer with a payment that is paid",
  "answer with a payment that is unconfirmed",
  "approval paid without its agent",
  "approval used",
  "batch paid",
  "batch taken back",
  "block offered again",
  "budget spent while the owner read",
  "cancel ended as failed",
  "cancel ended as published",
  "clock ahead: node",
  "clock ahead: ours",
  "clock behind: node",
  "clock behind: ours",
  "fault: crash after a commit",
  "fault: crash before a commit",
  "fault: disk full",
  "fault: forged head",
  "fault: reply lost",
  "owner removes an agent",
  "owner resumes",
  "owner withdraws",
  "paid_fetch: PAID_NO_ANSWER",
  "paid_fetch: PRICE_NOT_ACCEPTED",
  "payment failed",
  "payment rebuilt",
  "profile put back in a fresh home",
  "profile put back in the same home",
  "question taken back",
  "representative put back",
  "seller cashes late",
  "seller cashes too late",
  "seller: ask-again",
  "seller: drop-reply",
  "seller: hold",
  "seller: lie",
  "seller: raise-price",
  "send: SPENDING_LIMIT",
  "signed change",
  "signed gather",
  "signed sweep",
];

function canHappen(kind, { batches, buys, invoices, networkFaultRate }) {
  if (/^(answer|paid_fetch|representative|seller)/.test(kind)) return buys;
  if (kind.startsWith("batch")) return batches;
  if (/forged|reply lost/.test(kind)) return networkFaultRate > 0.1;
  return kind !== "signed sweep" || invoices;
}

Deno.test(`no rule is broken in the first ${SEEDS} seeds`, async () => {
  const missing = new Set(MUST_HAPPEN);
  for (let seed = 1; seed <= (missing.size > 0 ? MAX_SEEDS : SEEDS); seed++) {
    const setting = drawSetting(new Random(seed));
    if (seed > SEEDS && !missing.values().some((kind) => canHappen(kind, setting))) continue;
    const { violation, totals } = await simulate(seed);
    assert.equal(violation, undefined, `${violation?.message}. Replay: deno task simulate --seed ${seed}`);
    for (const kind of totals.keys()) missing.delete(kind);
  }
  assert.deepEqual([...missing], []);
});

Deno.test("a seed replays event for event, whatever ran before it", async () => {
  const seeds = [1, 2, 3, 4, 5, 6];
  const digests = [];
  for (const seed of [...seeds, ...seeds.toReversed()]) digests.push((await simulate(seed)).digest);
  assert.deepEqual(digests, digests.toReversed());
  assert.equal(new Set(digests).size, seeds.length);
});

Deno.test("every mutation still finds its guard", () => {
  for (const { name, file, guard } of MUTATIONS) {
    assert.equal(Deno.readTextFileSync(new URL(`../../lib/${file}`, import.meta.url)).split(guard).length, 2, name);
  }
});
