import type { Fetch } from "../../lib/network/http.ts";
import { hashBlock } from "../../lib/protocol/block.ts";
import { parseExactJson } from "../../lib/protocol/exact_json.ts";
import { MAX_FUTURE_MS } from "../../lib/protocol/network.ts";
import { readTransaction } from "../../lib/protocol/transaction.ts";
import { workFor } from "./cast.ts";
import { ACCIDENTS, type Exchange, type Fault, type Kind } from "./faults.ts";
import { LIES, PERJURIES, Stories } from "./lies.ts";
import type { World } from "./world.ts";

const KINDS: [RegExp, Kind][] = [
  [/^\/transactions$/, "publish"],
  [/^\/accounts$/, "accounts"],
  [/^\/transactions\/\w+$/, "block"],
  [/transactions\/stream$/, "range"],
  [/receivables\/stream$/, "receivables"],
  [/^\/instants\//, "time"],
  [/^\/works$/, "work"],
];

/** The `fetch` that a run's processes share: the ledger and a work server, behind this run's choice of faults. */
export function createNetwork(world: World): Fetch {
  const { random, setting, time } = world;
  const stories = new Stories(world);
  const faults = [
    ...random.some(Object.entries(ACCIDENTS), 0.3),
    ...random.some(Object.entries(LIES), random.pick([0, 0.5])),
  ];
  const perjuries = setting.perjury ? random.some(Object.entries(PERJURIES), 0.6) : [];
  // The time is asked too seldom for the usual odds.
  const liesAboutTime = random.chance(0.1);

  const chooseFault = ({ kind }: Exchange): [string, Fault] | undefined => {
    if (kind === "time" && liesAboutTime && world.strikes(0.7)) return ["false time", LIES["false time"]!];
    // A publish is where a fault matters most.
    const weight = kind === "publish" ? 2 : 1;
    const choice = world.strikes(setting.networkFaultRate * weight)
      ? faults
      : world.strikes(0.25 * weight)
      ? perjuries
      : [];
    const possible = choice.filter(([, { on }]) => on?.includes(kind) ?? true);
    return possible.length > 0 ? random.pick(possible) : undefined;
  };
  const travel = async (request: Request) => {
    const exchange = await toExchange(world, stories, request);
    await time.sleep(random.between(1, 40));
    if (exchange.kind === "publish") seeOffer(exchange);
    const [name, fault] = chooseFault(exchange) ?? [];
    if (name) world.note(`fault: ${name}`, exchange.kind);
    const response = await (fault ? fault.strike(exchange) : stories.answer(exchange));
    world.trace(`  ${exchange.kind} ${response.status}`);
    await time.sleep(random.between(1, 40));
    if (exchange.kind === "time" && !fault) world.model.grant.noteClockReading();
    return response;
  };
  return (request) =>
    new Promise((resolve, reject) => {
      request.signal.addEventListener("abort", () => reject(request.signal.reason));
      travel(request).then(resolve, reject);
    });
}

async function toExchange(world: World, stories: Stories, request: Request): Promise<Exchange> {
  const { url, method, headers } = request;
  const path = new URL(url).pathname;
  const kind = KINDS.find(([pattern]) => pattern.test(path))?.[1] ?? "other";
  const body = method === "POST" ? await request.text() : undefined;
  // Hanging up ends a stream, but withdraws no block.
  const signal = path.endsWith("/stream") ? request.signal : null;
  const deliver = async () => {
    if (kind === "work") return Response.json({ work: workFor(JSON.parse(body!)) });
    // The ledger keeps the true time, so what the node's own clock decides is played here.
    const isEarly = kind === "publish" && offerIn(body!).block.timestamp > world.clocks.node() + MAX_FUTURE_MS;
    if (isEarly) return new Response(null, { status: 400 });
    const response = await world.chain.handle(new Request(url, { method, headers, body, signal }));
    if (kind !== "time") return response;
    const reply = await response.json();
    return Response.json({ ...reply, differenceMillis: reply.differenceMillis + world.clocks.errorMs.node });
  };
  return { world, stories, kind, path, body, deliver };
}

const offerIn = (body: string) => readTransaction(parseExactJson(body));

function seeOffer({ world, stories, body }: Exchange): void {
  const transaction = offerIn(body!);
  const hash = hashBlock(transaction.block);
  world.trace(`  offer ${hash.slice(0, 8)}`);
  // A node that has fallen behind is also reminded of confirmed blocks that were made elsewhere.
  world.demand(
    world.model.signed.has(hash) || world.chain.confirmed.has(hash),
    "once",
    "A block left the wallet before it was on disk",
  );
  const order = world.model.orders.get(world.everSigned.get(hash)?.requestId ?? "");
  const isSellers = order?.purchase && order.blocks.some((own) => own.hash === hash);
  world.demand(
    !isSellers || world.chain.confirmed.has(hash),
    "buys",
    `The wallet published ${order?.requestId} itself`,
  );
  stories.offered.push(transaction);
}
