import { AttoError, traitsOf } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import type { Hex } from "../protocol/hex.ts";
import type { WorkOrder } from "../protocol/work.ts";
import type { Sql } from "../storage/database.ts";
import { loadAccount, saveWork } from "./accounts/accounts.ts";
import { deactivateAddress, deriveAddress, listAddresses, requireAddress } from "./accounts/addresses.ts";
import { labelsOf, listLabels, removeLabel, setLabel } from "./accounts/labels.ts";
import { signMessage } from "./accounts/messages.ts";
import { type CallNote, logCall } from "./audit/call_log.ts";
import { recordUnlessFlooded } from "./audit/receipts.ts";
import { listReceipts, verifyAudit } from "./audit/verify.ts";
import { type CallContext, reading, type Tx, writing } from "./context.ts";
import type { Access } from "./db/grant_terms.ts";
import { readCheckpoint, readDirectoryCopy, saveCheckpoint, saveDirectoryCopy } from "./db/notes.ts";
import { requireAccess } from "./grant/access.ts";
import { approveInClient } from "./grant/approvals.ts";
import { propose, tighten } from "./grant/proposals.ts";
import { changedEndpoints, configure, type EndpointSettings, requireSameEndpoints } from "./grant/settings.ts";
import { freeze, lock } from "./grant/stops.ts";
import { acceptTerms, TERMS, termsAccepted } from "./grant/terms.ts";
import { createInvoice, type InvoiceOrder } from "./invoices/create.ts";
import { getInvoice, listInvoices } from "./invoices/queries.ts";
import { countRun, finishReconciling, pendingForwards, uncountedRun } from "./invoices/reconcile.ts";
import { adoptOpened, finishStretch, nextInvoiceKeys, nextStretch, noteIssuedElsewhere } from "./invoices/search.ts";
import { watchedInvoice, watchedInvoices } from "./invoices/watching.ts";
import { findBlock } from "./journal/blocks.ts";
import { noteNodeClock } from "./journal/node_clock.ts";
import { getRecord, listRecords } from "./journal/queries.ts";
import { readPool, readSituation, readStatus } from "./profile/status.ts";
import { readUsage } from "./profile/usage.ts";
import { advance, type IntentKind, type IntentRequest } from "./signing/advance.ts";
import type { Observations } from "./signing/effects.ts";
import { type AccountReport, observe, unsettledAccounts } from "./signing/observe.ts";
import type { PaymentRequest } from "./signing/order.ts";
import { findReceived } from "./signing/receive.ts";
import { leavePayment, releaseBlock } from "./signing/release.ts";
import { loadSigningState, queriesFor } from "./signing/state.ts";

export type Admission = { tool: string; client: string; access: Access; duringReset: boolean };
export type AgentApi = ReturnType<typeof createAgentApi>;

/**
 * All that crosses the door. Nothing here returns a secret, loosens the grant or signs bytes that it is given, and
 * each function checks its own rights: whoever calls it may have been taken over.
 */
