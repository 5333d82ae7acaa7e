// Generated from manifests/ by `deno task generate`. Edit those, not this.

import type { ErrorCode } from "../../core/error_codes.ts";

export type Index = number;
export type Addr = string;
export type Dec = string;
export type Addrs = (Addr)[];
export type Hash = string;
export type Height = string;
export type Id = string;
export type Label = string;
export type BudgetName = string;
export type Cursor = string;
export type Url = string;
export type Limit = number;
export type PageSize = number;
export type TimeoutMs = number;
export type WaitMs = number;
export type EpochMs = number;
export type Instant = string;
export type U64 = string;
export type Network = "LIVE" | "BETA" | "DEV" | "LOCAL";
export type Access = "read-only" | "receive" | "spend";
export type Unit = "ATTO" | "RAW";
export type PaymentStatus = "reserved" | "signed" | "published" | "unknown" | "failed";
export type Amount = { raw: U64; atto: string };
export type Err = { code: ErrorCode; message: string; details?: Record<string, unknown> };
export type Pool = { indexes: (Index)[]; consolidate: boolean };
export type Price = { priceUsd: string; priceDate: string; play?: true };
export type Quote = {
  usd: Dec;
  priceUsd: string;
  priceDate: string;
  source: Url;
  fetchedAt: Instant;
  amount: Amount;
  informational: true;
};
export type Account = {
  publicKey: string;
  network: Network;
  version: number;
  algorithm: string;
  height: U64;
  balance: U64;
  lastTransactionHash: Hash;
  lastTransactionTimestamp: EpochMs;
  representativeAlgorithm: string;
  representativePublicKey: string;
};
export type BlockType = "OPEN" | "RECEIVE" | "SEND" | "CHANGE";
export type Entry = {
  hash: Hash;
  algorithm: string;
  publicKey: string;
  height: U64;
  blockType: BlockType;
  subjectAlgorithm: string;
  subjectPublicKey: string;
  previousBalance: U64;
  balance: U64;
  timestamp: EpochMs;
  address: Addr;
  subjectAddress: Addr;
  subjectRole: "receiver" | "sender" | "representative";
  /** Absent for CHANGE */
  amount?: Amount;
};
export type Block = {
  type: BlockType;
  network: Network;
  version: number;
  algorithm: string;
  publicKey: string;
  height: U64;
  balance: U64;
  timestamp: EpochMs;
  address: Addr;
  /** All but OPEN */
  previous?: Hash;
  /** SEND */
  receiverAlgorithm?: string;
  /** SEND */
  receiverPublicKey?: string;
  /** SEND */
  receiverAddress?: Addr;
  /** SEND */
  amount?: U64;
  /** OPEN and RECEIVE */
  sendHashAlgorithm?: string;
  /** OPEN and RECEIVE */
  sendHash?: Hash;
  /** OPEN and CHANGE */
  representativeAlgorithm?: string;
  /** OPEN and CHANGE */
  representativePublicKey?: string;
  /** OPEN and CHANGE */
  representativeAddress?: Addr;
};
export type Tx = { block: Block; signature: string; work: string };
export type Saved = { index: Index; address: Addr; publicKey: string; active: boolean };
export type Identity = { address: Addr; fingerprint: string };
export type WorkSource = "auto" | "remote" | "local";
export type Settings = {
  network: Network;
  nodeUrl: Url;
  workerUrl: Url;
  representative: Addr;
  autoReceive: boolean;
  minReceiveRaw: U64;
  nodeBatchSize?: number | null;
  work: WorkSource;
};
export type PendingSend = { requestId: Id; hash?: Hash; status: PaymentStatus };
export type AccountLookup = { address: Addr; account: Account | null };
export type Balance = {
  address: Addr;
  index?: Index;
  active?: boolean;
  found: boolean;
  balance: Amount;
  pending?: Amount;
};
export type VoteWeight = { address: Addr; weight: U64; lastVotedAt?: unknown };
export type HistoryItem = Entry | Tx;
export type Metadata = Record<string, unknown>;
export type Destination = string;
export type PaymentUnit = "ATTO" | "RAW" | "USD";
export type Reason = string;
export type PaymentOrder = {
  /** Address, URI or link */
  destination?: Destination;
  destinationIndex?: Index;
  destinationLabel?: Label;
  /** Optional if the link has one */
  amount?: Dec;
  /** Default ATTO */
  unit?: PaymentUnit;
  /** Source; default the pool */
  index?: Index;
  budget?: BudgetName;
  /** Shown to the owner */
  reason?: Reason;
  /** Private notes, 4 KiB */
  metadata?: Metadata;
};
export type Binding = { network: Network; address: Addr; label?: string };
export type StepKind = "send" | "receive";
export type Consolidation = { id: string; kind: StepKind; index: Index; hash: Hash; raw: U64 };
export type Published = { status: "published"; hash: Hash; transaction: Tx };
export type Payment = {
  status: "published";
  hash: Hash;
  transaction: Tx;
  requestId: Id;
  index: Index;
  sourceAddress: Addr;
  destination: Addr;
  destinationBinding: Binding;
  amount: Amount;
  /** An earlier call paid it, and this one paid nothing */
  replayed?: true;
  budget?: BudgetName;
  reason?: string;
  resource?: string;
  quote?: Quote;
  metadata?: Metadata;
  consolidation?: (Consolidation)[];
};
export type Step = {
  id: string;
  kind: StepKind;
  index: Index;
  sourceAddress: Addr;
  destination: Addr;
  raw: U64;
  status: "planned" | "signed" | "published" | "unknown" | "failed";
  sourceStepId?: string;
  hash?: Hash;
  blockJson?: string;
  publishedAt?: EpochMs;
  result?: Published;
};
export type JournalRecord = {
  /** The request ID */
  id: Id;
  index: Index;
  destination: Addr;
  raw: U64;
  amount: Amount;
  createdAt: EpochMs;
  status: PaymentStatus;
  sourceAddress?: Addr;
  network?: Network;
  destinationBinding?: Binding;
  selection?: "automatic" | "explicit";
  plan?: { indexes: (Index)[]; steps: (Step)[] };
  budget?: BudgetName;
  reason?: string;
  /** What paid_fetch bought */
  resource?: string;
  metadata?: Metadata;
  quote?: Quote;
  hash?: Hash;
  blockJson?: string;
  result?: Payment;
  publishedAt?: EpochMs;
  failure?: "displaced" | "paid-elsewhere" | "cancelled" | "rejected" | "voided";
  /** Absent for the default agent */
  agent?: string;
  /** The owner's own payment, outside every limit */
  withdrawal?: true;
  cancelRequested?: true;
  /** Found on the chain after a restore, without its request ID */
  recovered?: true;
};
export type Donation = { index: Index; raw: U64 };
export type Allowance = { days: number; remainingRaw: U64 };
export type PoolAccount = {
  index: Index;
  address: Addr | null;
  opened: boolean;
  balance: Amount;
  pending?: Amount;
  workReady: boolean;
  busy: boolean;
};
export type Method = "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";
export type PurchaseReceipt = {
  /** By the node's word, not the seller's */
  status: "paid" | "unconfirmed" | "voided";
  hash: Hash;
  destination: Addr;
  amount: Amount;
};
export type BatchPayment = {
  destination?: Destination;
  destinationLabel?: Label;
  amount: Dec;
  unit?: Unit;
  reason?: Reason;
};
export type LargeRow = { line: number; address: Addr; amount: Amount };
export type BatchOutline = { rows: number; payees: number; newPayees: number; largest: (LargeRow)[]; hasTwin: boolean };
export type SpendingGroup = {
  /** An address, a UTC date, a budget or an agent. Null for payments that have none */
  key: string | null;
  count: number;
  total: Amount;
};
export type Receivable = {
  network: Network;
  hash: Hash;
  version: number;
  algorithm: string;
  /** The sender's */
  publicKey: string;
  timestamp: EpochMs;
  receiverAlgorithm: string;
  receiverPublicKey: string;
  amount: U64;
};
export type Received = {
  status: "received";
  /** Of the new block, not of the send */
  hash: Hash;
  transaction: Tx;
  index: Index;
  amount: Amount;
};
export type InvoiceStatus = "open" | "partial" | "paid" | "overpaid" | "expired" | "cancelled";
export type InvoiceQuote = { usd: Dec; priceUsd: string; priceDate: string };
export type InvoicePayment = {
  payer: Addr;
  /** Of the payer's send */
  hash: Hash;
  receiveHash: Hash;
  amount: Amount;
  receivedAt: EpochMs;
  /** The payer dated it after the expiry or the cancellation */
  late: boolean;
};
export type Refund = { requestId: Id; destination: Addr; amount: Amount; hash: Hash };
export type Invoice = {
  id: Id;
  index: Index;
  address: Addr;
  uri: string;
  /** On LIVE */
  link?: string;
  status: InvoiceStatus;
  amount?: Amount;
  /** Of an invoice priced in USD */
  quote?: InvoiceQuote;
  received: Amount;
  refunded?: Amount;
  /** Seen at the node, and not yet received */
  pending?: Amount;
  /** Counted earlier, but the node no longer has those blocks */
  withdrawn?: Amount;
  /** The node may hold a payment that is not shown */
  mayBeBehind?: true;
  memo?: string;
  createdAt: EpochMs;
  expiresAt?: EpochMs;
  cancelledAt?: EpochMs;
  /** The 100 largest, oldest first */
  payments: (InvoicePayment)[];
  unlistedPayments?: number;
};
export type Cap = { amount: Dec; unit: Unit };
export type RollingCap = { days: number; amount: Dec; unit: Unit };
export type Policy = { perRequest: Cap | null; rolling: (RollingCap)[] };
export type SigningIndexes = (Index)[];
export type Site = string;
export type BudgetAmount = Dec | null;
export type Budgets = Record<string, BudgetAmount>;
export type LongAllowlist = { count: number; digest: string };
export type GrantRules = {
  /** null allows any recipient */
  recipientAllowlist?: (Addr)[] | null;
  /** In place of a list of over 100; send_preview says who is on it */
  longAllowlist?: LongAllowlist;
  sites: (string)[];
  messageSigningIndexes: SigningIndexes;
  askAbove: Cap | null;
  accessExpiresAt: EpochMs | null;
  paymentsPerMinute: number;
  confirmInClient: boolean;
};
export type Proposal = {
  id: string;
  /** Absent when it is about the whole wallet */
  agent?: string;
  directory: string;
  walletFingerprint: string | null;
  network: Network;
  policy: Policy;
  access: Access;
  pool: Pool;
  /** null allows any recipient */
  recipientAllowlist?: (Addr)[] | null;
  /** In place of a list of over 100; send_preview says who is on it */
  longAllowlist?: LongAllowlist;
  sites: (string)[];
  messageSigningIndexes: SigningIndexes;
  askAbove: Cap | null;
  accessExpiresAt: EpochMs | null;
  paymentsPerMinute: number;
  confirmInClient: boolean;
  budgets?: Budgets;
  createdAt: EpochMs;
  expiresAt: EpochMs;
  baseRevision: number;
  status: "pending" | "approved" | "rejected" | "expired";
  decidedAt?: EpochMs;
};
export type Window = {
  days: number;
  amount: Dec;
  unit: Unit;
  /** Whose own cap this is. Absent for the wallet's, which is over all agents */
  agent?: string;
  from: EpochMs;
  until: EpochMs;
  limitRaw: U64;
  publishedRaw: U64;
  reservedRaw: U64;
  usedRaw: U64;
  remainingRaw: U64;
};
export type CapUsage = { amount: Dec; unit: Unit; limitRaw: U64 };
export type BudgetUsage = { name: BudgetName; remaining: Amount; reserved: Amount };
export type AwaitedPayment = {
  requestId: Id;
  /** Absent for the default agent */
  agent?: string;
  destination: Addr;
  label?: string;
  amount: Amount;
  reason?: string;
  resource?: string;
  budget?: BudgetName;
  /** For a batch, whose total is the amount */
  batch?: BatchOutline;
  paidBefore: boolean;
  askedAt: EpochMs;
  expiresAt: EpochMs;
};
export type ApprovedPayment = {
  requestId: Id;
  /** Absent for the default agent */
  agent?: string;
  destination: Addr;
  label?: string;
  amount: Amount;
  reason?: string;
  resource?: string;
  budget?: BudgetName;
  /** For a batch, whose total is the amount */
  batch?: BatchOutline;
  paidBefore: boolean;
  askedAt: EpochMs;
  expiresAt: EpochMs;
  heldUp?: Err;
};
export type Usage = {
  /** Absent for the default agent */
  agent?: string;
  policy: Policy;
  mcpAccess: Access;
  pool: Pool;
  /** null allows any recipient */
  recipientAllowlist?: (Addr)[] | null;
  /** In place of a list of over 100; send_preview says who is on it */
  longAllowlist?: LongAllowlist;
  sites: (string)[];
  messageSigningIndexes: SigningIndexes;
  askAbove: Cap | null;
  accessExpiresAt: EpochMs | null;
  paymentsPerMinute: number;
  confirmInClient: boolean;
  frozen: boolean;
  /** Spending waits for the owner, after a rollback or a send that this profile did not sign. */
  paused: boolean;
  proposal: Proposal | null;
  pendingRaw: U64;
  perRequest: CapUsage | null;
  rolling: (Window)[];
  budgets: (BudgetUsage)[];
  awaitingApproval: (AwaitedPayment)[];
  approvedUnpaid?: (ApprovedPayment)[];
  /** Only to show what the limits are worth */
  price?: Price;
};
export type Change = { from: unknown; to: unknown };
export type Approval = {
  method: "local-terminal";
  instructions: string;
  changes: Record<string, Change>;
  shell: "posix" | "powershell";
  commands: { atto: string; npx: string };
};
export type LabelledAddress = { address: Addr };
export type Currency = "USD" | "ATTO" | "RAW";
export type Metric = { name: string; date: string; value: string };
export type EventType =
  | "payment.waiting"
  | "payment.approved"
  | "payment.rejected"
  | "payment.confirmed"
  | "payment.failed"
  | "proposal.waiting"
  | "proposal.decided"
  | "funds.received"
  | "invoice.paid"
  | "sale.settled"
  | "wallet.paused"
  | "wallet.frozen"
  | "node.down"
  | "node.up";
