import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  INVALID_PARAMS,
  type ProtocolEra,
  ProtocolError,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import { convertArguments, isRecord } from "../tools/arguments.ts";
import { isToolName } from "../tools/generated/catalogue.ts";
import listing from "../tools/generated/listing.json" with { type: "json" };
import { withPaging } from "../tools/paging.ts";
import { isInToolSet, type ToolSet } from "../tools/tool_sets.ts";
import type { Runtime } from "../tools/types.ts";
import { runTool, toToolResult } from "./call.ts";
import { heldDialogue, RoundTrips } from "./confirm.ts";
import { getPrompt, listPrompts } from "./prompts.ts";
import { type ResourceUpdates, serveLegacySubscriptions, serveResources } from "./resources.ts";

const MAX_CLIENT_NAME_LENGTH = 64;

type Peer = { client: string; showsForms: boolean };
type Envelope = { [CLIENT_INFO_META_KEY]?: Implementation; [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities };

type Shared = {
  runtime: Runtime;
  version: string;
  toolSet: ToolSet;
  tools: Tool[];
  roundTrips: RoundTrips;
  updates: ResourceUpdates;
};

export type ServerFactory = (context: { era: ProtocolEra }) => Server;

/** Over HTTP each request or session gets a server of its own, so cursors and open questions are kept out here. */
export function serverFactory(
  unpaged: Runtime,
  updates: ResourceUpdates,
  version: string,
  toolSet: ToolSet = "all",
): ServerFactory {
  const tools = listing.tools.filter(({ name }) => isInToolSet(name, toolSet)) as unknown as Tool[];
  const shared = { runtime: withPaging(unpaged), version, toolSet, tools, roundTrips: new RoundTrips(), updates };
  return ({ era }) => createServer(shared, era);
}

/** The SDK's low-level server, because the high-level one builds every tool's schema at start-up. */
function createServer({ runtime, version, toolSet, tools, roundTrips, updates }: Shared, era: ProtocolEra): Server {
  const capabilities = { tools: {}, resources: { subscribe: true }, prompts: {} };
  const server = new Server({ name: "atto", version }, { capabilities, instructions: listing.instructions });

  const peerOf = ({ mcpReq }: ServerContext): Peer => {
    if (era === "legacy") return toPeer(server.getClientVersion(), server.getClientCapabilities());
    const envelope = mcpReq.envelope as Envelope | undefined;
    return toPeer(envelope?.[CLIENT_INFO_META_KEY], envelope?.[CLIENT_CAPABILITIES_META_KEY]);
  };

  server.setRequestHandler("tools/list", () => ({ tools }));
  // The SDK refuses `arguments` that are null or JSON text before any handler sees them.
  server.use("tools/call", (request, context, next) => {
    const { name, arguments: given } = request.params ?? {};
    if (isRecord(given) || typeof name !== "string" || !isToolName(name)) return next(request, context);
    return next({ ...request, params: { ...request.params, arguments: convertArguments(name, given) } }, context);
  });
  server.setRequestHandler("tools/call", async ({ params: { name, arguments: input = {} } }, context) => {
    if (!isToolName(name)) throw new ProtocolError(INVALID_PARAMS, "There is no such tool. See tools/list.");
    if (!isInToolSet(name, toolSet)) {
      const message = `This server has only the ${toolSet} tools. The owner can start it with --tools all.`;
      throw new ProtocolError(INVALID_PARAMS, message);
    }
    const { client, showsForms } = peerOf(context);
    const dialogue = era === "legacy" ? heldDialogue(context) : roundTrips.dialogue(context, [name, input]);
    const confirm = showsForms ? dialogue.confirm : undefined;
    const reply = await runTool(runtime, { name, input }, context, { client, confirm });
    // The runtime has turned the interruption into a failure. A success is never hidden behind a question.
    return "error" in reply.outcome && dialogue.interruption || toToolResult(reply);
  });

  serveResources(server, runtime, (context) => peerOf(context).client);
  if (era === "legacy") serveLegacySubscriptions(server, updates);

  server.setRequestHandler("prompts/list", () => ({ prompts: listPrompts() }));
  server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name, params.arguments));
  return server;
}

export function toPeer(info?: Implementation, capabilities?: ClientCapabilities): Peer {
  // The name goes into the audit, and from there onto the owner's screen.
  const name = info?.name.slice(0, MAX_CLIENT_NAME_LENGTH).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "").trim();
  const modes = capabilities?.elicitation;
  // Declaring elicitation with no mode means forms.
  return { client: name || "unknown", showsForms: Boolean(modes && (modes.form || !modes.url)) };
}