export function createAgentApi(ctx: CallContext, started: EndpointSettings) {
  const { vault, principal } = ctx;
  const audited = async <T>(about: object, attempt: Promise<T>): Promise<T> => {
    try {
      return await attempt;
    } catch (error) {
      if (!(error instanceof AttoError && traitsOf(error).audited)) throw error;
      await writing(
        ctx,
        (tx) => recordUnlessFlooded(tx, "refused", { ...about, code: error.code, why: error.message }),
      );
      throw error;
    }
  };
  type Action<Args extends unknown[], T> = (tx: Tx, ...args: Args) => T | Promise<T>;
  const reads = <Args extends unknown[], T>(action: Action<Args, T>) => (...args: Args) =>
    reading(ctx, (tx) => action(tx, ...args));
  const writes = <Args extends unknown[], T>(action: Action<Args, T>) => (...args: Args) =>
    audited({}, writing(ctx, (tx) => action(tx, ...args)));
  const notes = <Args extends unknown[], T>(action: (sql: Sql, ...args: Args) => Promise<T>) => (...args: Args) =>
    vault.database.write((sql) => action(sql, ...args), { durable: false });

  return {
    /** Opens every tool call. */
    admit({ tool, client, access, duringReset }: Admission) {
      principal.client = plainText(`${client}`).slice(0, 100);
      const admission = reading(ctx, (tx) => {
        if (!duringReset) requireAccess(tx, access);
        const { settings } = tx.profile;
        return { settings, restartRequired: changedEndpoints(started, settings).length > 0 };
      });
      return audited({ tool: clip(tool) }, admission);
    },
    logCall: (note: CallNote) => Promise.resolve(logCall(ctx, note)),
    status: reads(readStatus),
    situation: reads((tx) => readSituation(tx, started)),
    configure: writes(configure),

    listAddresses: reads((tx, which: "saved" | "active") => listAddresses(tx, which === "active" ? which : "saved")),
    requireAddress: reads(requireAddress),
    deriveAddress: (index: number | "next", active?: true) => audited({}, deriveAddress(ctx, index, active)),
    deactivateAddress: writes(deactivateAddress),
    listLabels: reads(listLabels),
    labelsOf: reads(labelsOf),
    setLabel: writes(setLabel),
    removeLabel: writes(removeLabel),

    usage: reads(readUsage),
    propose: writes(propose),
    tighten: writes(tighten),
    approveInClient: writes(approveInClient),
    freeze: writes(freeze),
    lock: writes(lock),
    terms: reads(({ profile }) => ({ ...TERMS, accepted: termsAccepted(profile) })),
    acceptTerms: writes(acceptTerms),

    advance: <Kind extends IntentKind>(kind: Kind, request: IntentRequest<Kind>, observations: Observations) =>
      audited(describe(kind, request), advance(ctx, started, kind, request, observations)),
    observe: writes((tx, reports: AccountReport[]) => {
      requireSameEndpoints(tx, started);
      return observe(tx, reports);
    }),
    noteNodeClock: (nodeNow: number) => noteNodeClock(ctx, nodeNow),
    isUndecided: reads(async (tx, hash: Hex) => (await findBlock(tx, hash))?.state === "signed"),
    releaseBlock: writes(releaseBlock),
    leavePayment: writes(leavePayment),
    unsettledAccounts: reads(unsettledAccounts),
    accountQuery: reads(async (tx, index: number) =>
      (await queriesFor(await loadSigningState(tx), [await loadAccount(tx, index)]))[0]!
    ),
    pool: reads(readPool),
    findReceived: reads(findReceived),
    saveWork: notes((sql, publicKey: Hex, order: WorkOrder, work: Hex) => saveWork({ sql }, publicKey, order, work)),
    signMessage: (index: number, message: Uint8Array) => audited({}, signMessage(ctx, index, message)),

    createInvoice: (order: InvoiceOrder) => audited({ invoice: clip(order.id) }, createInvoice(ctx, order)),
    getInvoice: reads(getInvoice),
    listInvoices: reads(listInvoices),
    watchedInvoice: reads(watchedInvoice),
    watchedInvoices: reads(watchedInvoices),
    uncountedRun: reads(uncountedRun),
    countRun: writes(countRun),
    pendingForwards: reads(pendingForwards),
    finishReconciling: writes(finishReconciling),
    nextStretch: () => nextStretch(ctx),
    adoptOpened: (indexes: number[]) => adoptOpened(ctx, indexes),
    nextInvoiceKeys: (id: string) => nextInvoiceKeys(ctx, id),
    noteIssuedElsewhere: writes(noteIssuedElsewhere),
    finishStretch: writes(finishStretch),

    getRecord: reads(getRecord),
    listRecords: reads(listRecords),
    listReceipts: reads(listReceipts),
    verifyAudit: (anchor?: string) => verifyAudit(vault, anchor),

    readCheckpoint: (digest: string) => vault.database.read((sql) => readCheckpoint(sql, digest)),
    saveCheckpoint: notes(saveCheckpoint),
    readDirectoryCopy: (knownAt: number | null) => vault.database.read((sql) => readDirectoryCopy(sql, knownAt)),
    saveDirectoryCopy: notes(saveDirectoryCopy),
  };
}

function clip(text: unknown): string | undefined {
  return text === undefined ? undefined : `${text}`.slice(0, 200);
}

function describe(kind: IntentKind, request: object): object {
  const { requestId, destination, destinationLabel, destinationIndex, amount, unit } = request as Partial<
    PaymentRequest
  >;
  const payee = destination ?? destinationLabel ?? destinationIndex;
  return { intent: clip(kind), requestId: clip(requestId), payee: clip(payee), amount: clip(amount), unit: clip(unit) };
}
