import assert from "node:assert/strict";
import { HOUR_MS, MINUTE_MS } from "../../lib/core/clock.ts";
import { pathOf } from "../support/long_chains.ts";
import { addressAt, startWallet, stranger } from "../support/wallet.ts";

const [SHOP, VOTER, PAYOUT, FRIEND] = [stranger(), stranger(), stranger(), stranger()];
const about = { addedAt: "2026-01-01", description: "" };
const ENTITY = { entity: "acme", organization: "Acme Holdings", label: "Acme", website: "", tags: ["shop"], ...about };
const LISTED = { address: SHOP, label: "Hot wallet", entity: "acme", ...about };
const VOTING = {
  payToAddress: PAYOUT,
  sharePercentage: 12.5,
  voteWeight: "18000000000000000000",
  lastVotedAt: "never",
};
const DIRECTORY = {
  entities: [ENTITY],
  addresses: [{ ...LISTED, unknown: "dropped" }],
  voters: [{ ...LISTED, address: VOTER, label: "Node one", ...VOTING }],
};

/** A wallet on LIVE whose directory answers with `reply()`. `age` moves the copy's times into the past. */
async function startLive() {
  const wallet = await startWallet({ node: { network: "LIVE" }, settings: { work: "remote" } });
  const directory = { asked: [], reply: () => Response.json(DIRECTORY) };
  wallet.node.intercept = (request, pass) => {
    if (pathOf(request) !== "/projections/addresses") return pass();
    directory.asked.push(request.url);
    return directory.reply(request);
  };
  const age = (byMs) =>
    wallet.vault.database.write((sql) =>
      sql.run("UPDATE directory_copy SET fetched_at = fetched_at - ?1, failed_at = failed_at - ?1", byMs)
    );
  return Object.assign(wallet, { service: directory, age, source: `${wallet.node.url}/projections/addresses` });
}

Deno.test("public names are fetched only by reads, shared between servers, and never paid by", async () => {
  await using wallet = await startLive();
  const { source, service } = wallet;
  const agent = await wallet.agent();
  const named = await agent.ok("labels_set", { address: FRIEND, label: "Friend" });
  assert.deepEqual(named.globalDirectory, { source, network: "LIVE", available: false, stale: true });
  for (const tool of ["wallet_status", "labels_list", "journal_list", "limits_get", "pool_get"]) await agent.ok(tool);
  assert.deepEqual(service.asked, []);

  const { addressLabels, globalDirectory } = await agent.ok("balances_get", { addresses: [SHOP, VOTER, PAYOUT] });
  assert.deepEqual(service.asked, [source]);
  const { fetchedAt } = globalDirectory;
  assert.deepEqual(globalDirectory, { source, network: "LIVE", available: true, stale: false, fetchedAt });
  const origin = { source, stale: false };
  assert.deepEqual(addressLabels, {
    [SHOP]: { global: [{ ...LISTED, kind: "address", entityInfo: ENTITY, ...origin }], payoutFor: [] },
    [VOTER]: { global: [{ ...DIRECTORY.voters[0], kind: "voter", entityInfo: ENTITY, ...origin }], payoutFor: [] },
    [PAYOUT]: { global: [], payoutFor: [{ voterAddress: VOTER, label: "Node one", entity: "acme", ...origin }] },
  });

  const other = await wallet.agent({ era: "2026-07-28" });
  const listed = async (input) => (await other.ok("labels_list", input)).items.map(({ address }) => address);
  assert.deepEqual([await listed(), await listed({ all: true })], [[FRIEND], [FRIEND, SHOP, VOTER]]);
  assert.deepEqual(await listed({ all: true, search: "HOLDINGS" }), [SHOP, VOTER]);
  assert.deepEqual(await listed({ all: true, search: "node o" }), [VOTER]);
  await other.fails("LABEL_NOT_FOUND", "send", { destinationLabel: "Hot wallet", amount: "1", requestId: "a" });
  assert.equal(service.asked.length, 1);

  const hash = "0".repeat(64);
  const fetchers = {
    account_get: {},
    balances_get: {},
    transaction_get: { hash },
    entry_get: { hash },
    representative_weight: { address: VOTER },
    history_list: {},
    receivables_list: { timeoutMs: 100 },
    address_list: {},
    labels_get: { index: 0 },
    labels_list: { all: true },
  };
  for (const [tool, input] of Object.entries(fetchers)) {
    await wallet.age(HOUR_MS);
    service.asked.length = 0;
    await agent.ok(tool, input);
    assert.deepEqual(service.asked, [source], tool);
  }
});

Deno.test("a copy lasts an hour, outlives every fault, and is not asked for again within five minutes of one", async () => {
  await using wallet = await startLive();
  const { service } = wallet;
  const agent = await wallet.agent();
  const look = async (input) => {
    service.asked.length = 0;
    const { addressLabels, globalDirectory } = await agent.ok("labels_get", { address: SHOP, ...input });
    return { ...globalDirectory, fetches: service.asked.length, listing: addressLabels[SHOP].global[0] };
  };
  const serve = (directory) => service.reply = () => Response.json(directory);
  service.reply = () => new Response(null, { status: 503 });
  const none = await look({ refresh: true });
  assert.deepEqual([none.available, none.stale, none.lastError, none.fetches], [
    false,
    true,
    "DIRECTORY_UNAVAILABLE",
    1,
  ]);
  serve(DIRECTORY);
  await wallet.age(4 * MINUTE_MS);
  assert.equal((await look()).fetches, 0);
  await wallet.age(MINUTE_MS);
  const fresh = await look();
  assert.deepEqual([fresh.fetches, fresh.stale, fresh.lastError, fresh.retryAt], [1, false, undefined, undefined]);
  await wallet.age(59 * MINUTE_MS);
  assert.equal((await look()).fetches, 0);
  await wallet.age(MINUTE_MS);

  const renamed = { ...DIRECTORY, addresses: [{ ...LISTED, label: "Renamed" }] };
  const faults = [
    () => new Response(JSON.stringify(renamed), { headers: { "content-type": "text/html" } }),
    () => new Response("{", { headers: { "content-type": "application/json" } }),
    () => Response.redirect(`${wallet.source}?again`, 302),
    () => Response.json({ ...renamed, padding: "x".repeat(2 * 1024 * 1024) }),
    () => Response.json({ ...renamed, entities: [] }),
    () => Response.json({ ...renamed, entities: [ENTITY, ENTITY] }),
    () => Response.json({ ...renamed, entities: [{ ...ENTITY, label: "x".repeat(4097) }] }),
    () => Response.json({ ...renamed, voters: [{ ...DIRECTORY.voters[0], address: VOTER.slice(7) }] }),
    (request) => new Promise((resolve) => request.signal.onabort = () => resolve(Response.json(renamed))),
  ];
  for (const fault of faults) {
    service.reply = fault;
    const { fetches, available, stale, lastError, retryAt, listing } = await look({ refresh: true });
    assert.deepEqual(
      [fetches, available, stale, lastError, listing.label, listing.stale],
      [1, true, true, "DIRECTORY_UNAVAILABLE", "Hot wallet", true],
    );
    assert.ok(Date.parse(retryAt) > Date.now() + 4 * MINUTE_MS);
  }
  assert.equal((await agent.ok("balances_get")).balances[0].address, addressAt(0));
  serve(renamed);
  assert.equal((await look()).fetches, 0);
  for (const _ of ["stale", "fresh"]) {
    const { fetches, listing } = await look({ refresh: true });
    assert.deepEqual([fetches, listing.label], [1, "Renamed"]);
  }
});
