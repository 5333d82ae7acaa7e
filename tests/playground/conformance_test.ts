import { FAUCET_PRIVATE_KEY } from "../../lib/playground/faucet_key.ts";
import { IN_MEMORY, openLedger } from "../../lib/playground/ledger.ts";
import { DISRUPTIVE_RULES, PUBLISHING_RULES } from "../../scripts/conformance/publishing.ts";
import { READING_RULES } from "../../scripts/conformance/reading.ts";
import { connect } from "../../scripts/conformance/subject.ts";
import { fakeClock } from "../support/clock.ts";
import { BASE } from "./fixtures.ts";

for (const [name, rule] of Object.entries({ ...READING_RULES, ...PUBLISHING_RULES, ...DISRUPTIVE_RULES })) {
  Deno.test(name, async () => {
    const clock = fakeClock();
    await using ledger = await openLedger({ path: IN_MEMORY, clock, confirmationMs: 20 });
    await clock.run(connect({ url: BASE, clock, fetch: ledger.handle }, FAUCET_PRIVATE_KEY).then(rule));
  });
}
