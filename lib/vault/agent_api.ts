// Everything that a sandbox can ask of the vault. Whoever calls may have been taken over, so nothing here returns a
// secret, loosens the grant or signs bytes that it is given.

import * as z from "zod/v4";
import * as is from "./rpc/schemas.ts";
import { ERROR_TRAITS, type ErrorCode } from "../core/error_codes.ts";
import { AttoError, traitsOf } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import type { Permit, Principal } from "../core/principal.ts";
import { parseArguments, type Schemas } from "../core/rpc_arguments.ts";
import type { Hex } from "../protocol/hex.ts";
import type { WorkOrder } from "../protocol/work.ts";
import type { Sql } from "../storage/database.ts";
import { loadAccount, saveWork } from "./accounts/accounts.ts";
import { deactivateAddress, deriveAddress, listAddresses, requireAddress } from "./accounts/addresses.ts";
import { labelsOf, listLabels, removeLabel, setLabel } from "./accounts/labels.ts";
import { ownAddresses } from "./accounts/payees.ts";
import { signMessage } from "./accounts/messages.ts";
import { logCall } from "./audit/call_log.ts";
import { recordUnlessFlooded } from "./audit/receipts.ts";
import { listReceipts, verifyAudit } from "./audit/verify.ts";
import { type CallContext, noting, reading, type Tx, writing } from "./context.ts";
import { type Access, ACCESS_LEVELS } from "./db/grant_terms.ts";
import { readCheckpoint, readDirectoryCopy, saveCheckpoint, saveDirectoryCopy } from "./db/notes.ts";
import { requireAccess } from "./grant/access.ts";
import { approveInClient } from "./grant/approvals.ts";
import { propose, tighten } from "./grant/proposals.ts";
import { configure, type EndpointSettings, requireSameEndpoints } from "./grant/settings.ts";
import { freeze, lock } from "./grant/stops.ts";
import { acceptTerms, TERMS, termsAccepted } from "./grant/terms.ts";
import { cancelInvoice, createInvoice } from "./invoices/create.ts";
import { listenerProblem, noteChecked, noteSeen, pendingFunds } from "./invoices/pending.ts";
import { getInvoice, INVOICE_STATUSES, listInvoices } from "./invoices/queries.ts";
import { finishReconciling, pendingForwards, uncountedRun } from "./invoices/reconcile.ts";
import {
  adoptOpened,
  finishStretch,
  nextInvoice,
  nextInvoiceKeys,
  nextStretch,
  noteIssuedElsewhere,
} from "./invoices/search.ts";
import { receivingJobs, renewListener, watchTargets } from "./invoices/watching.ts";
import { findBlock } from "./journal/blocks.ts";
import { noteNodeClock } from "./journal/node_clock.ts";
import { findPublishFailure, notePublishFailure } from "./journal/publish_failures.ts";
import { getRecord, listRecords } from "./journal/queries.ts";
import { readPool, readSituation, readStatus } from "./profile/status.ts";
import { readUsage } from "./profile/usage.ts";
import { advance, type IntentKind, type IntentRequest, type IntentResult } from "./signing/advance.ts";
import type { Observations, Step } from "./signing/effects.ts";
import { type AccountReport, MAX_REPORTED_BLOCKS, observe, unsettledAccounts } from "./signing/observe.ts";
import { findReceived } from "./signing/receive.ts";
import { leavePayment, releaseBlock } from "./signing/resume_payment.ts";
import { loadSigningState, queriesFor } from "./signing/state.ts";
import { countRun } from "./signing/sweep.ts";

/** Far more than the calls that a sandbox may have in flight. */
const MAX_REMEMBERED = 10_000;

/** What the vault knows about one sandbox. */
export type SandboxState = {
  /** The network and hosts that it was started for. */
  started: EndpointSettings;
  /** The blocks that it was given to publish. It may report on these, and on no others, whatever its access is now. */
  blocks: Set<Hex>;
  /** The request IDs of the payments that it was allowed to work on. */
  payments: Set<string>;
  permit?: Permit;
};

type Call = CallContext & { sandbox: SandboxState };