export type WalletEvent = {
  /** The same wherever this event is delivered */
  id: string;
  type: EventType;
  at: EpochMs;
  data: Record<string, unknown>;
};
export type WatchEventKind = "account" | "transaction" | "entry" | "receivable";
export type WatchFilter = {
  event: WatchEventKind;
  addresses?: (Addr)[];
  hash?: Hash;
  fromHeight?: Height;
  toHeight?: Height;
  minAmountRaw?: U64;
};
export type Watch = {
  id: string;
  status: "running" | "reconnecting" | "stopped" | "completed";
  createdAt: Instant;
  reconnects: number;
  replayable: boolean;
  lastError?: Err;
  filter: WatchFilter;
};
export type WatchEvent = {
  cursor: number;
  /** An Account, Tx, Entry or Receivable, or a gap marker */
  data: unknown;
};
export type Message = { message?: string; messageHex?: string };
export type Receipt = {
  seq: number;
  at: EpochMs;
  kind: string;
  actor: "agent" | "owner";
  client: string;
  /** Absent for the default agent */
  agent?: string;
  data: Record<string, unknown>;
  /** The hash of the receipt before */
  previous: string;
  hash: string;
};
export type Remediation = {
  steps: (string)[];
  command?: (string)[];
  suggestedEnv?: Record<string, string>;
  restartRequired?: boolean;
};
export type Check = {
  id: string;
  status: "pass" | "warn" | "fail" | "skipped";
  code: string;
  message: string;
  evidence?: Record<string, unknown>;
  remediation?: Remediation;
};
export type Report = {
  status: "pass" | "warn" | "fail";
  durationMs: number;
  checks: (Check)[];
  context: {
    interface: "mcp" | "cli";
    executable: string;
    nodeVersion: string;
    cliVersion: string;
    mcpVersion?: string;
    platform: string;
    directory?: string;
    credentialService?: string;
    credentialAccount?: string;
    network?: Network;
    nodeUrl?: Url;
    workerUrl?: Url;
    settingsSource?: "profile" | "defaults";
  };
};

