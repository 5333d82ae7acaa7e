// @ts-nocheck: tests carry no annotations, and typed scripts import this.
// Chains too long to sign in a test. Entries carry no signature, so a node can simply make them up.

import { parseAddress } from "../../lib/protocol/address.ts";
import { stringifyExactJson } from "../../lib/protocol/exact_json.ts";

export const START_MS = Date.UTC(2026, 0, 1);
export const PAYER = "AB".repeat(32);
const LINES_PER_CHUNK = 200;

export const pathOf = (request) => new URL(request.url).pathname;

/** A stream of these items, which then stays open unless `close` is set. */
export function ndjson(items, { close = false, onEnd = () => {} } = {}) {
  const lines = Iterator.from(items).map((item) => `${stringifyExactJson(item)}\n`);
  let isSent = false;
  const pull = (controller) => {
    if (isSent) return;
    const chunk = Array.from({ length: LINES_PER_CHUNK }, () => lines.next().value ?? "").join("");
    if (chunk) return controller.enqueue(new TextEncoder().encode(chunk));
    isSent = true;
    onEnd();
    if (close) controller.close();
  };
  return new Response(new ReadableStream({ pull }), { headers: { "content-type": "application/x-ndjson" } });
}

/** The entry at a height of a chain that receives 1 RAW in each block. */
export function madeUpEntry(publicKey, height, timestamp = START_MS + height * 1000) {
  return {
    hash: publicKey.slice(0, 48) + height.toString(16).toUpperCase().padStart(16, "0"),
    algorithm: "V1",
    publicKey,
    height,
    blockType: height === 1 ? "OPEN" : "RECEIVE",
    subjectAlgorithm: "V1",
    subjectPublicKey: PAYER,
    previousBalance: height - 1,
    balance: height,
    timestamp,
  };
}

/**
 * An intercept that serves `chains`, a map from public keys to `{height, timeOf?}`. `alter` may change or drop (with
 * `[]`) each entry. `seen` counts the entries sent and the most requests that were open at once.
 */
export function serveChains(chains, { alter = (entry) => [entry], network = "LOCAL" } = {}) {
  const seen = { entries: 0, mostAtOnce: 0 };
  let open = 0;
  const entryAt = (key, height) => madeUpEntry(key, height, chains.get(key).timeOf?.(height));
  const accountOf = (publicKey) => {
    const { hash, height, balance, timestamp } = entryAt(publicKey, chains.get(publicKey).height);
    const newest = { height, balance, lastTransactionHash: hash, lastTransactionTimestamp: timestamp };
    const representative = { representativeAlgorithm: "V1", representativePublicKey: PAYER };
    return { publicKey, network, version: 0, algorithm: "V1", ...newest, ...representative };
  };
  function* entriesOf(search) {
    for (const { address, fromHeight, toHeight = Infinity } of search) {
      const key = parseAddress(address);
      for (let height = fromHeight; height <= Math.min(toHeight, chains.get(key).height); height++) {
        seen.entries++;
        yield* alter(entryAt(key, height));
      }
    }
  }
  const intercept = async (request, pass) => {
    if (!["/accounts", "/accounts/entries/stream"].includes(pathOf(request))) return await pass();
    const { addresses, search } = await request.json();
    seen.mostAtOnce = Math.max(seen.mostAtOnce, ++open);
    // Long enough for requests made together to overlap.
    await new Promise((resolve) => setTimeout(resolve, 2));
    open--;
    if (search) return ndjson(entriesOf(search), { close: search.every(({ toHeight }) => toHeight) });
    return Response.json(addresses.map(parseAddress).filter((key) => chains.has(key)).map(accountOf));
  };
  return Object.assign(intercept, { seen });
}
