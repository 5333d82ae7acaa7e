import { IN_MEMORY, type Ledger, type LedgerOptions, openLedger, serveLedger } from "../../lib/playground/ledger.ts";

/** `pass()` hands the request, or another, to the ledger. Throwing drops the connection. */
export type Intercept = (
  request: Request,
  pass: (request?: Request) => Promise<Response>,
) => Response | Promise<Response>;

export type TestNode = AsyncDisposable & {
  /** Of the node and of the work server. */
  url: string;
  ledger: Ledger;
  /** Such as "POST /transactions": the method and the path, without the query. */
  requests: string[];
  /** Set it to inject faults or delays, or to serve `/projections/…`. */
  intercept?: Intercept | null;
  close(): Promise<void>;
};

export const isPublish = (request: Request) =>
  request.method === "POST" && new URL(request.url).pathname === "/transactions";

/** `closesEarly` is for a test that goes on after closing its node, whose port no other node may then be given. */
type Place = { port?: number; closesEarly?: boolean };

/**
 * A ledger on a free loopback port, in memory unless given a path.
 *
 * @example
 * await using node = await startTestNode();
 * node.intercept = (request, pass) => request.method === "POST" ? new Response(null, { status: 503 }) : pass();
 */
export async function startTestNode(options: Partial<LedgerOptions> & Place = {}): Promise<TestNode> {
  const ledger = await openLedger({ path: IN_MEMORY, ...options });
  const handle = async (request: Request) => {
    node.requests.push(`${request.method} ${new URL(request.url).pathname}`);
    const pass = (passed = request) => ledger.handle(passed);
    return await (node.intercept ? node.intercept(request, pass) : pass());
  };
  const server = options.closesEarly ? serveAside(handle) : serveLedger({ handle }, options.port);
  const close = async () => {
    await server.close();
    await ledger.close();
  };
  const node: TestNode = { url: server.url, ledger, requests: [], close, [Symbol.asyncDispose]: close };
  return node;
}

/** On a port below those that systems hand out by themselves. */
function serveAside(handle: (request: Request) => Promise<Response>) {
  for (;;) {
    try {
      return serveLedger({ handle }, 20_000 + Math.floor(Math.random() * 10_000));
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}
