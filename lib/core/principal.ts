export type Actor = "agent" | "owner";

/** The payment that the owner has seen and confirmed. */
export type PaymentPermit = { requestId: string; destination: string; maxRaw: bigint };

/** The one thing that the owner has asked a sandbox to do. Only vault calls that match it run as the owner. */
export type Permit =
  | { intent: "preview" }
  | { intent: "pay"; index?: number; budget?: string } & PaymentPermit
  | { intent: "cancel"; requestId: string }
  | { intent: "represent"; index: number; representative: string }
  /** Without an index it covers every account of the wallet, and forwarding what invoices were paid. */
  | { intent: "receive"; index?: number; representative?: string }
  | { intent: "invoice"; id: string; amountRaw?: bigint };

/** Who makes one vault call. The vault fixes all of it but `client`, which is the MCP client's own claim. */
export type Principal = Readonly<{
  actor: Actor;
  client: string;
  /** The only budget that this caller may spend from. */
  budget?: string;
  /** An owner's rights cover no other payment. */
  permit?: PaymentPermit;
}>;
