// The facilitator's claims, shared by every process that has this profile open. They need no key.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { toAddress } from "../../protocol/address.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Network } from "../../protocol/network.ts";
import { tryLock } from "../../storage/lease.ts";
import { ensurePrivateDirectory } from "../../storage/private_file.ts";
import type { Claims } from "../../x402/facilitator.ts";
import { appendReceipt } from "../audit/receipts.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";

const HOLDS_FOLDER = "settling";

type SaleRow = { payer: Hex; pay_to: Hex; amount_raw: string; resource: string | null; settled_at: number | null };

/** The claims as one request sees them. Dispose of them when the request ends or its caller leaves. */
export function openClaims(ctx: CallContext, network: Network): Claims & Disposable {
  const request = new DisposableStack();
  const find = ({ sql }: Tx, hash: Hex) =>
    sql.get<SaleRow>("SELECT * FROM sales WHERE hash = ? AND network = ?", hash, network);
  const requireCaller = () => {
    if (request.disposed) throw new AttoError("CALL_INTERRUPTED", "The request has ended.");
  };

  return {
    async stateOf(hash) {
      const row = await reading(ctx, (tx) => find(tx, hash));
      return row ? row.settled_at === null ? "undecided" : "settled" : null;
    },

    // The system's lock ends with a killed process, so a retry need not wait for a lease to run out. Removing its file
    // can let two requests through at once, which is harmless: `settle` alone decides who succeeds.
    hold(hash) {
      requireCaller();
      const folder = join(ctx.vault.directory, HOLDS_FOLDER);
      ensurePrivateDirectory(folder);
      const path = join(folder, `${hash}.lock`);
      const lock = tryLock(path, "exclusive");
      if (lock) request.adopt(lock, () => (lock.release(), removeIfUnused(path)));
      return Promise.resolve(lock !== null);
    },

    record: ({ hash, payer, payTo, amountRaw, resource }) =>
      writing(ctx, async ({ sql, now }) => {
        requireCaller();
        const values = [hash, network, payer, payTo, `${amountRaw}`, resource ?? null, now];
        await sql.run("INSERT INTO sales VALUES (?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING", ...values);
      }),

    settle: (hash) =>
      writing(ctx, async (tx) => {
        requireCaller();
        const row = await find(tx, hash);
        if (row?.settled_at !== null) return false;
        await tx.sql.run("UPDATE sales SET settled_at = ? WHERE hash = ? AND network = ?", tx.now, hash, network);
        if (await isOwnSale(tx, row)) {
          const parties = { payer: toAddress(row.payer), address: toAddress(row.pay_to) };
          const resource = row.resource ?? undefined;
          await appendReceipt(tx, "sale.settled", { hash, ...parties, amountRaw: BigInt(row.amount_raw), resource });
        }
        return true;
      }),

    [Symbol.dispose]: () => request.dispose(),
  };
}

/** Anyone who can reach the facilitator can settle a payment between strangers, and agents must not take it for income. */
async function isOwnSale({ sql, profile }: Tx, { pay_to }: SaleRow): Promise<boolean> {
  return !profile.wallet || !!await sql.get("SELECT 1 FROM addresses WHERE public_key = ?", pay_to);
}

function removeIfUnused(path: string): void {
  try {
    rmSync(path);
  } catch {
    // Another request has removed it, or has it open on Windows and will.
  }
}
