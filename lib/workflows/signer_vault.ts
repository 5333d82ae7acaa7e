import type { AgentApi } from "../vault/agent_api.ts";

/** What paying, receiving and invoicing need of the vault. The rest takes the `vault` capability. */
const SIGNER_FUNCTIONS = [
  "advance",
  "observe",
  "isUndecided",
  "releaseBlock",
  "leavePayment",
  "leaveApproved",
  "approveInClient",
  "noteNodeClock",
  "notePublishFailure",
  "findPublishFailure",
  "unsettledAccounts",
  "accountQuery",
  "openPurchases",
  "pool",
  "openKey",
  "situation",
  "requireAddress",
  "findReceived",
  "noteSeen",
  "noteChecked",
  "renewListener",
  "listenerProblem",
  "pendingFunds",
  "watchTargets",
  "receivingJobs",
  "getInvoice",
  "listInvoices",
  "uncountedRun",
  "countRun",
  "pendingForwards",
  "finishReconciling",
  "createInvoice",
  "nextInvoice",
  "nextInvoiceKeys",
  "noteIssuedElsewhere",
  "nextStretch",
  "adoptOpened",
  "finishStretch",
] as const satisfies (keyof AgentApi)[];

export type SignerVault = Pick<AgentApi, typeof SIGNER_FUNCTIONS[number]>;

export function forSigner(vault: AgentApi): SignerVault {
  return Object.fromEntries(SIGNER_FUNCTIONS.map((name) => [name, vault[name]])) as SignerVault;
}
