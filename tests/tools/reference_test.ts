import assert from "node:assert/strict";
import { withConstants } from "../../scripts/generate/constants.ts";
import { listingJson } from "../../scripts/generate/listing.ts";
import { readManifests } from "../../scripts/generate/manifests.ts";

const ROOT = new URL("../../", import.meta.url);

Deno.test("the reference gives a constant's value in the unit that its name implies", async () => {
  const cases = {
    "lib/core/clock.ts#MINUTE_MS. Then": "1 minute. Then",
    "lib/core/clock.ts#DAY_MS": "24 hours",
    "lib/protocol/sites.ts#MAX_HOLD_MS": "2 minutes",
    "lib/protocol/message.ts#MAX_MESSAGE_BYTES": "64 KiB",
    "lib/network/node.ts#LOOKUP_LIMITS.maxBytes, lib/network/node.ts#LOOKUP_LIMITS.timeoutMs": "1 MiB, 10 seconds",
    "lib/protocol/amount.ts#RAW_PER_ATTO RAW": "1,000,000,000 RAW",
  };
  for (const [text, expected] of Object.entries(cases)) assert.equal(await withConstants(text, ROOT), expected);
});

Deno.test("the reference is not generated if it names something that is not an exported number", async () => {
  for (const name of ["GONE_MS", "systemClock", "DAY_MS.length"]) {
    await assert.rejects(withConstants(`lib/core/clock.ts#${name}`, ROOT), /not an exported number/);
  }
});

Deno.test("notes for the reference add nothing to what clients are sent", () => {
  const manifests = readManifests();
  assert.ok(manifests.tools.some(({ notes }) => notes));
  const tools = manifests.tools.map((tool) => ({ ...tool, notes: "" }));
  assert.equal(listingJson(manifests), listingJson({ ...manifests, tools, groupNotes: new Map(), resourceNotes: "" }));
});