type Row<Args extends unknown[] = never, Result = unknown> = {
  /** The least access. A function says it for the given arguments. Rules that go further are the function's own. */
  needs: Access | ((sandbox: SandboxState, ...args: Args) => Access);
  args(): z.ZodType[];
  /** `admit` checks the access, and is to be called in the transaction that depends on it. */
  run(call: Call, admit: (tx: Tx) => void, ...args: Args): Promise<Result>;
  /** Whether the owner's permit covers this call. */
  permitted?(permit: Permit, ...args: Args): boolean;
  /** What the receipt of a refusal says besides its cause. */
  about?(...args: Args): object;
};

type Extras<Args extends unknown[]> = Pick<Row<Args>, "permitted" | "about">;

/** Makes the rows whose function runs in one way, and takes `First` ahead of the sandbox's arguments. */
function rowsOf<First>(enter: <T>(call: Call, admit: (tx: Tx) => void, body: (first: First) => T) => Promise<T>) {
  return <Args extends unknown[], Result>(
    needs: NoInfer<Row<Args>["needs"]>,
    args: NoInfer<Schemas<Args>>,
    body: (first: First, ...args: Args) => Result,
    extras?: NoInfer<Extras<Args>>,
  ): Row<Args, Awaited<Result>> => ({
    needs,
    args,
    run: async (call, admit, ...args): Promise<Awaited<Result>> =>
      await await enter(call, admit, (first) => body(first, ...args)),
    ...extras,
  });
}

const inTransaction = (begin: typeof reading) =>
  rowsOf<Tx & Call>((call, admit, body) =>
    begin(call, (tx) => {
      admit(tx);
      return body({ ...tx, sandbox: call.sandbox });
    })
  );
const reads = inTransaction(reading);
const writes = inTransaction(writing);
/** For a function that runs its own transactions. */
const steps = rowsOf<Call>(async (call, admit, body) => {
  if (admit !== ADMIT_ANYONE) await reading(call, admit);
  return body(call);
});
/** For what decides nothing, and so need not survive a power cut. */
const notes = rowsOf<Sql>(async (call, admit, body) => {
  if (admit !== ADMIT_ANYONE) await reading(call, admit);
  return await call.vault.database.write(async (sql) => await body(sql), { durable: false });
});
/** The same for what a node has said, which only the sandbox of the current node may report. */
const hearsay = inTransaction((ctx, body) =>
  noting(ctx, (tx) => (requireSameEndpoints(tx, (ctx as Call).sandbox.started), body(tx)))
);
const ADMIT_ANYONE = () => {};

const anyPermit = { permitted: () => true };
const receivePermit = { permitted: ({ intent }: Permit) => intent === "receive" };
const invoicePermit = { permitted: ({ intent }: Permit) => intent === "invoice" };

const none = (): [] => [];
const page = () => ({ limit: z.int().min(1).max(1000), cursor: is.text(16_384).optional() });
const cap = () => z.strictObject({ amount: is.text(80), unit: z.enum(["ATTO", "RAW"]) });
const grantChange = () =>
  z.strictObject({
    access: z.enum(ACCESS_LEVELS),
    accessExpiresAt: is.time().nullable(),
    policy: z.strictObject({ perRequest: cap().nullable(), rolling: is.list(cap().extend({ days: z.int() }), 100) }),
    pool: z.strictObject({ indexes: is.list(is.index(), 100), consolidate: z.boolean() }),
    recipientAllowlist: is.list(is.text(128), 100).nullable(),
    askAbove: cap().nullable(),
    paymentsPerMinute: z.int(),
    confirmInClient: z.boolean(),
    messageSigningIndexes: is.list(is.index(), 100),
    budgets: z.record(is.text(128), is.text(80).nullable()),
  }).partial();
const settingsChange = () =>
  z.strictObject({
    network: is.network(),
    nodeUrl: is.text(2048),
    workerUrl: is.text(2048),
    representative: is.text(128),
    autoReceive: z.boolean(),
    minReceiveRaw: is.text(80),
    work: z.enum(["auto", "remote", "local"]),
    nodeBatchSize: z.int().min(1).max(1000).nullable(),
  }).partial();
const accountReport = () =>
  z.strictObject({
    index: is.index(),
    basedOn: is.hash().nullable(),
    account: z.strictObject({ headHash: is.hash(), representative: is.hash() }).nullable(),
    transactions: is.list(is.transaction(), MAX_REPORTED_BLOCKS),
  });
