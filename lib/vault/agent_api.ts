// Everything that a sandbox can ask of the vault. Whoever calls may have been taken over, so nothing here returns a
// secret, loosens the grant or signs bytes that it is given.

import * as z from "zod/v4";
import * as is from "./rpc/schemas.ts";
import { MAX_BATCH_ROWS } from "../core/batch_ids.ts";
import { ERROR_TRAITS, type ErrorCode } from "../core/error_codes.ts";
import { AttoError, type Failure } from "../core/errors.ts";
import type { Permit } from "../core/principal.ts";
import type { Hex } from "../protocol/hex.ts";
import { MAX_SITE_LENGTH } from "../protocol/sites.ts";
import type { WorkOrder } from "../protocol/work.ts";
import type { Sql } from "../storage/database.ts";
import { loadAccount, saveWork } from "./accounts/accounts.ts";
import { deactivateAddress, deriveAddress, listAddresses, requireAddress } from "./accounts/addresses.ts";
import { labelsOf, listLabels, removeLabel, setLabel } from "./accounts/labels.ts";
import { signMessage } from "./accounts/messages.ts";
import { ownAddresses } from "./accounts/payees.ts";
import { logCall } from "./audit/call_log.ts";
import { pageOfEvents } from "./audit/event_cursor.ts";
import { EVENT_TYPES } from "./audit/public_events.ts";
import { listReceipts, verifyAudit } from "./audit/verify.ts";
import { type CallContext, reading, type Tx } from "./context.ts";
import { type Access, ACCESS_LEVELS } from "./db/grant_terms.ts";
import { type Checkpoint, readCheckpoint, readDirectoryCopy, saveCheckpoint, saveDirectoryCopy } from "./db/notes.ts";
import { agentOf } from "./db/ownership.ts";
import { readPrice, requirePricedNetwork, savePrice } from "./db/prices.ts";
import { accessNow, requireAccess } from "./grant/access.ts";
import { approveInClient } from "./grant/approvals.ts";
import { budgetName } from "./grant/budgets.ts";
import { requireSite } from "./grant/decide.ts";
import { propose, tighten } from "./grant/proposals.ts";
import { configure, type EndpointSettings, requireSameEndpoints } from "./grant/settings.ts";
import { freeze, lock } from "./grant/stops.ts";
import { acceptTerms, TERMS, termsAccepted } from "./grant/terms.ts";
import { cancelInvoice, createInvoice } from "./invoices/create.ts";
import { listenerProblem, noteChecked, noteSeen, pendingFunds } from "./invoices/pending.ts";
import { getInvoice, INVOICE_STATUSES, listInvoices } from "./invoices/queries.ts";
import { finishReconciling, pendingForwards, uncountedRun } from "./invoices/reconcile.ts";
import { dueRefunds } from "./invoices/refunds.ts";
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
import { findPublishFailure } from "./journal/publish_failures.ts";
import { abandonPurchase, findPurchase, MAX_ANSWER_LENGTH, saveAnswer } from "./journal/purchases.ts";
import { getRecord, listRecords } from "./journal/queries.ts";
import { GROUPINGS, summarize } from "./journal/summary.ts";
import { readPool, readSituation, readStatus } from "./profile/status.ts";
import { readUsage } from "./profile/usage.ts";
import { advanceIntent, describeIntent, INTENTS, noteOwnFailure, releaseOwnBlock } from "./rpc/intents.ts";
import {
  type Call,
  notes,
  notesFromNode,
  reads,
  type Row,
  runRow,
  type SandboxState,
  steps,
  writes,
} from "./rpc/rows.ts";
import type { IntentKind, IntentRequest, IntentResult } from "./signing/advance.ts";
import { confirmPurchase, openPurchases } from "./signing/buy.ts";
import { leaveBatch, nextRows, openBatch, withdrawRequest } from "./signing/batches.ts";
import type { Observations, Step } from "./signing/effects.ts";
import { type AccountReport, observe, unsettledAccounts } from "./signing/observe.ts";
import { leaveApproved } from "./signing/pay_approved.ts";
import { findReceived } from "./signing/receive.ts";
import { leavePayment } from "./signing/resume_payment.ts";
import { loadSigningState, queriesFor } from "./signing/state.ts";
import { countRun } from "./signing/sweep.ts";

