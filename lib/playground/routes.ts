import { JSON_TYPE, NDJSON_TYPE } from "../network/http.ts";
import { parseAddress, toAddress } from "../protocol/address.ts";
import { AttoError } from "../core/errors.ts";
import { stringifyExactJson } from "../protocol/exact_json.ts";
import * as field from "../protocol/fields.ts";
import type { Hex } from "../protocol/hex.ts";
import { MAX_FUTURE_MS } from "../protocol/network.ts";
import { workThreshold } from "../protocol/work.ts";
import { findWork } from "../work/kernel.ts";
import type { Context } from "./context.ts";
import type { Elections } from "./elections.ts";
import { accountsFeed, type Feed, hashFeed, networkFeed, rangesFeed, receivablesFeed } from "./feeds.ts";
import { publish } from "./publishing.ts";
import { accountText, accountTexts, textByHash, voteWeight } from "./queries.ts";
import * as input from "./requests.ts";
import { FAUCET_PUBLIC_KEY } from "./faucet_key.ts";
import type { Column } from "./store.ts";

export type Services = Context & { elections: Elections; faucet(publicKey: Hex, amountRaw: bigint): Promise<Hex> };
/** `parameter` is what the path has in place of the route's `*`. */
export type Call = { request: Request; query: URLSearchParams; parameter: string };
type Route = (ledger: Services, call: Call) => Response | Feed | Promise<Response | Feed>;

/** What a lookup found, as JSON or, if the client asks for that, as lines. Only a list ends in a newline. */
function reply({ request }: Call, found: string | string[] | undefined): Response {
  if (found === undefined) return new Response(null, { status: 404 });
  if (found === "") return new Response(null);
  const asLines = request.url.includes("/stream") || request.headers.get("accept")?.startsWith(NDJSON_TYPE);
  const text = !Array.isArray(found) ? found : asLines ? found.map((item) => `${item}\n`).join("") : `[${found}]`;
  return new Response(text, { headers: { "content-type": asLines ? NDJSON_TYPE : JSON_TYPE } });
}

const oneRange = (column: Column): Route => (ledger, { parameter, query }) => {
  const [from, to] = [query.get("fromHeight") ?? 1, query.get("toHeight") ?? undefined];
  return rangesFeed(ledger, column, [input.readRange(input.readKey(parameter), from, to)]);
};
const manyRanges = (column: Column): Route => async (ledger, { request }) =>
  rangesFeed(ledger, column, await input.readRanges(request));
const byHash = (column: Column): Route => (ledger, { parameter }) => hashFeed(ledger, column, input.readKey(parameter));
const wholeNetwork = (column: Column): Route => (ledger) => networkFeed(ledger, column);

/** A voting-only node reads the request as usual, and then has no entry to send. */
const ofEntries = (routeFor: (column: Column) => Route): Route => async (ledger, call) => {
  const feed = await routeFor("entry_json")(ledger, call);
  return ledger.behaviour.votingOnly ? () => Promise.resolve({ lines: [] }) : feed;
};