const observations = () =>
  z.strictObject({
    read: is.list(is.index(), 100_000),
    offered: is.list(is.hash(), 1000),
    gaveUp: is.list(is.hash(), 1000),
    isOver: z.boolean().optional(),
    doubtsClock: z.boolean().optional(),
    clockTried: z.boolean().optional(),
    quote: is.quote().optional(),
    confirmed: is.hash().optional(),
  });
const indexes = () => is.list(is.index(), 3000);
const sighting = () =>
  z.strictObject({
    hash: is.hash(),
    publicKey: is.hash(),
    receiverPublicKey: is.hash(),
    amount: is.raw(),
    timestamp: is.time(),
  });
const addressCheck = () =>
  z.strictObject({ listed: indexes(), verified: indexes(), doubted: indexes(), listenedMs: is.time() });
const listenerReport = () =>
  z.strictObject({
    holder: is.text(64),
    coverage: z.enum(["none", "new", "unbroken", "leaving"]),
    problem: z.strictObject({
      code: z.enum(Object.keys(ERROR_TRAITS) as ErrorCode[]),
      message: is.text(1000),
      details: is.jsonObject(1000).optional(),
    })
      .nullable(),
  });
const targetQuery = () =>
  z.strictObject({
    kind: z.enum(["likeliest", "unlisted", "unverified", "doubtful"]).or(is.index()),
    count: z.int().min(1).max(3000),
    skip: indexes().optional(),
  });
const jobQuery = () =>
  z.strictObject({ index: is.index().optional(), skipIndexes: indexes(), skipHashes: is.list(is.hash(), 1000) });
const paymentRequest = () =>
  z.strictObject({
    requestId: is.text(128).min(1),
    destination: is.text(512).optional(),
    destinationIndex: is.index().optional(),
    destinationLabel: is.text(1024).optional(),
    amount: is.text(80),
    unit: z.enum(["ATTO", "RAW", "USD"]),
    index: is.index().optional(),
    budget: is.text(64).optional(),
    reason: is.text(500).optional(),
    metadata: is.jsonObject(16_384).optional(),
  });

/** What a sandbox can ask to have signed, and which permit makes that the owner's request. */
const INTENTS: {
  [Kind in IntentKind]: {
    request(): [z.ZodType<IntentRequest<Kind>>];
    permitted(permit: Permit, request: IntentRequest<Kind>): boolean;
  };
} = {
  pay: {
    request: () => [paymentRequest()],
    // Payee and amount are compared with the permit once the vault has resolved them.
    permitted: (permit, { requestId, index, budget }) =>
      permit.intent === "pay" && permit.requestId === requestId && permit.index === index && permit.budget === budget,
  },
  preview: {
    request: () => [paymentRequest().partial({ requestId: true })],
    permitted: ({ intent }) => intent === "preview",
  },
  receive: {
    request: () => [z.strictObject({
      index: is.index(),
      receivable: is.receivable(),
      representative: is.text(128).optional(),
      automatic: z.boolean().optional(),
    })],
    permitted: (permit, { index, representative }) =>
      permit.intent === "receive" && (permit.index ?? index) === index && permit.representative === representative,
  },
  sweep: {
    request: () => [z.strictObject({ index: is.index() })],
    permitted: (permit) => permit.intent === "receive" && permit.index === undefined,
  },
  represent: {
    request: () => [z.strictObject({ index: is.index(), representative: is.text(128) })],
    permitted: (permit, { index, representative }) =>
      permit.intent === "represent" && permit.index === index && permit.representative === representative,
  },
  cancel: {
    request: () => [z.strictObject({ requestId: is.text(128) })],
    permitted: (permit, { requestId }) => permit.intent === "cancel" && permit.requestId === requestId,
  },
};

