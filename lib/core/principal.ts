export type Actor = "agent" | "owner";

/** Who is asking. The main thread fixes all of it but `client`, which is the MCP client's own claim. */
export type Principal = {
  actor: Actor;
  client: string;
  /** The only budget that this caller may spend from. */
  budget?: string;
  /** The payment that the owner has just confirmed. An owner's rights cover no other. */
  permit?: { requestId: string; destination: string; maxRaw: bigint };
};
