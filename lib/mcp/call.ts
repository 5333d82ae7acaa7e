import type { CallToolResult, ImageContent, ServerContext } from "@modelcontextprotocol/server";
import { base64 } from "@scure/base";
import { toFailure } from "../core/errors.ts";
import type { Call, Outcome, Runtime } from "../tools/types.ts";

export type ClientSide = Pick<Call, "client" | "confirm">;
export type Reply = { outcome: Outcome; images: ImageContent[] };

/** Runs one tool for one MCP request. */
export async function runTool(
  runtime: Runtime,
  { name, input }: { name: string; input: unknown },
  { mcpReq }: ServerContext,
  clientSide: ClientSide,
): Promise<Reply> {
  const images: ImageContent[] = [];
  let progressToken = mcpReq._meta?.progressToken;
  let steps = 0;
  const call: Call = {
    ...clientSide,
    signal: mcpReq.signal,
    progress(message) {
      if (progressToken === undefined || mcpReq.signal.aborted) return;
      const params = { progressToken, progress: ++steps, message };
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    },
    attachImage: (png) => void images.push({ type: "image", mimeType: "image/png", data: base64.encode(png) }),
  };
  try {
    const outcome = await runtime.call(name, input, call);
    return { outcome: "error" in outcome ? outcome : { result: outcome.result ?? null }, images };
  } catch (error) {
    // The SDK would pass the error's own text on to the client.
    return { outcome: { error: toFailure(error) }, images };
  } finally {
    // A payment can outlive its call, but progress on an answered request is a protocol error.
    progressToken = undefined;
  }
}

export function toToolResult({ outcome, images }: Reply): CallToolResult {
  const text = { type: "text", text: JSON.stringify(outcome) } as const;
  if ("error" in outcome) return { content: [text], structuredContent: outcome, isError: true };
  return { content: [text, ...images], structuredContent: outcome };
}