/** One row for each function: the access that it needs, the schemas of its arguments, and what it does. */
export const AGENT_FUNCTIONS = {
  admit: reads(
    (_sandbox, { access }) => access,
    () => [
      z.strictObject({ tool: is.text(64), access: z.enum(ACCESS_LEVELS), duringReset: z.boolean() }),
    ],
    admit,
    { ...anyPermit, about: ({ tool }) => ({ tool }) },
  ),
  logCall: steps(
    "read-only",
    () => [z.strictObject({ tool: is.text(64), outcome: is.text(64), durationMs: z.number() })],
    logCall,
    anyPermit,
  ),
  status: reads("read-only", none, readStatus),
  situation: reads("read-only", none, (tx) => readSituation(tx, tx.sandbox.started), receivePermit),
  configure: writes("spend", () => [settingsChange()], configure),

  listAddresses: reads("read-only", () => [z.enum(["saved", "active"]).optional()], listAddresses),
  requireAddress: reads("read-only", () => [is.index()], requireAddress),
  deriveAddress: steps("receive", () => [is.index().or(z.literal("next")), z.literal(true).optional()], deriveAddress),
  deactivateAddress: writes("receive", () => [is.index()], deactivateAddress),
  listLabels: reads("read-only", none, listLabels),
  labelsOf: reads("read-only", () => [is.list(is.text(128), 1_000_000)], labelsOf),
  ownAddresses: reads("read-only", () => [is.list(is.text(128), 1_000_000)], ownAddresses),
  setLabel: writes("read-only", () => [is.text(128), is.text(1024)], setLabel),
  removeLabel: writes("read-only", () => [is.text(128)], removeLabel),

  usage: reads("read-only", none, readUsage),
  propose: writes("read-only", () => [grantChange()], propose),
  tighten: writes("read-only", () => [grantChange()], tighten),
  approveInClient: writes("spend", () => [is.text(128)], approveInClient),
  freeze: writes("read-only", none, freeze),
  lock: writes("read-only", none, lock),
  terms: reads("read-only", none, ({ profile }) => ({ ...TERMS, accepted: termsAccepted(profile) })),
  acceptTerms: writes("spend", () => [is.text(128)], acceptTerms),

  // Each intent is ruled on in the transaction that would sign it. Recording a confirmation needs no access.
  advance: steps(
    "read-only",
    () => [z.enum(Object.keys(INTENTS) as IntentKind[]), z.looseObject({}), observations()],
    advanceIntent,
    { permitted: (permit, kind, request) => INTENTS[kind].permitted(permit, request as never), about: describeIntent },
  ),
  observe: writes("read-only", () => [is.list(accountReport(), 1000)], observeOnSameNode, anyPermit),
  isUndecided: reads("read-only", () => [is.hash()], isUndecided),
  releaseBlock: writes("read-only", () => [is.hash(), z.boolean()], releaseOwnBlock, anyPermit),
  notePublishFailure: writes("read-only", () => [is.hash(), z.int().min(100).max(999).nullable()], noteOwnFailure),
  findPublishFailure: reads("read-only", () => [is.hash()], findPublishFailure),
  leavePayment: writes(
    ({ payments }, requestId) => payments.has(requestId) ? "read-only" : "spend",
    () => [is.text(128)],
    leavePayment,
    { permitted: (permit, requestId) => permit.intent === "pay" && permit.requestId === requestId },
  ),
  noteNodeClock: steps("read-only", () => [is.time()], noteNodeClock),
  unsettledAccounts: reads("read-only", none, unsettledAccounts),
  accountQuery: reads("read-only", () => [is.index()], accountQuery),
  pool: reads("read-only", none, readPool),
  findReceived: reads("read-only", () => [is.index(), is.hash()], findReceived),
  saveWork: notes("receive", () => [is.hash(), is.workOrder(), is.hex(8)], saveFoundWork, anyPermit),
  signMessage: steps("spend", () => [is.index(), z.instanceof(Uint8Array)], signMessage),

  createInvoice: steps(
    "receive",
    () => [
      z.strictObject({
        id: is.text(128).min(1),
        amountRaw: is.raw().positive().optional(),
        memo: is.text(1000).optional(),
        lifeMs: is.time().optional(),
      }),
    ],
    createInvoice,
    {
      permitted: (permit, { id, amountRaw }) =>
        permit.intent === "invoice" && permit.id === id && permit.amountRaw === amountRaw,
      about: ({ id }) => ({ invoice: id }),
    },
  ),
  getInvoice: reads("read-only", () => [is.text(128)], getInvoice, receivePermit),
  listInvoices: reads(
    "read-only",
    () => [
      z.strictObject({ ...page(), status: z.enum(INVOICE_STATUSES).optional() }),
    ],
    listInvoices,
  ),
  cancelInvoice: writes("receive", () => [is.text(128)], cancelInvoice),
  noteSeen: hearsay("read-only", () => [is.list(sighting(), 3000)], noteSeen),
  noteChecked: hearsay("read-only", () => [addressCheck()], noteChecked),
  renewListener: hearsay("read-only", () => [listenerReport()], renewListener),
  listenerProblem: reads("read-only", none, listenerProblem),
  pendingFunds: reads("read-only", none, pendingFunds),
  watchTargets: reads("read-only", () => [targetQuery()], watchTargets),
  receivingJobs: reads("read-only", () => [jobQuery()], receivingJobs, receivePermit),
  uncountedRun: writes("read-only", () => [is.index()], uncountedRun, receivePermit),
  countRun: writes(
    "read-only",
    () => [
      is.index(),
      is.list(z.strictObject({ transaction: is.transaction(), send: is.transaction().optional() }), 1000).min(1),
    ],
    countRun,
    receivePermit,
  ),
  pendingForwards: reads("receive", () => [is.index()], pendingForwards, receivePermit),
  finishReconciling: writes("receive", () => [is.index(), is.list(is.hash(), 1000)], finishReconciling, receivePermit),
  nextStretch: steps("receive", none, nextStretch, invoicePermit),
  adoptOpened: steps("receive", () => [is.list(is.index(), 1000)], adoptOpened, invoicePermit),
  nextInvoice: reads("receive", () => [is.text(128)], nextInvoice, invoicePermit),
  nextInvoiceKeys: steps("receive", () => [z.int().positive()], nextInvoiceKeys, invoicePermit),
  noteIssuedElsewhere: steps("receive", () => [is.list(is.index(), 50)], noteIssuedElsewhere, invoicePermit),
  finishStretch: writes("receive", () => [is.index()], finishStretch, invoicePermit),

  getRecord: reads("read-only", () => [is.text(128)], getRecord),
  listRecords: reads("read-only", () => [
    z.strictObject({
      ...page(),
      status: z.enum(["reserved", "signed", "published", "unknown", "failed"]).optional(),
      recipient: is.text(1024).optional(),
      budget: is.text(64).optional(),
      sinceMs: z.int().optional(),
      beforeMs: z.int().optional(),
      brief: z.boolean().optional(),
    }),
  ], listRecords),
  listReceipts: reads("read-only", () => [z.strictObject({ ...page(), kind: is.text(128).optional() })], listReceipts),
  verifyAudit: steps(
    "read-only",
    () => [is.text(4096).optional()],
    ({ vault }, anchor?: string) => verifyAudit(vault, anchor),
  ),

  readCheckpoint: reads("read-only", () => [is.text(128)], ({ sql }, digest: string) => readCheckpoint(sql, digest)),
  saveCheckpoint: notes(
    "read-only",
    () => [is.text(128), z.record(is.text(128), z.string().regex(/^\d{1,20}$/))],
    saveCheckpoint,
  ),
  readDirectoryCopy: steps(
    "read-only",
    () => [is.time().nullable()],
    ({ vault }, knownAt: number | null) => vault.database.read((sql) => readDirectoryCopy(sql, knownAt)),
  ),
  saveDirectoryCopy: notes("read-only", () => [is.time(), z.string().nullable()], saveDirectoryCopy),
};

