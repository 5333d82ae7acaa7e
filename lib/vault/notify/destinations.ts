import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { ambiguousId, matchingIds } from "../../core/prefix.ts";
import { discard } from "../../storage/private_file.ts";
import { appendReceipt, lastReceipt } from "../audit/receipts.ts";
import { type CallContext, noting, type Owner, type Tx, writing } from "../context.ts";
import {
  type DeliveryState,
  describeDestinations,
  type Destination,
  homeOf,
  readDestination,
  readDestinations,
  type Target,
} from "../db/destination_rows.ts";
import { requireWallet } from "../db/profile_row.ts";

export const MAX_DESTINATIONS = 10;

/** Finds the destination with this ID, or with the only ID that starts so. */
export async function findDestination({ sql }: Tx, typed: string): Promise<Destination> {
  const [match, other] = matchingIds(typed.trim(), await readDestinations(sql), ({ id }) => id);
  if (other) throw ambiguousId();
  if (match) return match;
  throw new AttoError("INVALID_INPUT", "No destination has that ID. `atto-mcp notify list` shows them.");
}

/** Only the owner sees a server's origin. Nobody is shown the rest of its URL. */
export async function listDestinations({ sql, profile, vault, principal }: Tx) {
  const destinations = await readDestinations(sql);
  return (await describeDestinations(sql, profile, vault.directory)).map((facts, position) => {
    const { target } = destinations[position]!;
    const isShown = principal.actor === "owner" && target.kind !== "desktop";
    return { ...facts, origin: isShown ? new URL(target.url).origin : undefined };
  });
}

/** The destination gets the events from now on. Returns its ID. */
export async function addDestination(owner: Owner, target: Target): Promise<string> {
  await owner.prove();
  const { kind } = target;
  const id = kind === "desktop" ? kind : `${kind}-${randomBytes(3).toString("hex")}`;
  const buttons = kind === "ntfy" && !!target.buttons;
  await writing(owner, async (tx) => {
    if (await readDestination(tx.sql, id)) return;
    if (kind !== "desktop") await requireRoomForDestination(tx);
    const state = buttons ? { buttonsHome: homeOf(tx.profile, tx.vault.directory) } : {};
    await appendReceipt(tx, "notify.added", { id, kind, buttons });
    const row = [id, JSON.stringify(target), (await lastReceipt(tx.sql)).seq, JSON.stringify(state)];
    await tx.sql.run("INSERT INTO notify_destinations VALUES (?, ?, ?, ?)", ...row);
  });
  return id;
}

export async function requireRoomForDestination({ sql, profile }: Tx): Promise<void> {
  requireWallet(profile);
  if ((await readDestinations(sql)).filter(({ id }) => id !== "desktop").length < MAX_DESTINATIONS) return;
  const message = `A profile has at most ${MAX_DESTINATIONS} destinations. Remove one with \`atto-mcp notify remove\`.`;
  throw new AttoError("INVALID_INPUT", message);
}

/** Its buttons stop working, and what it had still to be sent is dropped. Returns its whole ID. */
export async function removeDestination(owner: Owner, typed: string): Promise<string> {
  await owner.prove();
  return await writing(owner, async (tx) => {
    const { id } = await findDestination(tx, typed);
    await tx.sql.run("DELETE FROM notify_destinations WHERE id = ?", id);
    for (const table of ["notify_outbox", "notify_buttons"]) {
      await tx.sql.run(`DELETE FROM ${table} WHERE destination = ?`, id);
    }
    await appendReceipt(tx, "notify.removed", { id });
    // The desktop's ID can come back, and a server may still hold its lock.
    if (id !== "desktop") tx.afterCommit(() => discard(lockPath(tx.vault.directory, id)));
    return id;
  });
}

/** The one process that delivers to a destination holds a lock on this file. */
export function lockPath(directory: string, id: string): string {
  return join(directory, `notify-${encodeURIComponent(id)}.lock`);
}

/** Null removes a field. */
export async function changeState(
  { sql }: Tx,
  id: string,
  change: { [Field in keyof DeliveryState]?: DeliveryState[Field] | null },
): Promise<void> {
  const patch = JSON.stringify(change);
  await sql.run("UPDATE notify_destinations SET state = json_patch(state, ?) WHERE id = ?", patch, id);
}

/** Records how a delivery or a test went. */
export function noteOutcome(tx: Tx, id: string, failure?: string): Promise<void> {
  return changeState(tx, id, failure === undefined ? { deliveredAt: tx.now, failure: null } : { failure });
}

export function noteTest(ctx: CallContext, id: string, failure?: string): Promise<void> {
  return noting(ctx, (tx) => noteOutcome(tx, id, failure));
}
