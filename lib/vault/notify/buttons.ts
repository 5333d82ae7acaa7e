// The Approve, Reject and Freeze buttons of a waiting payment. Each has its own secret, of which only a hash is kept.
// A press can do one of those three things and nothing else, so it never loosens a grant or unfreezes.

import { createHash, randomBytes } from "node:crypto";
import { HOUR_MS } from "../../core/clock.ts";
import { AttoError, type Failure, toFailure } from "../../core/errors.ts";
import { type Owner, reading, type Tx, type Vault, writing } from "../context.ts";
import { type Destination, hasButtons, readDestination } from "../db/destination_rows.ts";
import { parseStored } from "../db/profile_row.ts";
import { listWaiting, type Waiting } from "../grant/approvals.ts";
import { freeze } from "../grant/stops.ts";
import { decidePayment } from "../profile/decisions.ts";

/** ntfy keeps a message for this long. */
export const BUTTON_LIFE_MS = 12 * HOUR_MS;
const ACTIONS = ["approve", "reject", "freeze"] as const;

export type Action = typeof ACTIONS[number];
export type Buttons = { secrets: Record<Action, string>; expiresAt: number };

/** What the owner was shown, and so all that a press can decide. */
type Shown = Pick<Waiting, "requestId" | "destination" | "amount" | "askedAt">;

/** `obstacle` is what still stops a payment that was approved. */
export type Press = { action: Action; payment: Shown; isDone: boolean; obstacle?: Failure };

type Row = { action: Action; payment: string; expires_at: number };

const digestOf = (secret: string) => createHash("sha256").update(secret).digest("hex");
const shownOf = ({ requestId, destination, amount, askedAt }: Waiting) =>
  JSON.stringify({ requestId, destination, amount, askedAt } satisfies Shown);

/** Undefined if the destination has no buttons. */
export async function issueButtons(tx: Tx, destination: Destination, payment: Waiting): Promise<Buttons | undefined> {
  if (!hasButtons(destination, tx.profile, tx.vault.directory)) return undefined;
  await tx.sql.run("DELETE FROM notify_buttons WHERE expires_at <= ?", tx.latest);
  const expiresAt = Math.min(payment.expiresAt, tx.now + BUTTON_LIFE_MS);
  const secrets = ACTIONS.map((action) => [action, randomBytes(32).toString("base64url")] as const);
  for (const [action, secret] of secrets) {
    const row = [digestOf(secret), destination.id, action, shownOf(payment), expiresAt];
    await tx.sql.run("INSERT INTO notify_buttons VALUES (?, ?, ?, ?, ?)", ...row);
  }
  return { secrets: Object.fromEntries(secrets) as Buttons["secrets"], expiresAt };
}

/** Whether any button of the destination could still be pressed. */
export async function awaitsPress(tx: Tx, destination: Destination): Promise<boolean> {
  return hasButtons(destination, tx.profile, tx.vault.directory) && !!await tx.sql.get(
    "SELECT 1 FROM notify_buttons WHERE destination = ? AND expires_at > ?",
    destination.id,
    tx.latest,
  );
}

/** Does what the button with this secret stands for. Null, with nothing done, for any text that is no live secret. */
export async function pressButton(vault: Vault, id: string, secret: string): Promise<Press | null> {
  // The owner gave the passphrase when turning buttons on, and the secret stands for that.
  const owner: Owner = { vault, principal: { actor: "owner", client: id }, prove: () => Promise.resolve() };
  // Whoever knows the topic can post anything, which must not take the write lock from a payment.
  if (!await reading(owner, (tx) => findButton(tx, id, secret))) return null;
  const press = await writing(owner, (tx) => useButton(tx, id, secret));
  if (!press?.isDone || press.action === "freeze") return press;
  const { action, payment } = press;
  try {
    const status = action === "approve" ? "approved" : "rejected";
    return { ...press, obstacle: await decidePayment(owner, payment.requestId, status, payment) };
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    return { ...press, isDone: false, obstacle: toFailure(error) };
  }
}

async function findButton(tx: Tx, id: string, secret: string): Promise<Row | undefined> {
  const destination = await readDestination(tx.sql, id);
  if (!destination || !hasButtons(destination, tx.profile, tx.vault.directory)) return undefined;
  return await tx.sql.get<Row>(
    "SELECT * FROM notify_buttons WHERE digest = ? AND destination = ? AND expires_at > ?",
    digestOf(secret),
    id,
    tx.latest,
  );
}

/** Freeze outlasts an answer, since an owner who rejects a payment may then want to stop everything. */
async function useButton(tx: Tx, id: string, secret: string): Promise<Press | null> {
  const row = await findButton(tx, id, secret);
  if (!row) return null;
  const { action, payment } = row;
  await tx.sql.run(
    "DELETE FROM notify_buttons WHERE destination = ? AND payment = ? AND (action = 'freeze') = (? = 'freeze')",
    id,
    payment,
    action,
  );
  if (action === "freeze") await freeze(tx);
  const isDone = action === "freeze" || (await listWaiting(tx)).map(shownOf).includes(payment);
  return { action, payment: parseStored(payment), isDone };
}