/** What each handler is given: validated, with defaults filled in. */
export type Inputs = {
  wallet_status: Record<string, never>;
  wallet_configure: {
    network?: Network;
    nodeUrl?: Url;
    workerUrl?: Url;
    /** For new accounts */
    representative?: Addr;
    autoReceive?: boolean;
    minReceiveRaw?: Dec;
    /** Accounts per request */
    nodeBatchSize?: number | null;
    /** Proof of work */
    work?: WorkSource;
  };
  address_add: Record<string, never>;
  address_derive: { index: Index };
  address_list: Record<string, never>;
  address_activate: { index: Index };
  address_deactivate: { index: Index };
  account_get: { address?: Addr; index?: Index; addresses?: Addrs };
  balances_get: {
    index?: Index;
    addresses?: Addrs;
    /** Every saved address */
    all?: boolean;
  };
  transaction_get: { hash: Hash };
  entry_get: { hash: Hash };
  representative_weight: { address: Addr };
  representative_change: { index: Index; representative: Addr };
  history_list: {
    event: "entry" | "transaction";
    index?: Index;
    addresses?: Addrs;
    order: "oldest" | "newest";
    fromHeight?: Height;
    toHeight?: Height;
    limit: Limit;
    /** The newest N */
    last?: Limit;
    timeoutMs: TimeoutMs;
    cursor?: Cursor;
  };
  send: {
    /** Address, URI or link */
    destination?: Destination;
    destinationIndex?: Index;
    destinationLabel?: Label;
    /** Optional if the link has one */
    amount?: Dec;
    /** Default ATTO */
    unit?: PaymentUnit;
    /** Source; default the pool */
    index?: Index;
    budget?: BudgetName;
    /** Shown to the owner */
    reason?: Reason;
    /** Private notes, 4 KiB */
    metadata?: Metadata;
    /** Yours; unique per payment */
    requestId: Id;
    /** For the owner's decision */
    waitMs?: WaitMs;
  };
  send_preview: {
    destination?: Destination;
    destinationIndex?: Index;
    destinationLabel?: Label;
    amount?: Dec;
    unit?: PaymentUnit;
    index?: Index;
    budget?: BudgetName;
    reason?: Reason;
    metadata?: Metadata;
    requestId?: Id;
  };
  send_cancel: { requestId: Id };
  pool_get: Record<string, never>;
  journal_list: {
    limit: PageSize;
    cursor?: Cursor;
    status?: PaymentStatus;
    /** Address or label */
    recipient?: string;
    budget?: BudgetName;
    /** ISO 8601 */
    since?: string;
    /** ISO 8601 */
    until?: string;
    /** No blocks; default without limit */
    brief?: boolean;
  };
  journal_get: { requestId: Id };
  paid_fetch: {
    url: string;
    method?: Method;
    headers?: Record<string, string>;
    body?: string;
    maxAmount: Dec;
    unit?: "ATTO" | "RAW";
    requestId: Id;
    budget?: BudgetName;
    reason?: string;
    /** nextOffset, to read on */
    offset?: number;
  };
  x402_sign: {
    requirements: Record<string, unknown>;
    /** What the seller says it sells */
    url?: string;
    /** In ATTO */
    maxAmount: Dec;
    requestId: Id;
  };
  x402_finish: { requestId: Id; refused: boolean };
  send_batch: { batchId: Id; payments?: (BatchPayment)[]; budget?: BudgetName; waitMs?: WaitMs };
  spending_summary: {
    /** ISO 8601 */
    since?: string;
    until?: string;
    by: "payee" | "day" | "budget" | "agent";
  };
  receivables_list: { index?: Index; addresses?: Addrs; minAmountRaw: Dec; limit: Limit; timeoutMs?: TimeoutMs };
  receive: { index: Index; hash: Hash; representative?: Addr };
  receive_all: { index: Index; limit: Limit; timeoutMs?: TimeoutMs; representative?: Addr };
  invoice_create: {
    /** You choose it */
    id: Id;
    /** Omit for any amount */
    amount?: Dec;
    unit: Currency;
    memo?: string;
    expiresInSeconds?: number;
  };
  invoice_get: { id: Id; waitMs?: WaitMs };
  invoice_list: { limit: PageSize; cursor?: Cursor; status?: InvoiceStatus };
  invoice_cancel: { id: Id };
  invoice_refund: { id: Id };
  limits_get: Record<string, never>;
  limits_propose: {
    policy?: Policy;
    access?: Access;
    /** Accounts that may pay */
    pool?: Pool;
    recipientAllowlist?: (Addr)[] | null;
    /** Origins for paid_fetch */
    sites?: (Site)[];
    messageSigningIndexes?: SigningIndexes;
    /** Needs approval above */
    askAbove?: Cap | null;
    accessExpiresAt?: number | null;
    paymentsPerMinute?: number;
    confirmInClient?: boolean;
    /** Name to ATTO */
    budgets?: Budgets;
    /** Apply now if nothing loosens */
    tighten?: boolean;
  };
  wallet_freeze: Record<string, never>;
  wallet_lock: Record<string, never>;
  labels_set: { address?: Addr; index?: Index; label: Label };
  labels_remove: { address?: Addr; index?: Index };
  labels_get: { address?: Addr; index?: Index; refresh?: boolean };
  labels_list: { all?: boolean; search?: string; refresh?: boolean };
  metrics_get: Record<string, never>;
  price_quote: { amount: Dec; from?: Currency; to?: Currency };
  terms_get: Record<string, never>;
  terms_accept: { version: Id; accepted: true };
  events_wait: { cursor?: string; types?: (EventType)[]; waitMs?: WaitMs };
  watch_start: {
    event: WatchEventKind;
    index?: Index;
    addresses?: Addrs;
    hash?: Hash;
    networkWide?: boolean;
    fromHeight?: Height;
    toHeight?: Height;
    minAmountRaw?: Dec;
    /** Skip acknowledged heights; default without fromHeight */
    resume?: boolean;
  };
  watch_list: Record<string, never>;
  watch_read: { id: Id; cursor: number; limit: Limit; waitMs?: WaitMs };
  watch_stop: { id: Id };
  message_sign: { index: Index; message?: string; messageHex?: string };
  message_verify: { message?: string; messageHex?: string; address?: Addr; publicKey?: string; signature: string };
  audit_list: { limit: PageSize; cursor?: Cursor; kind?: string };
  audit_verify: { anchor?: string };
  doctor: {
    /** Also check it */
    globalDirectory?: boolean;
  };
};

