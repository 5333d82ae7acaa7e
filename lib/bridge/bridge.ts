// Passes MCP messages between a client on stdio and the service. It holds no key and opens no profile.

import { SdkHttpError, type StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  INTERNAL_ERROR,
  type JSONRPCMessage,
  type JSONRPCRequest,
  PROTOCOL_VERSION_META_KEY,
  type Transport,
} from "@modelcontextprotocol/server";
import { AttoError, type Failure, toFailure } from "../core/errors.ts";
import { toToolResult } from "../mcp/call.ts";
import { diagnoseConnection } from "../network/http_faults.ts";
import { serviceFailure } from "../network/service_client.ts";

type Pending = { request: JSONRPCRequest; hangUp: AbortController };

/**
 * Every request gets one reply. One whose answer was lost gets an error, and is never sent again: only its caller may
 * decide to repeat it.
 */
export class Bridge {
  readonly #pending = new Map<unknown, Pending>();
  /** Resolves when the service has a 2025 client's opening messages, which it must get before any other. */
  #opened: Promise<unknown> = Promise.resolve();
  #logged?: string;

  constructor(
    private readonly client: Transport,
    private readonly service: StreamableHTTPClientTransport,
    private readonly log: (line: string) => void,
  ) {
    client.onmessage = (message) => this.#fromClient(message);
    service.onmessage = (message) => this.#fromService(message);
  }

  #fromClient(message: JSONRPCMessage): void {
    const method = "method" in message ? message.method : undefined;
    let pending: Pending | undefined;
    if ("method" in message && "id" in message) {
      this.#pending.set(message.id, pending = { request: message, hangUp: new AbortController() });
    } else if ("method" in message && method === "notifications/cancelled") {
      const cancelled = this.#pending.get(message.params?.requestId);
      this.#pending.delete(message.params?.requestId);
      // In the 2026 revision, hanging up is the only way to cancel over HTTP.
      cancelled?.hangUp.abort();
      if (!cancelled || cancelled.request.params?._meta?.[PROTOCOL_VERSION_META_KEY]) return;
    }
    const options = { requestSignal: pending?.hangUp.signal, onRequestStreamEnd: () => this.#fail(pending) };
    const sent = this.#opened.then(() => this.service.send(message, options)).catch((error) =>
      this.#fail(pending, error)
    );
    if (method === "initialize" || method === "notifications/initialized") this.#opened = sent;
  }

  #fromService(message: JSONRPCMessage): void {
    this.#logged = undefined;
    if (!("method" in message)) {
      const pending = this.#pending.get(message.id);
      if (!pending) return;
      this.#pending.delete(message.id);
      if (pending.request.method === "initialize" && "result" in message) {
        this.service.setProtocolVersion(`${message.result.protocolVersion}`);
      }
    }
    void this.client.send(message);
  }

  #fail(pending?: Pending, error?: unknown): void {
    if (!pending || this.#pending.get(pending.request.id) !== pending) return;
    const { id, method } = pending.request;
    this.#pending.delete(id);
    const refusal = protocolErrorIn(error);
    if (refusal?.id === id) {
      return void this.client.send({ jsonrpc: "2.0", id, error: refusal.error });
    }
    const failure = explain(error);
    if (this.#logged !== failure.message) this.log(this.#logged = failure.message);
    // A model sees a tool's failure, whereas many clients hide a protocol error.
    const result = { ...toToolResult({ outcome: { error: failure }, images: [] }), resultType: "complete" };
    const reply = method === "tools/call" ? { result } : { error: { code: INTERNAL_ERROR, message: failure.message } };
    void this.client.send({ jsonrpc: "2.0", id, ...reply });
  }
}

/** The 2026 revision sends some JSON-RPC errors, such as an unknown method's, under an HTTP error status. */
function protocolErrorIn(error: unknown): { id: unknown; error: { code: number; message: string } } | undefined {
  if (!(error instanceof SdkHttpError) || ![400, 404].includes(error.status)) return undefined;
  try {
    const reply = JSON.parse(`${error.data.text}`);
    return Number.isInteger(reply.error.code) && typeof reply.error.message === "string" ? reply : undefined;
  } catch {
    return undefined;
  }
}

function explain(error: unknown): Failure {
  if (error instanceof AttoError) return toFailure(error);
  const { cause, advice, problem } = diagnoseConnection("wallet's service", error);
  const isOfConnection = problem && !(error instanceof SdkHttpError);
  return isOfConnection
    ? { code: "SERVER_UNAVAILABLE", message: `${cause} ${advice}`, details: { problem } }
    : serviceFailure(error);
}
