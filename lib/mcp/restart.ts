// What both transports need so that a client's session can outlive the sandbox that serves it.

import { INTERNAL_ERROR, type JSONRPCMessage, type JSONRPCRequest } from "@modelcontextprotocol/server";
import type { Failure } from "../core/errors.ts";
import { isToolName, TOOLS } from "../tools/generated/catalogue.ts";
import { toToolResult } from "./call.ts";

/** The ID under which a new sandbox is given the requests that set up its client's session. */
export const REPLAY_ID = "replayed handshake";

/** The reply to a request whose sandbox ended before it had answered. */
export function interrupted({ id, method, params }: JSONRPCRequest): JSONRPCMessage {
  const cause = "The server restarted during this call, after a fault or a change of network or node.";
  const { name } = params ?? {};
  if (method !== "tools/call" || typeof name !== "string" || !isToolName(name)) {
    return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: `${cause} Repeat the request.` } };
  }
  const advice = TOOLS[name].payment
    ? "The payment may have gone through: retry with the same requestId, never a new one."
    : "What it asked for may or may not have been done. Check, or repeat it.";
  const error: Failure = { code: "CALL_INTERRUPTED", message: `${cause} ${advice}` };
  // The 2026 revision requires resultType, and earlier ones ignore it.
  return {
    jsonrpc: "2.0",
    id,
    result: { ...toToolResult({ outcome: { error }, images: [] }), resultType: "complete" },
  };
}

/** Shifts the ID of one of the server's own requests, wherever the message has one. */
export function renumbered(message: JSONRPCMessage, by: number): JSONRPCMessage {
  if ("id" in message) return typeof message.id === "number" ? { ...message, id: message.id + by } : message;
  if (!("method" in message) || typeof message.params?.requestId !== "number") return message;
  return { ...message, params: { ...message.params, requestId: message.params.requestId + by } };
}
