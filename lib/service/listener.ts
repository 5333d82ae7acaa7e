// The service's socket. It is node:http and not Deno.serve, which has no way to count or time out connections.

import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { AttoError } from "../core/errors.ts";
import { type Address, withoutBrackets } from "./address.ts";

/** Connections that carry no admitted request. Those that do are limited for each agent. */
export const MAX_IDLE_CONNECTIONS = 512;

export const LIMITS = {
  maxHeaderSize: 16 * 1024,
  headersTimeout: 10_000,
  /** For receiving a request. A response may stream for as long as it likes. */
  requestTimeout: 30_000,
  /** Longer than the minute for which proxies commonly reuse a connection. */
  keepAliveTimeout: 75_000,
  connectionsCheckingInterval: 1000,
  noDelay: true,
};

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: "Another program is using that port",
  EACCES: "This user may not use that port",
  EADDRNOTAVAIL: "That is not an address of this machine",
};

/** `admit` keeps the connection from being closed to make room, until the response has ended. */
export type Handler = (request: IncomingMessage, response: ServerResponse, admit: () => void) => void;

export type Listener = { url: string; stopAccepting(): void; close(): void };

export async function listen({ hostname, port, tls }: Address, handle: Handler): Promise<Listener> {
  const server = tls
    ? (await import("node:https")).createServer({ ...LIMITS, ...tls, handshakeTimeout: LIMITS.headersTimeout })
    : (await import("node:http")).createServer(LIMITS);

  // The oldest gives way, so that holding connections open cannot keep an agent out. With TLS a request's socket wraps
  // the one that was accepted, which is why they are known by their peer.
  const idle = new Map<string, Socket>();
  const rest = (peer: string, socket: Socket) => {
    if (socket.destroyed || idle.set(peer, socket).size <= MAX_IDLE_CONNECTIONS) return;
    const [oldestPeer, oldest] = idle.entries().next().value!;
    idle.delete(oldestPeer);
    oldest.destroy();
  };
  server.on("connection", (socket: Socket) => {
    const peer = peerOf(socket);
    rest(peer, socket);
    socket.once("close", () => idle.delete(peer));
  });

  const latest = new WeakMap<Socket, ServerResponse>();
  server.on("request", (request: IncomingMessage, response: ServerResponse) => {
    const { socket } = request;
    // Pipelining would let one connection have any number of requests waiting.
    if (latest.get(socket)?.writableEnded === false) return void socket.destroy();
    latest.set(socket, response);
    handle(request, response, () => {
      const peer = peerOf(socket);
      if (idle.delete(peer)) response.once("close", () => rest(peer, socket));
    });
  });

  try {
    await once(server.listen(port, withoutBrackets(hostname)), "listening");
  } catch (cause) {
    const problem = LISTEN_PROBLEMS[Object(cause).code] ?? "The system refused that address";
    const message = `Cannot listen on ${hostname}:${port}. ${problem}. Choose another with --listen.`;
    throw new AttoError("SERVER_UNAVAILABLE", message, { cause });
  }
  // A connection that could not be accepted must not end the service.
  server.on("error", () => {});
  return {
    url: `${tls ? "https" : "http"}://${hostname}:${(server.address() as AddressInfo).port}/mcp`,
    stopAccepting: () => void server.close(),
    close: () => server.closeAllConnections(),
  };
}

/** A peer may use one port for a connection to each of this machine's addresses. */
function peerOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
