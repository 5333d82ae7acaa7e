import { AttoError } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";
import { type CallContext, currentProfile, reading, type Tx, writing } from "./context.ts";
import * as stops from "./grant/stops.ts";

// All that the terminal, the dashboard and the demo use of the vault. Each function opens its own transactions. One
// that takes an `Owner` needs a person at a terminal; one that takes a `CallContext` checks its caller's rights.

export { type CallContext, createOwner, currentProfile, type Owner, type Principal, type Vault } from "./context.ts";
export { type Cap, capRaw, changedGrant, checkedCap, hasExpired, STARTING_GRANT } from "./db/grant_terms.ts";
export { MAX_INLINE_RECIPIENTS } from "./db/allowlists.ts";
export { newProfile, requireNoReset, requireWallet } from "./db/profile_row.ts";
export { requirePricedNetwork } from "./db/prices.ts";
export { PASSPHRASE_VARIABLE } from "./keys/passphrase_variable.ts";
export { defaultCliDirectory } from "./legacy/original_entry.ts";
export { hasOriginal } from "./db/import_marker.ts";
export { APPROVAL_LIFE_MS } from "./grant/approvals.ts";
export { loosenedParts } from "./grant/review.ts";
export { agentName, ownGrant } from "./grant/agent_grants.ts";
export { budgetName } from "./grant/budgets.ts";
export { IDLE_LOCK_MS, UNLOCK_LIMIT_MS } from "./keys/key_holder.ts";
export { passphraseFromEnvironment } from "./keys/key_file.ts";
export { atLine, labelKey, MAX_LABELS, parseLabel } from "./accounts/labels.ts";

export { SHOWN_MOVEMENTS } from "./profile/activity.ts";

export type { OwnAddress, Payee } from "./accounts/payees.ts";
export type { BatchOutline, StoredRow } from "./db/batches.ts";
export type { BatchOrder, GivenRow } from "./signing/batch_order.ts";
export type { Label } from "./accounts/labels.ts";
export type { Grant, GrantChange, Policy } from "./db/grant_terms.ts";
export type { Profile, Settings, Wallet } from "./db/profile_row.ts";
export type { Waiting } from "./grant/approvals.ts";
export type { LockState } from "./grant/stops.ts";
export type { PauseReview } from "./grant/pause.ts";
export type { GrantReview } from "./grant/review.ts";
export type { Payment } from "./journal/payments.ts";
export type { Movement } from "./profile/activity.ts";
export type { Invoice } from "./invoices/queries.ts";
export type { Limits } from "./profile/overview.ts";
export type { PaymentFilter } from "./profile/payment_search.ts";
export type { StoreChoice } from "./profile/change_store.ts";
export type { ApprovalOutcome, PaymentDecision, ProposalDecision } from "./profile/decisions.ts";
export type { LabelLine, LabelPlan } from "./profile/label_import.ts";
export type { DestinationFacts, Ntfy, Target } from "./db/destination_rows.ts";
export type { Press } from "./notify/buttons.ts";
export type { Concern } from "./notify/concerns.ts";
export type { OpenVault } from "./profile/open_vault.ts";
export type { WalletAccount, Withdrawal, WithdrawalNote } from "./profile/withdrawal.ts";
export type { BlockNote, DerivedAccount } from "./profile/statement.ts";

/** A function whose module is loaded at its first call, so that `freeze` starts quickly. */
function lazy<Module, Args extends unknown[], T>(load: () => Promise<Module>, pick: (of: Module) => Call<Args, T>) {
  return async (...args: Args): Promise<Awaited<T>> => await pick(await load())(...args);
}

/** Like `lazy`, for a function that runs in one read transaction. */
function read<Module, Args extends unknown[], T>(
  load: () => Promise<Module>,
  pick: (of: Module) => Call<[Tx, ...Args], T>,
) {
  return async (ctx: CallContext, ...args: Args): Promise<Awaited<T>> => {
    const action = pick(await load());
    return await reading(ctx, (tx) => action(tx, ...args));
  };
}

type Call<Args extends unknown[], T> = (...args: Args) => T;

// Stopping and starting.

/** An empty profile is refused: success after a mistyped directory would pass for the real wallet's being stopped. */
function stop<T>(action: (tx: Tx) => Promise<T>): (ctx: CallContext) => Promise<T> {
  return (ctx) =>
    writing(ctx, (tx) => {
      if (tx.profile.wallet) return action(tx);
      const message = `There is no wallet in ${plainText(ctx.vault.directory)}, so nothing was stopped. ` +
        "Give the --data-dir or --profile that the server uses.";
      throw new AttoError("WALLET_NOT_INITIALIZED", message);
    });
}