/** Any permit shows that the owner is there, and so may read every agent's records. */
const anyPermit = { permitted: () => true };
const actingPermit = { permitted: ({ intent }: Permit) => intent !== "read" };
const receivePermit = { permitted: ({ intent }: Permit) => intent === "receive" };
const coversBatch = (permit: Permit, batchId: string) => permit.intent === "batch" && permit.batchId === batchId;
const invoicePermit = { permitted: ({ intent }: Permit) => intent === "invoice" };

/** A sandbox may finish a payment that it was allowed to begin, whatever its access is now. */
const ofOwnPayment = ({ payments }: SandboxState, requestId: string, ..._rest: unknown[]): Access =>
  payments.has(requestId) ? "read-only" : "spend";

/** One row for each function: the access that it needs, the schemas of its arguments, and what it does. */
export const AGENT_FUNCTIONS = {
  admit: reads(
    (_sandbox, { access }) => access,
    () => [
      z.strictObject({ tool: is.text(64), access: z.enum(ACCESS_LEVELS), duringReset: z.boolean() }),
    ],
    admit,
    { ...actingPermit, about: ({ tool }) => ({ tool }) },
  ),
  logCall: steps(
    "read-only",
    () => [z.strictObject({ tool: is.text(64), outcome: is.text(64), durationMs: z.int() })],
    logCall,
    actingPermit,
  ),
  status: reads("read-only", is.none, readStatus, anyPermit),
  situation: reads("read-only", is.none, (tx) => readSituation(tx, tx.sandbox.started), receivePermit),
  configure: writes("spend", () => [is.settingsChange()], configure),

  listAddresses: reads("read-only", () => [z.enum(["saved", "active"]).optional()], listAddresses),
  requireAddress: reads("read-only", () => [is.index()], requireAddress),
  deriveAddress: steps("receive", () => [is.index().or(z.literal("next")), z.literal(true).optional()], deriveAddress),
  deactivateAddress: writes("receive", () => [is.index()], deactivateAddress),
  listLabels: reads("read-only", is.none, listLabels),
  labelsOf: reads("read-only", () => [is.list(is.text(128), 1_000_000)], labelsOf),
  ownAddresses: reads("read-only", () => [is.list(is.text(128), 1_000_000)], ownAddresses, anyPermit),
  setLabel: writes("read-only", () => [is.text(128), is.text(1024)], setLabel),
  removeLabel: writes("read-only", () => [is.text(128)], removeLabel),

  usage: reads("read-only", is.none, readUsage, anyPermit),
  propose: writes("read-only", () => [is.grantChange()], propose),
  tighten: writes("read-only", () => [is.grantChange()], tighten),
  approveInClient: writes("spend", () => [is.text(128)], approveInClient),
  withdrawQuestion: writes("read-only", () => [is.text(128)], withdrawRequest),
  freeze: writes("read-only", is.none, freeze),
  lock: writes("read-only", is.none, lock),
  terms: reads("read-only", is.none, ({ profile }) => ({ ...TERMS, accepted: termsAccepted(profile) })),
  readPrice: reads("read-only", is.none, readPrice),
  savePrice: notesFromNode("read-only", () => [is.price()], savePrice),
  requirePricedNetwork: reads("read-only", is.none, requirePricedNetwork),
  acceptTerms: writes("spend", () => [is.text(128)], acceptTerms),

  // Each intent is ruled on in the transaction that would sign it. Recording a confirmation needs no access.
  advance: steps(
    "read-only",
    () => [z.enum(Object.keys(INTENTS) as IntentKind[]), z.looseObject({}), is.observations()],
    advanceIntent,
    { permitted: (permit, kind, request) => INTENTS[kind].permitted(permit, request as never), about: describeIntent },
  ),
  observe: writes("read-only", () => [is.list(is.accountReport(), 1000)], observeOnSameNode, actingPermit),
  isUndecided: reads("read-only", () => [is.hash()], isUndecided),
  releaseBlock: writes("read-only", () => [is.hash(), z.boolean()], releaseOwnBlock, actingPermit),
  notePublishFailure: writes("read-only", () => [is.hash(), z.int().min(100).max(999).nullable()], noteOwnFailure),
  findPublishFailure: reads("read-only", () => [is.hash()], findPublishFailure),
  leavePayment: writes(
    ofOwnPayment,
    () => [is.text(128)],
    leavePayment,
    { permitted: (permit, requestId) => permit.intent === "pay" && permit.requestId === requestId },
  ),
  openBatch: writes(
    "spend",
    () => [
      z.strictObject({
        batchId: is.text(128),
        payments: is.list(is.batchPayment(), MAX_BATCH_ROWS).min(1).optional(),
        budget: is.text(64).optional(),
      }),
    ],
    openBatch,
    {
      // The owner stores a batch before giving its permit, so a sandbox never supplies rows in the owner's name.
      permitted: (permit, { batchId, payments }) => !payments && coversBatch(permit, batchId),
      about: ({ batchId, budget }) => ({ requestId: batchId, budget: budget && budgetName(budget) }),
    },
  ),
  nextRows: reads("read-only", () => [is.text(128), z.int().min(0)], nextRows, { permitted: coversBatch }),
  leaveBatch: writes("read-only", () => [is.text(128)], leaveBatch, { permitted: coversBatch }),
  leaveApproved: writes("read-only", () => [z.int(), z.enum(Object.keys(ERROR_TRAITS) as ErrorCode[])], leaveApproved),
  admitSite: reads("spend", () => [is.text(MAX_SITE_LENGTH)], requireSite, { about: (site) => ({ site }) }),
  findPurchase: reads("read-only", () => [is.text(128), is.digest()], findPurchase),
  saveAnswer: writes(ofOwnPayment, () => [is.text(128), is.text(MAX_ANSWER_LENGTH)], saveAnswer),
  confirmPurchase: writes(ofOwnPayment, () => [is.text(128)], confirmOnSameNode),
  abandonPurchase: writes(ofOwnPayment, () => [is.text(128)], abandonPurchase),
  openPurchases: reads("read-only", is.none, openPurchases),
  noteNodeClock: steps("read-only", () => [is.time()], noteNodeClock),
  noteService: steps(
    "read-only",
    () => [z.enum(["node", "work"]), is.failure().nullable()],
    ({ vault }, service: "node" | "work", failure: Failure | null) => vault.health?.report(service, failure),
  ),
  unsettledAccounts: reads("read-only", is.none, unsettledAccounts),
  accountQuery: reads("read-only", () => [is.index()], accountQuery),
  pool: reads("read-only", is.none, readPool),
  findReceived: reads("read-only", () => [is.index(), is.hash()], findReceived),
  saveWork: notes("receive", () => [is.hash(), is.workOrder(), is.hex(8)], saveFoundWork, actingPermit),
  openKey: steps("read-only", is.none, openKeyAhead),
  signMessage: steps("spend", () => [is.index(), z.instanceof(Uint8Array)], signMessage),

  createInvoice: steps(
    "receive",
    () => [
      z.strictObject({
        id: is.text(128).min(1),
        amountRaw: is.raw().positive().optional(),
        usd: is.text(100).optional(),
        price: is.price().optional(),
        memo: is.text(1000).optional(),
        lifeMs: is.time().optional(),
      }),
    ],
    createInvoice,
    {
      permitted: (permit, { id, amountRaw, usd }) =>
        permit.intent === "invoice" && permit.id === id && permit.amountRaw === amountRaw && permit.usd === usd,
      about: ({ id }) => ({ invoice: id }),
    },
  ),
  getInvoice: reads("read-only", () => [is.text(128)], getInvoice, anyPermit),
  listInvoices: reads(
    "read-only",
    () => [
      z.strictObject({ ...is.page(), status: z.enum(INVOICE_STATUSES).optional() }),
    ],
    listInvoices,
    anyPermit,
  ),
  dueRefunds: reads("read-only", () => [is.text(128)], dueRefunds),
  cancelInvoice: writes("receive", () => [is.text(128)], cancelInvoice),
  noteSeen: notesFromNode("read-only", () => [is.list(is.sighting(), 3000)], noteSeen),
  noteChecked: notesFromNode("read-only", () => [is.addressCheck()], noteChecked),
  renewListener: notesFromNode("read-only", () => [is.listenerReport()], renewListener),
  listenerProblem: reads("read-only", is.none, listenerProblem),
  pendingFunds: reads("read-only", is.none, pendingFunds),
  watchTargets: reads("read-only", () => [is.targetQuery()], watchTargets),
  receivingJobs: reads("read-only", () => [is.jobQuery()], receivingJobs, receivePermit),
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
  nextStretch: steps("receive", is.none, nextStretch, invoicePermit),
  adoptOpened: steps("receive", () => [is.list(is.index(), 1000)], adoptOpened, invoicePermit),
  nextInvoice: reads("receive", () => [is.text(128)], nextInvoice, invoicePermit),
  nextInvoiceKeys: steps("receive", () => [z.int().positive()], nextInvoiceKeys, invoicePermit),
  noteIssuedElsewhere: steps("receive", () => [is.list(is.index(), 50)], noteIssuedElsewhere, invoicePermit),
  finishStretch: writes("receive", () => [is.index()], finishStretch, invoicePermit),

  getRecord: reads("read-only", () => [is.text(128)], getRecord, anyPermit),
  listRecords: reads(
    "read-only",
    () => [
      z.strictObject({
        ...is.page(),
        status: z.enum(["reserved", "signed", "published", "unknown", "failed"]).optional(),
        recipient: is.text(1024).optional(),
        budget: is.text(64).optional(),
        sinceMs: z.int().optional(),
        beforeMs: z.int().optional(),
        brief: z.boolean().optional(),
      }),
    ],
    listRecords,
    anyPermit,
  ),
  summarize: reads(
    "read-only",
    () => [z.strictObject({ sinceMs: z.int(), beforeMs: z.int(), by: z.enum(GROUPINGS) }).partial()],
    summarize,
    anyPermit,
  ),
  listReceipts: reads(
    "read-only",
    () => [z.strictObject({ ...is.page(), kind: is.text(128).optional() })],
    listReceipts,
    anyPermit,
  ),
  pageOfEvents: steps(
    "read-only",
    () => [z.strictObject({ cursor: is.text(64).optional(), types: is.list(z.enum(EVENT_TYPES), 20).optional() })],
    pageOfEvents,
    anyPermit,
  ),
  verifyAudit: steps(
    "read-only",
    () => [is.text(4096).optional()],
    ({ vault }, anchor?: string) => verifyAudit(vault, anchor),
  ),

  readCheckpoint: reads(
    "read-only",
    () => [is.digest()],
    (tx, digest: string) => readCheckpoint(tx.sql, digest, agentOf(tx)),
  ),
  saveCheckpoint: notes(
    "read-only",
    () => [is.digest(), z.record(is.text(128), z.string().regex(/^\d{1,20}$/))],
    ({ sql, agent }, digest: string, heights: Checkpoint) => saveCheckpoint(sql, digest, heights, agent),
  ),
  readDirectoryCopy: steps(
    "read-only",
    () => [is.time().nullable()],
    ({ vault }, knownAt: number | null) => vault.database.read((sql) => readDirectoryCopy(sql, knownAt)),
  ),
  saveDirectoryCopy: notes(
    "read-only",
    () => [is.time(), z.string().nullable()],
    ({ sql }, at: number, snapshot: string | null) => saveDirectoryCopy(sql, at, snapshot),
  ),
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

/** `client` is the name that the caller gave. */
export async function callAgentFunction(call: Call, name: string, given: unknown[], client?: string): Promise<unknown> {
  if (!Object.hasOwn(AGENT_FUNCTIONS, name)) {
    throw new AttoError("UNKNOWN_OPERATION", "The vault has no such function.");
  }
  const row = AGENT_FUNCTIONS[name as keyof Functions] as unknown as Row<unknown[]>;
  return await runRow(row, call, name, given, client);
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

function observeOnSameNode(tx: Tx & Call, reports: AccountReport[]) {
  requireSameEndpoints(tx, tx.sandbox.started);
  return observe(tx, reports);
}

function confirmOnSameNode(tx: Tx & Call, requestId: string) {
  requireSameEndpoints(tx, tx.sandbox.started);
  return confirmPurchase(tx, requestId);
}

async function isUndecided(tx: Tx, hash: Hex): Promise<boolean> {
  return (await findBlock(tx, hash))?.state === "signed";
}

async function accountQuery(tx: Tx, index: number) {
  return (await queriesFor(await loadSigningState(tx), [await loadAccount(tx, index)]))[0]!;
}

function saveFoundWork({ sql }: { sql: Sql }, publicKey: Hex, order: WorkOrder, work: Hex): Promise<void> {
  return saveWork({ sql }, publicKey, order, work);
}

/** A key file takes a second to open, which the first payment need not wait for. A keychain might prompt, and is left. */
async function openKeyAhead(call: Call): Promise<void> {
  const { keys } = call.vault;
  const { profile, access } = await reading(call, (tx) => ({ profile: tx.profile, access: accessNow(tx) }));
  if (access === "read-only" || profile.wallet?.store !== "file" || !keys.source.hasPassphraseFile) return;
  // A failure is reported to the call that needs the key.
  keys.load(profile).catch(() => {});
}
