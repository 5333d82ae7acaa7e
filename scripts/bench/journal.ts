import { randomInt } from "node:crypto";
import { toAddress } from "../../lib/protocol/address.ts";
import { RAW_PER_ATTO } from "../../lib/protocol/amount.ts";
import { HOUR_MS } from "../../lib/core/clock.ts";
import { sendBlock } from "../../lib/protocol/next_block.ts";
import type { Sql } from "../../lib/storage/database.ts";
import { FIRST_PREVIOUS, hashReceipt } from "../../lib/vault/audit/receipts.ts";
import { blockJson } from "../../lib/vault/journal/blocks.ts";
import { requireWallet } from "../../lib/vault/db/profile_row.ts";
import { type Vault, writing } from "../../lib/vault/context.ts";

const BATCH = 2000;
const REGULAR_PAYEES = 500;
/** One payment in this many goes to a payee who is never paid again. */
const ONE_OFF_EVERY = 20;
const MAX_AMOUNT_RAW = 2_000_000;
const REASONS = ["Report number", "Übersetzung Nr.", "請求書", "API credits, order"];
/** Far above the account's real chain, which these blocks are no part of. */
const FIRST_HEIGHT = 1_000_000_000;

type Cell = string | number | null;

const hex = (serial: number, byteLength: number) =>
  (serial * 2654435761 % 2 ** 32).toString(16).toUpperCase().padStart(8, "0").repeat(byteLength / 4);

/**
 * Fills a new wallet's journal with confirmed payments of random amounts, with their blocks, spending and receipts. They
 * are spread over `spanMs`, which by default keeps them all inside a daily window. The signatures are filler.
 */
export async function seedJournal(vault: Vault, count: number, spanMs = 12 * HOUR_MS): Promise<void> {
  const endsAt = vault.clock.now() - HOUR_MS;
  let spentRaw = 0;
  for (let first = 0; first < count; first += BATCH) {
    await writing({ vault, principal: { actor: "agent", client: "bench" } }, async ({ sql, profile }) => {
      const { network } = profile.settings;
      const { publicKey } = requireWallet(profile);
      const tables = { requests: [], payments: [], blocks: [], spending: [], receipts: [] } as Record<string, Cell[][]>;
      const last = await sql.get<{ seq: number; hash: string }>(
        "SELECT seq, hash FROM receipts ORDER BY seq DESC LIMIT 1",
      );
      let [seq, previous] = [last?.seq ?? 0, last?.hash ?? FIRST_PREVIOUS];
      for (let n = first; n < Math.min(count, first + BATCH); n++) {
        const at = endsAt - spanMs + Math.floor(spanMs * n / count);
        const payee = n % ONE_OFF_EVERY === 0 ? REGULAR_PAYEES + n : randomInt(REGULAR_PAYEES);
        const [requestId, hash, receiver] = [`seeded-${n}`, hex(n + 1, 32), hex(payee + 2 ** 28, 32)];
        const [destination, amountRaw] = [toAddress(receiver), `${randomInt(1, MAX_AMOUNT_RAW)}`];
        spentRaw += Number(amountRaw);
        const head = { hash: hex(n, 32), height: BigInt(FIRST_HEIGHT + n), balance: RAW_PER_ATTO, timestamp: 0 };
        const block = blockJson(sendBlock({ network, publicKey, head }, receiver, BigInt(amountRaw), at));
        const source = {
          index: 0,
          sourceAddress: toAddress(publicKey),
          selection: "automatic",
          plan: { indexes: [0], steps: [] },
        };
        const words = { label: `Shop ${payee}`, reason: `${REASONS[n % REASONS.length]} ${n}` };
        const details = JSON.stringify({ ...source, ...words, actor: "agent", approved: false, hash, publishedAt: at });
        const proofs = [block, hex(n, 64), hex(n, 8)];
        tables.requests!.push([null, requestId, network, destination, null, "default"]);
        tables.payments!.push([
          null,
          requestId,
          network,
          destination,
          null,
          null,
          amountRaw,
          "published",
          at,
          details,
          "default",
        ]);
        tables.blocks!.push([
          hash,
          network,
          0,
          FIRST_HEIGHT + n + 1,
          "confirmed",
          "payment",
          requestId,
          null,
          null,
          amountRaw,
          null,
          ...proofs,
          0,
          0,
          at,
        ]);
        for (const scope of [network, `${network} default`]) {
          tables.spending!.push([scope, at, 0, spentRaw]);
        }
        for (const kind of ["payment.signed", "payment.published"]) {
          const data = JSON.stringify({ requestId, destination, amountRaw, hash });
          const receipt = { seq: ++seq, at, kind, actor: "agent", client: "bench", data, previous } as const;
          previous = hashReceipt(receipt);
          tables.receipts!.push([...Object.values(receipt), previous, null]);
        }
      }
      for (const [table, rows] of Object.entries(tables)) await insertAll(sql, table, rows);
    });
  }
}

async function insertAll(sql: Sql, table: string, rows: Cell[][]): Promise<void> {
  const columns = rows[0]!.map((_, column) => `value ->> ${column}`).join(", ");
  await sql.run(`INSERT INTO ${table} SELECT ${columns} FROM json_each(?)`, JSON.stringify(rows));
}