const controls = () => import("./profile/controls.ts");
const custody = () => import("./profile/custody.ts");
export const freeze = stop(stops.freeze);
export const lock = stop(stops.lock);
export const readLock = (ctx: CallContext) => reading(ctx, stops.readLock);
export const unfreeze = lazy(controls, (of) => of.unfreeze);
const pause = () => import("./grant/pause.ts");
export const reviewPause = read(pause, (of) => of.reviewPause);
export const resumeAgents = lazy(pause, (of) => of.resumeAgents);
export const setSharedPhrase = lazy(pause, (of) => of.setSharedPhrase);
export const unlockServers = lazy(custody, (of) => of.unlockRunningServers);

// Payments and proposals that wait, and the grant.

const decisions = () => import("./profile/decisions.ts");
const grant = () => import("./profile/change_grant.ts");
const payments = () => import("./profile/owner_payments.ts");
export const listDecisions = lazy(decisions, (of) => of.listDecisions);
export const findDecision = lazy(decisions, (of) => of.findDecision);
export const addsAddresses = read(decisions, (of) => of.addsAddresses);
export const decidePayment = lazy(decisions, (of) => of.decidePayment);
export const carryOutApproval = lazy(decisions, (of) => of.carryOutApproval);
export const decideProposal = lazy(grant, (of) => of.decideProposal);
export const reviewChange = lazy(grant, (of) => of.reviewChange);
export const applyChange = lazy(grant, (of) => of.applyChange);
export const readPayee = read(() => import("./accounts/payees.ts"), (of) => of.readPayee);
export const ownAddresses = read(() => import("./accounts/payees.ts"), (of) => of.ownAddresses);
export const completeId = read(payments, (of) => of.completeId);
export const findPayment = read(payments, (of) => of.findOwnPayment);
export const listWithdrawals = read(() => import("./profile/withdrawal.ts"), (of) => of.listWithdrawals);
export const listWalletAccounts = read(() => import("./profile/withdrawal.ts"), (of) => of.listWalletAccounts);
export const dueRefunds = read(() => import("./invoices/refunds.ts"), (of) => of.dueRefunds);
export const requestCancel = lazy(controls, (of) => of.requestCancel);

// Batches.

const batches = () => import("./signing/batches.ts");
export const reviewBatch = read(batches, (of) => of.reviewBatch);
export const openBatch = lazy(batches, (of) => of.openReviewedBatch);

// Agents.

const agents = () => import("./profile/agents.ts");
export const listAgents = read(agents, (of) => of.listAgents);
export const reviewNewAgent = lazy(agents, (of) => of.reviewNewAgent);
export const addAgent = lazy(agents, (of) => of.addAgent);
export const removeAgent = lazy(agents, (of) => of.removeAgent);
export const issueToken = lazy(agents, (of) => of.issueToken);
export const agentOfToken = lazy(agents, (of) => of.agentOfToken);
export const revokedTokens = lazy(agents, (of) => of.revokedTokens);

// Settings, the key and the audit.

const settings = () => import("./profile/change_settings.ts");
const store = () => import("./profile/change_store.ts");
const reset = () => import("./profile/reset.ts");
export const reviewSettings = lazy(settings, (of) => of.reviewSettings);
export const applySettings = lazy(settings, (of) => of.applySettings);
export const requireNoWallet = lazy(() => import("./accounts/create_wallet.ts"), (of) => of.requireNoWallet);
export const requireKeychain = lazy(custody, (of) => of.requireKeychain);
export const addWallet = lazy(custody, (of) => of.addWallet);
export const withKeyFileOpen = lazy(custody, (of) => of.withKeyFileOpen);
export const protect = lazy(controls, (of) => of.protect);
export const revealPhrase = lazy(controls, (of) => of.revealPhrase);
export const requireMovable = lazy(store, (of) => of.requireMovable);
export const changeStore = lazy(store, (of) => of.changeStore);
export const reviewReset = lazy(reset, (of) => of.reviewReset);
export const resetWallet = lazy(reset, (of) => of.resetWallet);
export const writeBackup = lazy(() => import("./backup/backup.ts"), (of) => of.writeBackup);
export const scheduleBackups = lazy(() => import("./backup/scheduled.ts"), (of) => of.scheduleBackups);
export const unscheduleBackups = lazy(() => import("./backup/scheduled.ts"), (of) => of.unscheduleBackups);
export const backupStatus = lazy(() => import("./backup/schedule_file.ts"), (of) => of.scheduleStatus);
export const openBackup = lazy(() => import("./backup/backup_file.ts"), (of) => of.openBackup);
export const openVaultReadOnly = lazy(() => import("./profile/open_vault.ts"), (of) => of.openVaultReadOnly);
export const requireEmptyProfile = read(() => import("./backup/restore.ts"), (of) => of.requireEmptyProfile);
export const restoreBackup = lazy(() => import("./backup/restore.ts"), (of) => of.restoreBackup);
export const readRestore = read(() => import("./journal/restore_state.ts"), (of) => of.readRestore);
export const readStoredProfile: typeof import("./profile/stored_profile.ts").readStoredProfile = async (...args) =>
  await (await import("./profile/stored_profile.ts")).readStoredProfile(...args);
