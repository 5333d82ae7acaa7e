import assert from "node:assert/strict";
import { fetchDirectory } from "../../lib/network/directory.ts";
import { fetchMetrics } from "../../lib/network/market.ts";
import { requestWork } from "../../lib/network/work_server.ts";
import { toAddress } from "../../lib/protocol/address.ts";
import { alice, BASE } from "../playground/fixtures.ts";
import { START } from "../support/clock.ts";
import vectors from "../vectors/blocks.json" with { type: "json" };
import { answering, body, silence } from "./replies.ts";

const serving = (value) => answering(() => Response.json(value));
const fetchedAt = new Date(START).toISOString();
const { work, workTarget, blockJson } = vectors.chain[1];
const order = { network: "LOCAL", timestamp: JSON.parse(blockJson).timestamp, target: workTarget };

Deno.test("work is accepted only if it is valid for the order", async () => {
  const server = serving({ work: work.toLowerCase() });
  assert.equal(await requestWork(server, order), work);
  assert.deepEqual(await server.requests[0].json(), order);
  for (const reply of [null, { work: 5 }, { work: "zz" }, { work: "0".repeat(16) }, { work, pad: "x".repeat(2048) }]) {
    await assert.rejects(requestWork(serving(reply), order), { code: "INVALID_WORK" });
  }
});

Deno.test("each service has its own codes and time limit", async () => {
  const services = [
    [(server) => requestWork(server, order), 60_000, "WORK_TIMEOUT", "WORK_FAILED", "INVALID_WORK"],
    [fetchMetrics, 10_000, "MARKET_DATA_UNAVAILABLE", "MARKET_DATA_UNAVAILABLE", "MARKET_DATA_INVALID"],
    [fetchDirectory, 3000, "DIRECTORY_UNAVAILABLE", "DIRECTORY_UNAVAILABLE", "DIRECTORY_UNAVAILABLE"],
  ];
  for (const [call, timeoutMs, slow, failed, invalid] of services) {
    const silent = answering(silence);
    await Promise.all([assert.rejects(call(silent), { code: slow }), silent.clock.advance(timeoutMs)]);
    const redirecting = answering(() => Response.redirect(BASE));
    await assert.rejects(call(redirecting), { code: failed, details: { httpStatus: 302 } });
    await assert.rejects(call(answering(() => body(" ".repeat(4096), "repeat").response)), { code: invalid });
  }
});

Deno.test("metrics are cut to their three strings", async () => {
  const metric = { name: "price.usd", date: "2027-01-15", value: "0.00003594" };
  const source = `${BASE}/base/projections/metrics`;
  assert.deepEqual(await fetchMetrics(serving({ metrics: [{ ...metric, more: 1 }] })), {
    metrics: [metric],
    source,
    fetchedAt,
  });
  for (const reply of [null, { metrics: {} }, { metrics: [null] }, { metrics: [{ ...metric, value: 1 }] }]) {
    await assert.rejects(fetchMetrics(serving(reply)), { code: "MARKET_DATA_INVALID" });
  }
});

Deno.test("the directory drops unknown fields, and any other fault rejects all of it", async () => {
  const common = { entity: "shop", label: "Shop", addedAt: "2026-01-01", description: "" };
  const entity = { ...common, organization: "Shop", website: "", tags: ["a"] };
  const named = { ...common, address: toAddress(alice.publicKey) };
  const voter = { ...named, payToAddress: null, sharePercentage: 99.5, voteWeight: "12", lastVotedAt: "" };
  const lists = { entities: [entity], addresses: [named], voters: [voter] };
  const fetched = await fetchDirectory(serving({ ...lists, more: 1, voters: [{ ...voter, more: 1 }] }));
  assert.deepEqual(fetched, { ...lists, source: `${BASE}/base/projections/addresses`, fetchedAt });
  const faults = [
    { voters: undefined },
    { entities: [entity, entity] },
    { entities: [{ ...entity, tags: Array(101).fill("") }] },
    { addresses: Array(10_001).fill(named) },
    ...[{ entity: "other" }, { label: "x".repeat(4097) }, { address: named.address.slice(7) }]
      .map((change) => ({ addresses: [{ ...named, ...change }] })),
    ...[{ entity: "other" }, { payToAddress: "atto://x" }, { sharePercentage: 101 }, { voteWeight: "1.5" }]
      .map((change) => ({ voters: [{ ...voter, ...change }] })),
  ];
  const notJson = answering(() => new Response(JSON.stringify(lists)));
  for (const service of [notJson, ...faults.map((fault) => serving({ ...lists, ...fault }))]) {
    await assert.rejects(fetchDirectory(service), { code: "DIRECTORY_UNAVAILABLE" });
  }
});
