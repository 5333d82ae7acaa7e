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

function reply(text: string | undefined, type = JSON_TYPE): Response {
  if (text === undefined) return new Response(null, { status: 404 });
  return text ? new Response(text, { headers: { "content-type": type } }) : new Response(null);
}

const oneRange = (column: Column): Route => (ledger, { parameter, query }) => {
  const range = input.readRange(input.readKey(parameter), query.get("fromHeight") ?? 1, query.get("toHeight"));
  return rangesFeed(ledger, column, [range]);
};
const manyRanges = (column: Column): Route => async (ledger, { request }) =>
  rangesFeed(ledger, column, await input.readRanges(request));
const byHash = (column: Column): Route => (ledger, { parameter }) => hashFeed(ledger, column, input.readKey(parameter));

/** The first match wins, so fixed paths come before those with a `*`. */
export const ROUTES: Record<string, Route> = {
  "POST /transactions": async (ledger, call) => reply(await submit(ledger, call, !ledger.behaviour.oldNode)),
  "POST /transactions/stream": async (ledger, call) => reply(`${await submit(ledger, call, true)}\n`, NDJSON_TYPE),
  "POST /accounts": async (ledger, { request }) =>
    reply(`[${await accountTexts(ledger, await input.readAddresses(request))}]`),
  "POST /accounts/stream": async (ledger, { request }) => accountsFeed(ledger, await input.readAddresses(request)),
  "POST /accounts/receivables/stream": async (ledger, { request, query }) =>
    receivablesFeed(ledger, await input.readAddresses(request), input.readMinAmount(query)),
  "POST /accounts/entries/stream": manyRanges("entry_json"),
  "POST /accounts/transactions/stream": manyRanges("transaction_json"),
  "POST /works": serveWork,
  "POST /faucet": serveFaucet,
  "GET /accounts/stream": (ledger) => networkFeed(ledger, "account_json"),
  "GET /accounts/entries/stream": (ledger) => networkFeed(ledger, "entry_json"),
  "GET /transactions/stream": (ledger) => networkFeed(ledger, "transaction_json"),
  "GET /accounts/*": async (ledger, { parameter }) => reply(await accountText(ledger, input.readKey(parameter))),
  "GET /transactions/*": async (ledger, { parameter }) =>
    reply(await textByHash(ledger, "transaction_json", input.readKey(parameter))),
  "GET /instants/*": serveInstant,
  "GET /vote-weights/*": serveVoteWeight,
  "GET /accounts/*/stream": (ledger, { parameter }) => accountsFeed(ledger, [input.readKey(parameter)]),
  "GET /accounts/*/receivables/stream": (ledger, { parameter, query }) =>
    receivablesFeed(ledger, [input.readKey(parameter)], input.readMinAmount(query)),
  "GET /accounts/*/entries/stream": oneRange("entry_json"),
  "GET /accounts/*/transactions/stream": oneRange("transaction_json"),
  "GET /accounts/entries/*/stream": byHash("entry_json"),
  "GET /transactions/*/stream": byHash("transaction_json"),
};

function submit(ledger: Services, { request, query }: Call, wait: boolean): Promise<string> {
  const deduplicate = query.get("deduplicate") === "true" && !ledger.behaviour.oldNode;
  return publish(ledger, ledger.elections, { request, deduplicate, wait });
}

function serveInstant({ clock }: Services, { parameter }: Call): Response {
  const clientAt = input.decode("instant", () => {
    const text = decodeURIComponent(parameter);
    return /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(text) ? field.timestamp.read(Date.parse(text)) : undefined;
  });
  const now = clock.now();
  const [clientInstant, serverInstant] = [clientAt, now].map((at) => new Date(at).toISOString().replace(".000Z", "Z"));
  return reply(JSON.stringify({ clientInstant, serverInstant, differenceMillis: now - clientAt }));
}

async function serveVoteWeight(ledger: Services, { parameter }: Call): Promise<Response> {
  const publicKey = input.readAddress(parameter);
  // The faucet's key stands for this ledger's one voter.
  const lastVotedAt = publicKey === FAUCET_PUBLIC_KEY ? ledger.clock.now() : 0;
  const weight = await voteWeight(ledger, publicKey);
  return reply(stringifyExactJson({ address: toAddress(publicKey), weight, lastVotedAt }));
}

const WORK_ORDER = { network: field.network, timestamp: field.timestamp, target: field.key };

async function serveWork({ clock }: Services, { request }: Call): Promise<Response> {
  const order = await input.readJsonBody(request, (body) => field.readFields(WORK_ORDER, body));
  if (order.timestamp > clock.now() + MAX_FUTURE_MS) return new Response(null, { status: 400 });
  if (workThreshold(order.network, order.timestamp) < 0n) throw new input.Refusal(500, "No work is valid at that date");
  // Any other network's would stop the ledger for seconds or minutes.
  if (order.network !== "LOCAL") throw new input.Refusal(400, "Only LOCAL work is served");
  return reply(JSON.stringify({ work: findWork(order) }));
}

/** No node has this, so it is lenient, and always says what is wrong. */
async function serveFaucet({ faucet }: Services, { request }: Call): Promise<Response> {
  try {
    const { address, amountRaw } = await input.readBody(request, (body) => ({ ...body }));
    const amount = input.decode("amountRaw", () => field.amount.read(amountRaw));
    return reply(JSON.stringify({ hash: await faucet(parseAddress(`${address}`), amount) }));
  } catch (error) {
    if (!(error instanceof AttoError || error instanceof input.Refusal)) throw error;
    const usage = '{"address": "atto://…", "amountRaw": "1000000000"}';
    return Response.json({ message: error.message, usage }, { status: 400 });
  }
}