export const anchorAudit = lazy(controls, (of) => of.anchorAudit);
export const verifyAudit = lazy(() => import("./audit/verify.ts"), (of) => of.verifyAudit);
export const createPlayWallet = lazy(custody, (of) => of.createPlayWallet);

/** Opens the key ahead of a call, so that typing a passphrase does not count against the call's time limit. */
export async function loadKey({ vault }: Pick<CallContext, "vault">): Promise<void> {
  await vault.keys.load(await currentProfile(vault));
}

export function hasPassphraseFile({ vault }: Pick<CallContext, "vault">): boolean {
  return vault.keys.source.hasPassphraseFile;
}

// Notifications.

const destinations = () => import("./notify/destinations.ts");
export const listDestinations = read(destinations, (of) => of.listDestinations);
export const findDestination = read(destinations, (of) => of.findDestination);
export const requireRoomForDestination = read(destinations, (of) => of.requireRoomForDestination);
export const addDestination = lazy(destinations, (of) => of.addDestination);
export const removeDestination = lazy(destinations, (of) => of.removeDestination);
export const noteTest = lazy(destinations, (of) => of.noteTest);
export const webhookTypes = lazy(() => import("./notify/outbox.ts"), (of) => of.webhookTypes);

// Addresses, labels, statements and the dashboard's figures.

const labelImport = () => import("./profile/label_import.ts");
const statement = () => import("./profile/statement.ts");
const overview = () => import("./profile/overview.ts");
export const farIndexes = read(() => import("./accounts/addresses.ts"), (of) => of.farIndexes);
export const obstacleToReceiving = read(
  () => import("./profile/receiving_obstacle.ts"),
  (of) => of.obstacleToReceiving,
);
export const describeIncoming = read(() => import("./invoices/income.ts"), (of) => of.describeIncoming);
export const requireAddress = read(() => import("./accounts/addresses.ts"), (of) => of.requireAddress);
export const listLabels = read(() => import("./accounts/labels.ts"), (of) => of.listLabels);
export const planLabelImport = read(labelImport, (of) => of.planImport);
export const importLabels = lazy(labelImport, (of) => of.importLabels);
export const ownAccounts = read(statement, (of) => of.ownAccounts);
export const blockNotes = read(statement, (of) => of.blockNotes);
export const saleNotes = read(() => import("./sales/notes.ts"), (of) => of.saleNotes);
export const readPrice = read(() => import("./db/prices.ts"), (of) => of.readPrice);
export const readDailyPrices = read(() => import("./db/prices.ts"), (of) => of.readDailyPrices);
export const readChangeMark = read(overview, (of) => of.readChangeMark);
export const readSeenPending = read(overview, (of) => of.readSeenPending);
export const readOverview = read(overview, (of) => of.readOverview);
export const readActivity = read(() => import("./profile/activity.ts"), (of) => of.readActivity);
export const readAgentLimits = read(overview, (of) => of.readAgentLimits);
export const getInvoice = read(() => import("./invoices/queries.ts"), (of) => of.getInvoice);
export const listInvoices = read(() => import("./invoices/queries.ts"), (of) => of.listInvoices);
const search = () => import("./profile/payment_search.ts");
export const searchPayments = read(search, (of) => of.searchPayments);
export const readPaymentStory = read(search, (of) => of.readPaymentStory);
export const listStuckPayments = read(search, (of) => of.listStuckPayments);
export const listBatchesUnderWay = read(search, (of) => of.listBatchesUnderWay);
