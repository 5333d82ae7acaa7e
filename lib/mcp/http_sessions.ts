// The sessions of the 2025 revisions over HTTP. They are what carries a client's name, its answers to questions, and
// its cancellations from one request to the next.
//
// Many clients never recover from being told that their session is gone. So a session's ID spells out what the client
// said about itself at `initialize`, and a session that was lost with a sandbox, with the service or to make room is
// opened again from its ID. The ID grants nothing: it is only ever looked up among the sessions of the token's agent.

import {
  type InitializeRequest,
  isInitializeRequest,
  type JSONRPCMessage,
  type RequestId,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { base64urlnopad, utf8 } from "@scure/base";
import { renumbered } from "./restart.ts";
import { type ServerFactory, toPeer } from "./server.ts";

export const MAX_SESSIONS = 64;
const MAX_ENDED_SESSIONS = 1024;
const SESSION_NOT_FOUND = -32001;

/** Numbers its own requests from a random start, so that a late answer is never taken for a newer question's. */
class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  readonly #firstId = crypto.getRandomValues(new Uint32Array(1))[0]! >>> 2;

  override start(): Promise<void> {
    const deliver = this.onmessage!;
    this.onmessage = (message, extra) => {
      deliver("method" in message ? message : renumbered(message, -this.#firstId), extra);
      // A cancelled request gets no reply, so nothing else would end its stream.
      if ("method" in message && message.method === "notifications/cancelled") {
        this.closeSSEStream(message.params?.requestId as RequestId);
      }
    };
    return super.start();
  }

  override send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    return super.send("method" in message ? renumbered(message, this.#firstId) : message, options);
  }
}

export class HttpSessions {
  /** The least recently used comes first. */
  readonly #open = new Map<string, Promise<SessionTransport>>();
  readonly #ended = new Set<string>();

  /** A session that `isBusy`, with a request or stream open, is never dropped to make room. */
  constructor(private readonly factory: ServerFactory, private readonly isBusy: (id: string) => boolean) {}

  async handle(request: Request, parsedBody: unknown): Promise<Response> {
    const given = request.headers.get("mcp-session-id");
    if (isInitializeRequest(parsedBody)) {
      const id = sessionIdFor(parsedBody);
      return await (await this.#use(id, this.#connect(id))).handleRequest(request, { parsedBody });
    }
    // The SDK says what is wrong with a request that belongs to no session.
    if (given === null) return await (await this.#connect("")).handleRequest(request, { parsedBody });

    const session = this.#open.get(given) ?? this.#reopen(given);
    if (session) return await (await this.#use(given, session)).handleRequest(request, { parsedBody });
    const error = { code: SESSION_NOT_FOUND, message: "Session not found. Start another with initialize." };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 404 });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((id) => this.#drop(id)));
  }

  #use(id: string, session: Promise<SessionTransport>): Promise<SessionTransport> {
    this.#open.delete(id);
    const unused = this.#open.size >= MAX_SESSIONS && this.#open.keys().find((other) => !this.isBusy(other));
    if (unused) void this.#drop(unused);
    this.#open.set(id, session);
    return session;
  }

  async #drop(id: string): Promise<void> {
    const session = this.#open.get(id);
    this.#open.delete(id);
    await (await session)?.close();
  }

  async #connect(id: string): Promise<SessionTransport> {
    const transport = new SessionTransport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => {
        this.#open.delete(id);
        if (this.#ended.add(id).size > MAX_ENDED_SESSIONS) this.#ended.delete(this.#ended.values().next().value!);
      },
    });
    await this.factory({ era: "legacy" }).connect(transport);
    return transport;
  }

  #reopen(id: string): Promise<SessionTransport> | undefined {
    const initialize = this.#ended.has(id) ? undefined : initializeIn(id);
    return initialize && this.#connect(id).then(async (transport) => {
      const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
      const request = new Request("http://localhost/mcp", { method: "POST", headers });
      await (await transport.handleRequest(request, { parsedBody: initialize })).text();
      return transport;
    });
  }
}

function sessionIdFor({ params: { protocolVersion, clientInfo, capabilities } }: InitializeRequest): string {
  const { client, showsForms } = toPeer(clientInfo, capabilities);
  const claims = JSON.stringify([protocolVersion.slice(0, 20), client, showsForms]);
  return `${crypto.randomUUID()}.${base64urlnopad.encode(utf8.decode(claims))}`;
}

/** Undefined for an ID that `sessionIdFor` did not make. */
function initializeIn(id: string): object | undefined {
  try {
    const [protocolVersion, name, showsForms] = JSON.parse(utf8.encode(base64urlnopad.decode(id.split(".")[1]!)));
    const capabilities = showsForms ? { elicitation: {} } : {};
    const params = { protocolVersion, clientInfo: { name, version: "" }, capabilities };
    const request = { jsonrpc: "2.0", id: "reopened", method: "initialize", params };
    return isInitializeRequest(request) ? request : undefined;
  } catch {
    return undefined;
  }
}