/** What each handler returns. The runtime adds the name fields. */
export type Results = {
  wallet_status: {
    directory: string;
    initialized: boolean;
    identity: Identity | null;
    settings: Settings;
    effectiveNodeBatchSize: number;
    addresses: (Saved)[];
    autoReceive: { running: boolean; lastError: Err | null };
    backgroundReceive: { state: "running" | "stopping" | "stopped"; lastError: Err | null };
    mcpAccess: Access;
    pool: Pool;
    messageSigningIndexes: (Index)[];
    pendingSends: (PendingSend)[];
    resetPending: boolean;
    frozen: boolean;
    /** Spending waits for the owner, after a rollback or a send that this profile did not sign. */
    paused: boolean;
    locked: boolean;
    playground: boolean;
    /** Absent for the default agent */
    agent?: string;
    /** The budget that this server is held to */
    budget?: BudgetName;
  };
  wallet_configure: Settings;
  address_add: Saved;
  address_derive: Saved;
  address_list: { addresses: (Saved)[] };
  address_activate: Saved;
  address_deactivate: Saved;
  account_get: {
    /** Unless addresses was given */
    account?: Account | null;
    /** If addresses was given, in that order */
    accounts?: (AccountLookup)[];
  };
  balances_get: {
    balances: (Balance)[];
    total: Amount;
    /** Approximate; absent if no price is known */
    totalUsd?: string;
    price?: Price;
    /** Sent to these addresses of ours, but not yet received, so not in the total */
    pending?: Amount;
    /** More may be pending; receivables_list looks for longer */
    pendingMayBeBehind?: true;
  };
  transaction_get: { transaction: Tx | null };
  entry_get: { entry: Entry | null };
  representative_weight: VoteWeight | null;
  representative_change: { status: "representative_changed"; hash: Hash; transaction: Tx };
  history_list: { items: (HistoryItem)[]; timedOut: boolean; nextCursor?: Cursor };
  send: Payment;
  send_preview: {
    decision: "allow" | "ask" | "deny";
    /** The rule that decided */
    rule: string;
    /** What send would answer */
    reason?: Err;
    /** The newest other payment of this amount to this address, so this may be a repeat */
    sameAs?: Id;
    destination: Addr;
    label?: string;
    amount: Amount;
    quote?: Quote;
    source?: { index: Index; address: Addr };
    consolidation?: (Donation)[];
    remaining: { rolling: (Allowance)[]; budgetRaw?: U64 };
  };
  send_cancel: { requestId: Id; withdrawn: true };
  pool_get: {
    pool: Pool;
    accounts: (PoolAccount)[];
    total: Amount;
    available: Amount;
    /** Sent to the pool but not yet received, so not in the total */
    pending?: Amount;
    pendingMayBeBehind?: true;
  };
  journal_list: { items: (JournalRecord)[]; spent: Amount; nextCursor?: Cursor };
  journal_get: { record: JournalRecord };
  paid_fetch: {
    status: number;
    headers: Record<string, string>;
    body: string;
    untrusted: string;
    /** The body is not text */
    encoding?: "base64";
    /** The body was over 1 MiB, or broke off */
    incomplete?: true;
    nextOffset?: number;
    /** Of the whole body, in characters */
    length?: number;
    payment?: PurchaseReceipt;
    /** An earlier call paid it, and this one paid nothing */
    replayed?: true;
  };
  x402_sign: { payload: Record<string, unknown> };
  x402_finish: { payment: PurchaseReceipt };
  send_batch: {
    batchId: Id;
    status: "paid" | "unfinished" | "cancelled" | "partly-paid";
    rows: number;
    total: Amount;
    paidRows: number;
    paid: Amount;
    /** The first 100 rows whose payment failed for good */
    failedLines?: (number)[];
    /** The first 100 rows passed over, as a send not signed here has probably paid them */
    doubtfulLines?: (number)[];
  };
  spending_summary: {
    since: number;
    count: number;
    total: Amount;
    groups: (SpendingGroup)[];
    /** Groups past the first 1,000, which the total includes */
    unlistedGroups?: number;
  };
  receivables_list: { items: (Receivable)[]; timedOut: boolean; limitReached?: true };
  receive: Received;
  receive_all: { results: (Received)[]; timedOut: boolean; limitReached?: true; error?: Err };
  invoice_create: {
    invoice: Invoice;
    /** The recovery phrase needs a wider scan to find this invoice */
    problem?: Err;
  };
  invoice_get: {
    invoice: Invoice;
    /** Why the status may be behind, or the funds not forwarded */
    problem?: Err;
  };
  invoice_list: {
    items: (Invoice)[];
    nextCursor?: Cursor;
    /** Why the statuses may be behind */
    problem?: Err;
  };
  invoice_cancel: { invoice: Invoice };
  invoice_refund: {
    invoice: Invoice;
    /** Made by this call, which makes at most 10 */
    refunds: (Refund)[];
    /** Refunds that are left for another call */
    more?: number;
    warning?: string;
  };
  limits_get: Usage;
  limits_propose: { proposal: Proposal; approval?: Approval };
  wallet_freeze: { frozen: true };
  wallet_lock: { locked: boolean; message: string };
  labels_set: { network: Network; address: Addr; label: string };
  labels_remove: { network: Network; address: Addr; removed: true };
  labels_get: { network: Network; address: Addr };
  labels_list: { network: Network; items: (LabelledAddress)[] };
  metrics_get: { metrics: (Metric)[]; source: Url; fetchedAt: Instant };
  price_quote: Quote;
  terms_get: { version: string; title: string; text: string; accepted: boolean };
  terms_accept: { version: string; acceptedAt: Instant; accepted: true };
  events_wait: {
    events: (WalletEvent)[];
    cursor: string;
    /** The profile was restored or put back, and these events start from then */
    rewound?: true;
  };
  watch_start: Watch;
  watch_list: (Watch)[];
  watch_read: {
    id: string;
    status: "running" | "reconnecting" | "stopped" | "completed";
    createdAt: Instant;
    reconnects: number;
    replayable: boolean;
    lastError?: Err;
    filter: WatchFilter;
    events: (WatchEvent)[];
    nextCursor: number;
    gapDetected: boolean;
    oldestCursor: number;
    latestCursor: number;
  };
  watch_stop: { stopped: true };
  message_sign: { index: Index; address: Addr; publicKey: string; signature: string };
  message_verify: { valid: boolean };
  audit_list: { items: (Receipt)[]; nextCursor?: Cursor };
  audit_verify: { valid: boolean; count: number; head: string; problem?: { seq: number; message: string } };
  doctor: Report;
};
