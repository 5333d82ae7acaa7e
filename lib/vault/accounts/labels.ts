import { canonicalAddress } from "../../protocol/address.ts";
import { AttoError } from "../../core/errors.ts";
import { labelFault } from "../../core/plain_text.ts";
import { recordChange } from "../audit/receipts.ts";
import { accessNow } from "../grant/access.ts";
import type { Actor, Tx } from "../context.ts";

export type Label = { address: string; label: string; setBy: Actor };

/** On one network. A file of labels may have as many, so that every export imports again. */
export const MAX_LABELS = 50_000;
/** The part of them that agents may fill, which leaves the owner room. */
export const MAX_AGENT_LABELS = 10_000;
const SELECT = "SELECT address, label, set_by AS setBy FROM labels WHERE network = ?";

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

async function selectLabels({ sql, profile }: Tx, clause: string, ...args: string[]): Promise<Label[]> {
  const rows = await sql.all<Label>(`${SELECT} ${clause}`, profile.settings.network, ...args);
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
  // Only imported labels can collide.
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
export async function requireRoom({ sql, profile, principal }: Tx): Promise<void> {
  const { total, agents } = (await sql.get<{ total: number; agents: number }>(
    "SELECT count(*) AS total, total(set_by = 'agent') AS agents FROM labels WHERE network = ?",
    profile.settings.network,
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
  await tx.sql.run(
    "REPLACE INTO labels (network, address, label, label_key, set_by) VALUES (?, ?, ?, ?, ?)",
    tx.profile.settings.network,
    address,
    label,
    labelKey(label),
    wanted.setBy,
  );
  await recordChange(tx, "label.set", { address, label });
  return wanted;
}

export async function removeLabel(tx: Tx, addressText: string): Promise<void> {
  const address = canonicalAddress(addressText);
  const [current] = await labelsOf(tx, [address]);
  if (!current) return;
  await requireUnprotected(tx, address, current);
  await tx.sql.run("DELETE FROM labels WHERE network = ? AND address = ?", tx.profile.settings.network, address);
  await recordChange(tx, "label.removed", { address, label: current.label });
}

/** Moving a payee's name redirects later payments, so it takes the rights that paying takes. */
async function requireUnprotected(tx: Tx, address: string, current?: Label, wanted?: string): Promise<void> {
  if (tx.principal.actor === "owner") return;
  if (current?.setBy === "owner") {
    throw new AttoError("LABEL_PROTECTED", "The owner set this label. Only the owner can change it, in a terminal.");
  }
  if (accessNow(tx) === "spend") return;
  const paid = await tx.sql.get(
    "SELECT 1 FROM payments WHERE network = ?1 AND (destination = ?2 OR (label_key = ?3 AND destination <> ?4)) LIMIT 1",
    tx.profile.settings.network,
    current ? address : null,
    wanted === undefined ? null : labelKey(wanted),
    address,
  );
  if (paid) throw new AttoError("LABEL_PROTECTED", "That name has been paid, so changing it needs spend access.");
}
