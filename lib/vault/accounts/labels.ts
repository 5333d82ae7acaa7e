import { AttoError } from "../../core/errors.ts";
import { labelFault } from "../../core/plain_text.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { canonicalAddress } from "../../protocol/address.ts";
import { recordChange } from "../audit/receipts.ts";
import type { Actor, Tx } from "../context.ts";
import { agentOf } from "../db/ownership.ts";
import { accessNow } from "../grant/access.ts";
import { boundAgent } from "../grant/agent_grants.ts";

export type Label = { address: string; label: string; setBy: Actor };

/** On one network. A file of labels may have as many, so that every export imports again. */
export const MAX_LABELS = 50_000;
/** The part of them that an agent may fill, which leaves the owner room. */
export const MAX_AGENT_LABELS = 10_000;
const SELECT = "SELECT address, label, set_by AS setBy FROM labels";
/** An agent sees the owner's labels and its own. The owner sees what the default agent does. */
const VISIBLE = "WHERE network = ? AND (set_by = 'owner' OR agent = ?)";

/** Names that look alike compare alike. Passing through upper case folds pairs such as ß and ss. */
export function labelKey(label: string): string {
  const visible = label.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return visible.trim().normalize("NFKC").toUpperCase().toLowerCase().normalize("NFKC");
}

/** The label as it is saved. */
export function parseLabel(text: string): string {
  const fault = labelFault(text);
  if (fault) throw new AttoError("INVALID_INPUT", `The label ${fault}.`);
  return text.trim();
}

/** The same failure, said of a line in a file of labels. */
export function atLine(line: number, error: unknown): unknown {
  if (!(error instanceof AttoError)) return error;
  const message = `Line ${line}: ${error.message} Nothing was imported.`;
  return new AttoError(error.code, message, { details: { ...error.details, line } });
}

async function selectLabels(tx: Tx, clause: string, ...args: string[]): Promise<Label[]> {
  const rows = await tx.sql.all<Label>(
    `${SELECT} ${VISIBLE} ${clause}`,
    tx.profile.settings.network,
    agentOf(tx),
    ...args,
  );
  return rows.map(({ address, label, setBy }) => ({ address, label, setBy }));
}

/** In the order last set. */
export function listLabels(tx: Tx): Promise<Label[]> {
  return selectLabels(tx, "ORDER BY seq");
}

export function labelsOf(tx: Tx, addresses: string[]): Promise<Label[]> {
  return selectLabels(tx, "AND address IN (SELECT value FROM json_each(?))", JSON.stringify(addresses));
}

export async function resolveLabel(tx: Tx, label: string): Promise<Label> {
  const [match, other] = await selectLabels(tx, "AND label_key = ?", labelKey(label));
  if (match && !other) return match;
  // Imported labels can collide, and so can an agent's with one that the owner set later.
  const cause = other
    ? "Several labels look like that one. Pay by address."
    : "No label has that name. See labels_list.";
  throw new AttoError("LABEL_NOT_FOUND", cause);
}

export async function setLabel(tx: Tx, addressText: string, text: string): Promise<Label> {
  const isNew = (await labelsOf(tx, [canonicalAddress(addressText)])).length === 0;
  const label = await saveLabel(tx, addressText, text);
  if (isNew) await requireRoom(tx);
  return label;
}

/** Called after labels were added, and rolls that back if they are too many. */
export async function requireRoom(tx: Tx): Promise<void> {
  const { sql, profile, principal } = tx;
  const { total, agents } = (await sql.get<{ total: number; agents: number }>(
    `SELECT count(*) AS total, total(set_by = 'agent') AS agents FROM labels ${VISIBLE}`,
    profile.settings.network,
    agentOf(tx),
  ))!;
  const limit = principal.actor === "agent" && agents > MAX_AGENT_LABELS
    ? `Agents may keep ${MAX_AGENT_LABELS} labels`
    : total > MAX_LABELS && `A wallet may keep ${MAX_LABELS} labels`;
  if (limit) throw new AttoError("INVALID_INPUT", `${limit}. Make room with labels_remove.`);
}

/** Like `setLabel`, for a caller that calls `requireRoom` once after many. */
export async function saveLabel(tx: Tx, addressText: string, text: string): Promise<Label> {
  const wanted = { address: canonicalAddress(addressText), label: parseLabel(text), setBy: tx.principal.actor };
  const { address, label } = wanted;
  const [current] = await labelsOf(tx, [address]);
  if (current?.label === label && (current.setBy === "owner" || wanted.setBy === "agent")) return current;
  if ((await selectLabels(tx, "AND label_key = ? AND address <> ?", labelKey(label), address)).length > 0) {
    throw new AttoError("LABEL_EXISTS", "Another address has that name. Choose another, or remove that label first.");
  }
  await requireUnprotected(tx, address, current, label);
  await deleteLabel(tx, address);
  await tx.sql.run(
    "INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?)",
    tx.profile.settings.network,
    address,
    label,
    labelKey(label),
    wanted.setBy,
    boundAgent(tx) ?? DEFAULT_AGENT,
  );
  await recordChange(tx, "label.set", { address, label });
  return wanted;
}

export async function removeLabel(tx: Tx, addressText: string): Promise<void> {
  const address = canonicalAddress(addressText);
  const [current] = await labelsOf(tx, [address]);
  if (!current) return;
  await requireUnprotected(tx, address, current);
  await deleteLabel(tx, address);
  await recordChange(tx, "label.removed", { address, label: current.label });
}

/** What the owner does with an address's name holds for every agent. */
async function deleteLabel(tx: Tx, address: string): Promise<void> {
  const where = "network = ? AND address = ? AND ifnull(agent = ?, 1)";
  await tx.sql.run(`DELETE FROM labels WHERE ${where}`, tx.profile.settings.network, address, boundAgent(tx));
}

/** Moving a payee's name redirects later payments, so it takes the rights that paying takes. */
async function requireUnprotected(tx: Tx, address: string, current?: Label, wanted?: string): Promise<void> {
  if (tx.principal.actor === "owner") return;
  if (current?.setBy === "owner") {
    throw new AttoError("LABEL_PROTECTED", "The owner set this label. Only the owner can change it, in a terminal.");
  }
  if (accessNow(tx) === "spend") return;
  const paid = await tx.sql.get(
    `SELECT 1 FROM payments
     WHERE network = ?1 AND (destination = ?2 OR (label_key = ?3 AND destination <> ?4)) AND agent = ?5 LIMIT 1`,
    tx.profile.settings.network,
    current ? address : null,
    wanted === undefined ? null : labelKey(wanted),
    address,
    agentOf(tx),
  );
  if (paid) throw new AttoError("LABEL_PROTECTED", "That name has been paid, so changing it needs spend access.");
}