type Functions = typeof AGENT_FUNCTIONS;

export type AgentApi =
  & {
    [Name in Exclude<keyof Functions, "advance">]: Functions[Name] extends Row<infer Args, infer Result>
      ? (...args: Args) => Promise<Result>
      : never;
  }
  & {
    advance<Kind extends IntentKind>(
      kind: Kind,
      request: IntentRequest<Kind>,
      observations: Observations,
    ): Promise<Step<IntentResult<Kind>>>;
  };

/** Validates one call, fixes its principal, checks its access and runs it. `client` is the name that the caller gave. */
export async function callAgentFunction(call: Call, name: string, given: unknown[], client?: string): Promise<unknown> {
  if (!Object.hasOwn(AGENT_FUNCTIONS, name)) {
    throw new AttoError("UNKNOWN_OPERATION", "The vault has no such function.");
  }
  const row = AGENT_FUNCTIONS[name as keyof Functions] as unknown as Row<unknown[]>;
  const args = parseArguments(name, row.args, given);
  const { vault, sandbox, sandbox: { permit } } = call;
  const principal: Principal = Object.freeze({
    ...call.principal,
    ...(client !== undefined && { client: plainText(client).slice(0, 100) }),
    ...(permit && row.permitted?.(permit, ...args) && { actor: "owner", ...(permit.intent === "pay" && { permit }) }),
  });
  const needed = typeof row.needs === "function" ? row.needs(sandbox, ...args) : row.needs;
  const admit = needed === "read-only" ? ADMIT_ANYONE : (tx: Tx) => requireAccess(tx, needed);
  try {
    return await row.run({ vault, principal, sandbox }, admit, ...args);
  } catch (error) {
    if (!(error instanceof AttoError && traitsOf(error).audited)) throw error;
    const facts = { ...row.about?.(...args), code: error.code, why: error.message };
    await writing({ vault, principal }, (tx) => recordUnlessFlooded(tx, "refused", facts));
    throw error;
  }
}

