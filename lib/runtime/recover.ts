import { effectiveBatchSize, inBatches } from "../network/batches.ts";
import { FIRST_INVOICE_INDEX } from "../protocol/invoice_indexes.ts";
import { MAX_INDEX } from "../protocol/keys.ts";
import { deriveKeys, type IndexedKey, listAddresses } from "../vault/accounts/addresses.ts";
import { keepFound, type Kept } from "../vault/backup/recover.ts";
import { type CallContext, currentProfile, reading, writing } from "../vault/context.ts";
import { requireWallet } from "../vault/db/profile_row.ts";
import { requireAccess } from "../vault/grant/access.ts";
import { noteScanned } from "../vault/invoices/numbering.ts";
import { finishCatchUp, readRestore } from "../vault/journal/restore_state.ts";
import type { Use } from "../workflows/receiving/find_used.ts";
import type { Session } from "./session.ts";

export { DEFAULT_GAP } from "../vault/accounts/addresses.ts";
export { INVOICE_GAP } from "../vault/invoices/numbering.ts";

/** Streams that a scan holds open at once. */
export const SCAN_CONNECTIONS = 25;
const MAX_KEYS_AT_ONCE = 10_000;
const ACCOUNTS_AT_ONCE = 20;

export type Found = IndexedKey & Use & Kept;
export type CaughtUp = Awaited<ReturnType<typeof finishCatchUp>>;

/** The vault derives public keys and keeps what is found. The sandbox asks the node, and gets no other say. */
export class Recovery {
  readonly found = new Map<number, Found>();

  constructor(
    private readonly ctx: CallContext,
    private readonly session: Session,
    private readonly progress: (message: string) => void,
  ) {}

  /** Scans from 0, and from each named index, until `gap` indexes in a row are unused. */
  async scanAddresses(gap: number, named: number[] = []): Promise<void> {
    let below = 0;
    for (const start of [0, ...named].sort((a, b) => a - b)) {
      below = await this.#scan("address", Math.max(start, below), start + gap, gap);
    }
  }

  /** Counts the payments of every invoice that it finds, so that none that was paid is left listed as open. */
  async scanInvoices(gap: number): Promise<void> {
    const below = await this.#scan("invoice", FIRST_INVOICE_INDEX, FIRST_INVOICE_INDEX + gap, gap);
    const opened = [...this.found.values()].filter(({ kind, balanceRaw }) => kind === "invoice" && balanceRaw !== null);
    for (const [position, { index }] of opened.entries()) {
      this.progress(`Counting the payments of invoice ${position + 1} of ${opened.length}`);
      await this.session.sandbox.countInvoice(index);
    }
    await writing(this.ctx, (tx) => noteScanned(tx, below));
  }

  /** After a restore, reads what the saved addresses have done since the backup. Null if that is not needed. */
  async catchUp(): Promise<CaughtUp> {
    const { ctx, session: { sandbox } } = this;
    if (!await reading(ctx, readRestore)) return null;
    const indexes = (await reading(ctx, listAddresses)).map(({ index }) => index);
    this.progress("Looking for payments since the backup");
    for (const batch of inBatches(indexes, ACCOUNTS_AT_ONCE)) await sandbox.readAccounts(batch);
    return await writing(ctx, finishCatchUp);
  }

  /** Returns the first index that was not looked at. */
  async #scan(kind: Kept["kind"], start: number, firstEnd: number, gap: number): Promise<number> {
    const { ctx, session } = this;
    const profile = await currentProfile(ctx.vault);
    requireWallet(profile);
    await reading(ctx, (tx) => requireAccess(tx, "receive"));
    const batchSize = effectiveBatchSize(session.nodeUrl, profile.settings.nodeBatchSize);
    let [next, end] = [start, Math.min(firstEnd, MAX_INDEX + 1)];
    while (next < end) {
      this.progress(
        `Scanning ${kind} indexes: ${next - start} of at least ${end - start} checked, ${this.found.size} used`,
      );
      const length = Math.min(end - next, SCAN_CONNECTIONS * batchSize, MAX_KEYS_AT_ONCE);
      const keys = await deriveKeys(ctx, Array.from({ length }, (_, offset) => next + offset));
      const uses = await session.sandbox.findUsed(keys.map(({ publicKey }) => publicKey));
      const used = keys.flatMap((key) => uses.has(key.publicKey) ? { ...key, ...uses.get(key.publicKey)! } : []);
      await this.#keep(kind, used);
      if (used.length > 0) end = Math.min(Math.max(end, used.at(-1)!.index + gap + 1), MAX_INDEX + 1);
      next += length;
    }
    return next;
  }

  async #keep(kind: Kept["kind"], used: (IndexedKey & Use)[]): Promise<void> {
    const { ctx, found } = this;
    const seed = await ctx.vault.keys.load(await currentProfile(ctx.vault));
    await writing(ctx, async (tx) => {
      for (const one of used.filter(({ index }) => !found.has(index))) {
        found.set(one.index, { ...one, ...await keepFound(tx, kind, one, seed) });
      }
    });
  }
}
