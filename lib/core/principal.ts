export type Actor = "agent" | "owner";

/** The agent that a server is when it is given no name. */
export const DEFAULT_AGENT = "default";
/** The identity of the service's background work. It can at most receive, and no agent can have this name. */
export const BACKGROUND = "(background)";

/** Starts the request ID of each payment of the owner's withdrawals, and of no other. */
export const WITHDRAWAL_PREFIX = "owner-withdrawal/";

/** Starts the request ID of each refund of an invoice, after its agent's name. */
export const REFUND_PREFIX = "invoice-refund/";

/** The payment that the owner has seen and confirmed. */
export type PaymentPermit = { requestId: string; destination: string; maxRaw: bigint; withdrawal?: true };

/** The one thing that the owner has asked a sandbox to do. Only vault calls that match it run as the owner. */
export type Permit =
  /** Every permit also shows every agent's records. This one does nothing more. */
  | { intent: "read" }
  | { intent: "preview" }
  | { intent: "pay"; index?: number; budget?: string } & PaymentPermit
  /** The rows of a stored batch. */
  | { intent: "batch"; batchId: string }
  | { intent: "cancel"; requestId: string }
  | { intent: "represent"; index: number; representative: string }
  /** Without an index it covers every account of the wallet, and forwarding what invoices were paid. */
  | { intent: "receive"; index?: number; representative?: string; withdrawal?: true }
  | { intent: "invoice"; id: string; amountRaw?: bigint; usd?: string };

/** Who makes one vault call. The vault fixes all of it but `client`, which is the MCP client's own claim. */
export type Principal = Readonly<{
  actor: Actor;
  client: string;
  /** Absent for the default agent. */
  agent?: string;
  /** The only budget that this caller may spend from. */
  budget?: string;
  /** An owner's rights cover no other payment. */
  permit?: PaymentPermit;
  /** The stored batch whose rows the owner has confirmed. */
  batchId?: string;
  /** The owner is collecting funds for a withdrawal, which a freeze does not stop. */
  collecting?: true;
}>;
