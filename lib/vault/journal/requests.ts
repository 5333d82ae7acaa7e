import { BATCH_PAYEE } from "../../core/batch_ids.ts";
import { AttoError } from "../../core/errors.ts";
import { DEFAULT_AGENT, REFUND_PREFIX, WITHDRAWAL_PREFIX } from "../../core/principal.ts";
import { canonicalAddress } from "../../protocol/address.ts";
import type { Network } from "../../protocol/network.ts";
import { requireAddress } from "../accounts/addresses.ts";
import { labelKey, resolveLabel } from "../accounts/labels.ts";
import type { Tx } from "../context.ts";
import { findRow } from "../db/batches.ts";
import { agentOf, agentOfId, isOwnId, qualifiedId, storedId } from "../db/ownership.ts";

/** A pin that never became a payment or a question for the owner is dropped after this many newer ones. */
export const UNUSED_PINS_KEPT = 100_000;

/** Exactly one of these names who is paid. */
export type Payee = { destination?: string; destinationIndex?: number; destinationLabel?: string };

/** Who a request ID pays. It is fixed by the ID's first use. */
export type Binding = { network: Network; address: string; label?: string };

export function conflict(difference: string): AttoError {
  const message = `This call differs from the first with this requestId: ${difference}.`;
  return new AttoError("REQUEST_CONFLICT", message);
}

/** A request that has no agent binds them all: it is older than agents, or was found on the chain. */
export async function storedRequestId(tx: Tx, requestId: string): Promise<string> {
  if (!tx.profile.flags.agents && agentOf(tx) === DEFAULT_AGENT) return requestId;
  const own = storedId(tx, requestId);
  const first = await tx.sql.get<{ request_id: string }>(
    "SELECT request_id FROM requests WHERE request_id = ?1 OR (request_id = ?2 AND agent IS NULL) ORDER BY seq",
    own,
    requestId,
  );
  return first?.request_id ?? own;
}

export async function resolvePayee(tx: Tx, payee: Payee): Promise<Binding> {
  const { network } = tx.profile.settings;
  if (payee.destinationLabel !== undefined) {
    const { address, label } = await resolveLabel(tx, payee.destinationLabel);
    return { network, address, label };
  }
  if (payee.destinationIndex === undefined) return { network, address: canonicalAddress(payee.destination ?? "") };
  return { network, address: (await requireAddress(tx, payee.destinationIndex)).address };
}

/** The ID's binding, if it has one. It is an error for the payee to disagree with it. */
export async function matchBinding(tx: Tx, requestId: string, payee: Payee): Promise<Binding | undefined> {
  const row = await tx.sql.get<{ network: Network; address: string; label: string | null }>(
    "SELECT network, address, label FROM requests WHERE request_id = ?",
    requestId,
  );
  if (!row) return undefined;
  const { network, address, label } = row;
  if (network !== tx.profile.settings.network) {
    throw new AttoError("NETWORK_MISMATCH", `This requestId was first used on ${network}. Use a new one here.`);
  }
  if (address === BATCH_PAYEE) throw conflict("that one was a batch");
  // A label is compared with the pinned one, not looked up: it may have been moved since.
  const same = payee.destinationLabel === undefined
    ? (await resolvePayee(tx, payee)).address === address
    : label !== null && labelKey(label) === labelKey(payee.destinationLabel);
  if (!same) throw conflict("its destination differs");
  return { network, address, ...(label !== null && { label }) };
}

export async function pinRequest(tx: Tx, requestId: string, payee: Payee): Promise<Binding> {
  // Storage would cut or replace these characters, and two IDs would become one.
  if (!requestId.isWellFormed() || !/^[^\0]{1,200}$/.test(requestId)) {
    const details = { fields: ["requestId"] };
    throw new AttoError("INVALID_INPUT", "requestId must be well-formed text with no NUL character.", { details });
  }
  if (requestId.startsWith(WITHDRAWAL_PREFIX) && !tx.principal.permit?.withdrawal) {
    const message =
      `A requestId that starts with "${WITHDRAWAL_PREFIX}" is only for the owner's \`atto-mcp withdraw\`.`;
    throw new AttoError("INVALID_INPUT", message, { details: { fields: ["requestId"] } });
  }
  if (await findRow(tx.sql, requestId)) throw conflict("it belongs to a row of a batch");
  const pinned = await matchBinding(tx, requestId, payee);
  if (pinned) return pinned;
  // The owner may repeat an agent's request, but begins none in its name, except the refund of its invoice.
  const agent = agentOfId(tx.profile, requestId);
  if (!isOwnId(tx, requestId) && !requestId.startsWith(qualifiedId(agent, REFUND_PREFIX))) {
    throw new AttoError("INVALID_INPUT", "That agent has made no request with that ID.");
  }
  const binding = await resolvePayee(tx, payee);
  await saveBinding(tx, requestId, binding, agent);
  await tx.sql.run(
    `DELETE FROM requests WHERE seq = last_insert_rowid() - ?
     AND NOT EXISTS (SELECT 1 FROM batches WHERE id = requests.request_id)
     AND NOT EXISTS (SELECT 1 FROM payments WHERE request_id = requests.request_id)
     AND NOT EXISTS (SELECT 1 FROM approvals WHERE request_id = requests.request_id)`,
    UNUSED_PINS_KEPT,
  );
  return binding;
}

export async function saveBinding(
  { sql }: Tx,
  requestId: string,
  { network, address, label }: Binding,
  agent: string | null = null,
): Promise<void> {
  await sql.run("INSERT INTO requests VALUES (NULL, ?, ?, ?, ?, ?)", requestId, network, address, label ?? null, agent);
}