/** The same functions for a caller in this thread. */
export function createAgentApi(ctx: CallContext, started: EndpointSettings): AgentApi {
  const call = { ...ctx, sandbox: { started, blocks: new Set<Hex>(), payments: new Set<string>() } };
  const bind = (name: string) => (...args: unknown[]) => callAgentFunction(call, name, args);
  return Object.fromEntries(Object.keys(AGENT_FUNCTIONS).map((name) => [name, bind(name)])) as AgentApi;
}

/** Opens every tool call, so that one which is not allowed fails before it asks the node anything. */
function admit(tx: Tx & Call, { duringReset }: { tool: string; access: Access; duringReset: boolean }) {
  if (!duringReset) requireAccess(tx, "read-only");
  requireSameEndpoints(tx, tx.sandbox.started);
  return tx.profile.settings;
}

async function advanceIntent(call: Call, kind: IntentKind, given: object, seen: Observations) {
  const { started, blocks, payments } = call.sandbox;
  const [request] = parseArguments(kind, INTENTS[kind].request, [given]) as [IntentRequest<IntentKind>];
  for (const hash of [...seen.offered, ...seen.gaveUp, ...seen.confirmed ? [seen.confirmed] : []]) {
    requireOwnBlock(call, hash);
  }
  const step = await advance(call, started, kind, request, seen);
  if (step.next === "publish") remember(blocks, step.hash);
  if (kind === "pay") remember(payments, (request as IntentRequest<"pay">).requestId);
  return step;
}

function describeIntent(kind: IntentKind, request: Partial<IntentRequest<"pay">>): object {
  const { requestId, destination, destinationLabel, destinationIndex, amount, unit } = request;
  const payee = (destination ?? destinationLabel ?? destinationIndex)?.toString().slice(0, 200);
  return { intent: kind, requestId, payee, amount, unit };
}

function remember(set: Set<string>, item: string): void {
  set.delete(item);
  if (set.add(item).size > MAX_REMEMBERED) set.delete(set.values().next().value!);
}

function requireOwnBlock({ sandbox }: Call, hash: Hex): void {
  if (sandbox.blocks.has(hash)) return;
  throw new AttoError("INVALID_INPUT", "Only the sandbox that was given a block to publish may report on it.");
}

function releaseOwnBlock(tx: Tx & Call, hash: Hex, refused: boolean): Promise<void> {
  requireOwnBlock(tx, hash);
  return releaseBlock(tx, hash, refused);
}

function noteOwnFailure(tx: Tx & Call, hash: Hex, httpStatus: number | null): Promise<void> {
  requireOwnBlock(tx, hash);
  return notePublishFailure(tx, hash, httpStatus);
}

function observeOnSameNode(tx: Tx & Call, reports: AccountReport[]) {
  requireSameEndpoints(tx, tx.sandbox.started);
  return observe(tx, reports);
}

async function isUndecided(tx: Tx, hash: Hex): Promise<boolean> {
  return (await findBlock(tx, hash))?.state === "signed";
}

async function accountQuery(tx: Tx, index: number) {
  return (await queriesFor(await loadSigningState(tx), [await loadAccount(tx, index)]))[0]!;
}

function saveFoundWork(sql: Sql, publicKey: Hex, order: WorkOrder, work: Hex): Promise<void> {
  return saveWork({ sql }, publicKey, order, work);
}
