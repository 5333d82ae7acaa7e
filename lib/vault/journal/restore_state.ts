import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { NETWORKS } from "../../protocol/network.ts";
import { isExamined, loadAccounts } from "../accounts/accounts.ts";
import { listAddresses } from "../accounts/addresses.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { changeProfile, type Tx } from "../context.ts";
import { parseStored } from "../db/profile_row.ts";
import { failPayment } from "./payment_states.ts";
import { findPayment, isUnfinished, type Payment, UNFINISHED } from "./payments.ts";

// A restored profile does not know what the wallet did after the backup, so it signs nothing until it has examined its
// accounts. That is stored for each network, so any failure leaves a wallet that still cannot sign.

type RestoreState = {
  /** The payments that were unfinished in the backup. */
  unfinished: string[];
  /** The request IDs that were made up for payments found so far. */
  recovered: string[];
};

/** A block is dated by a node's clock, which may differ from ours by this much. */
const LOOK_BACK_MS = 7 * DAY_MS;

/** A restore that the backup itself had not finished keeps its state. */
export async function beginCatchUp(tx: Tx, backedUpAt: number): Promise<void> {
  const { sql, profile: { flags: { watchedSince = 0 } } } = tx;
  for (const network of NETWORKS) {
    await sql.run(
      `INSERT OR IGNORE INTO catch_up SELECT ?1, json_object('unfinished', json_group_array(request_id), 'recovered', json('[]'))
       FROM payments WHERE network = ?1 AND ${UNFINISHED}`,
      network,
    );
  }
  // A backup in format 1 has only now been upgraded. It had accounted for its accounts up to their heads.
  await sql.run(
    "UPDATE accounts SET examined_height = head ->> 1 WHERE examined_height IS NULL AND ?",
    watchedSince > backedUpAt,
  );
  await changeProfile(tx, {
    flags: {
      profileId: crypto.randomUUID(),
      watchedSince: watchedSince > backedUpAt ? backedUpAt - LOOK_BACK_MS : watchedSince,
    },
  });
}

export async function readRestore({ sql, profile }: Tx): Promise<RestoreState | undefined> {
  const row = await sql.get<{ state: string }>(
    "SELECT state FROM catch_up WHERE network = ?",
    profile.settings.network,
  );
  return row && parseStored(row.state);
}

export async function saveRestore({ sql, profile }: Tx, state: RestoreState): Promise<void> {
  await sql.run("REPLACE INTO catch_up VALUES (?, ?)", profile.settings.network, JSON.stringify(state));
}

export async function requireCaughtUp(tx: Tx): Promise<void> {
  if (!await readRestore(tx)) return;
  throw new AttoError(
    "RECOVERY_REQUIRED",
    "This wallet was restored, and has not yet found what was paid since its backup. " +
      "Ask the owner to run `atto-mcp wallet recover`, then retry.",
  );
}

/** Lets the wallet sign again. Returns the payments that were found, and how the backup's unfinished ones stand. */
export async function finishCatchUp(tx: Tx): Promise<{ recovered: Payment[]; unfinished: Payment[] } | null> {
  const state = await readRestore(tx);
  if (!state) return null;
  for (const account of await loadAccounts(tx, (await listAddresses(tx)).map(({ index }) => index))) {
    if (!tx.vault.checked.has(account.index) || !isExamined(account)) {
      throw new AttoError("WALLET_CHANGED", "The wallet changed meanwhile. Run `atto-mcp wallet recover` again.");
    }
    if (account.examinedHeight > (account.head?.height ?? 0n)) {
      const message =
        "The node lacks blocks that the backup has. Wait for it or choose another, then run `wallet recover`.";
      throw new AttoError("INVALID_NODE_RESPONSE", message);
    }
  }
  const load = async (requestIds: string[]) => {
    const payments: Payment[] = [];
    for (const requestId of requestIds) payments.push((await findPayment(tx, requestId))!);
    return payments;
  };
  // Resuming a plan that the other copy has resumed as well could move its funds twice.
  for (const payment of await load(state.unfinished)) {
    if (isUnfinished(payment) && !payment.hash) await failPayment(tx, payment);
  }
  await tx.sql.run("DELETE FROM catch_up WHERE network = ?", tx.profile.settings.network);
  await appendReceipt(tx, "wallet.caught-up", { recovered: state.recovered.length });
  return { recovered: await load(state.recovered), unfinished: await load(state.unfinished) };
}