/** The first match wins, so fixed paths come before those with a `*`. */
export const ROUTES: Record<string, Route> = {
  "POST /transactions": async (ledger, call) => reply(call, await submit(ledger, call, !ledger.behaviour.oldNode)),
  "POST /transactions/stream": async (ledger, call) => reply(call, [await submit(ledger, call, true)]),
  "POST /accounts": async (ledger, call) =>
    reply(call, await accountTexts(ledger, await input.readAddresses(call.request))),
  "POST /accounts/stream": async (ledger, { request }) => accountsFeed(ledger, await input.readAddresses(request)),
  "POST /accounts/receivables/stream": async (ledger, { request, query }) =>
    receivablesFeed(ledger, await input.readAddresses(request), input.readMinAmount(query)),
  "POST /accounts/entries/stream": ofEntries(manyRanges),
  "POST /accounts/transactions/stream": manyRanges("transaction_json"),
  "POST /works": serveWork,
  "POST /faucet": serveFaucet,
  "GET /accounts/stream": wholeNetwork("account_json"),
  "GET /accounts/entries/stream": ofEntries(wholeNetwork),
  "GET /transactions/stream": wholeNetwork("transaction_json"),
  "GET /accounts/*": async (ledger, call) => reply(call, await accountText(ledger, input.readKey(call.parameter))),
  "GET /transactions/*": async (ledger, call) =>
    reply(call, await textByHash(ledger, "transaction_json", input.readKey(call.parameter))),
  "GET /instants/*": serveInstant,
  "GET /vote-weights/*": serveVoteWeight,
  "GET /accounts/*/stream": (ledger, { parameter }) => accountsFeed(ledger, [input.readKey(parameter)]),
  "GET /accounts/*/receivables/stream": (ledger, { parameter, query }) =>
    receivablesFeed(ledger, [input.readKey(parameter)], input.readMinAmount(query)),
  "GET /accounts/*/entries/stream": ofEntries(oneRange),
  "GET /accounts/*/transactions/stream": oneRange("transaction_json"),
  "GET /accounts/entries/*/stream": ofEntries(byHash),
  "GET /transactions/*/stream": byHash("transaction_json"),
};

function submit(ledger: Services, { request, query }: Call, wait: boolean): Promise<string> {
  const deduplicate = query.get("deduplicate") === "true" && !ledger.behaviour.oldNode;
  return publish(ledger, ledger.elections, { request, deduplicate, wait });
}

function serveInstant({ clock }: Services, call: Call): Response {
  const clientAt = input.decode("instant", () => {
    const text = decodeURIComponent(call.parameter);
    return /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(text) ? field.timestamp.read(Date.parse(text)) : undefined;
  });
  const now = clock.now();
  const [clientInstant, serverInstant] = [clientAt, now].map((at) => new Date(at).toISOString().replace(".000Z", "Z"));
  return reply(call, JSON.stringify({ clientInstant, serverInstant, differenceMillis: now - clientAt }));
}

async function serveVoteWeight(ledger: Services, call: Call): Promise<Response> {
  const publicKey = input.readAddress(call.parameter);
  // The faucet's key stands for this ledger's one voter.
  const lastVotedAt = publicKey === FAUCET_PUBLIC_KEY ? ledger.clock.now() : 0;
  const weight = await voteWeight(ledger, publicKey);
  return reply(call, stringifyExactJson({ address: toAddress(publicKey), weight, lastVotedAt }));
}

const WORK_ORDER = { network: field.network, timestamp: field.timestamp, target: field.key };

async function serveWork({ clock }: Services, { request }: Call): Promise<Response> {
  const order = await input.readJsonBody(request, (body) => field.readFields(WORK_ORDER, body));
  if (order.timestamp > clock.now() + MAX_FUTURE_MS) return new Response(null, { status: 400 });
  if (workThreshold(order.network, order.timestamp) < 0n) throw new input.Refusal(500, "No work is valid at that date");
  // Any other network's would stop the ledger for seconds or minutes.
  if (order.network !== "LOCAL") throw new input.Refusal(400, "Only LOCAL work is served");
  return Response.json({ work: findWork(order) });
}

/** No node has this, so it is lenient, and always says what is wrong. */
async function serveFaucet({ faucet }: Services, { request }: Call): Promise<Response> {
  try {
    const { address, amountRaw } = await input.readBody(request, (body) => ({ ...body }));
    const amount = input.decode("amountRaw", () => field.amount.read(amountRaw));
    return Response.json({ hash: await faucet(parseAddress(`${address}`), amount) });
  } catch (error) {
    if (!(error instanceof AttoError || error instanceof input.Refusal)) throw error;
    const usage = '{"address": "atto://…", "amountRaw": "1000000000"}';
    return Response.json({ message: error.message, usage }, { status: 400 });
  }
}
