// Finds a new invoice an address that nobody has paid, though another copy of the wallet may have given some out.

import { type Deadline, deadline, untilAborted } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { KeyedMutex } from "../../core/keyed_mutex.ts";
import { NODE_FAULTS } from "../../network/node_faults.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { IndexedKey } from "../../vault/accounts/addresses.ts";
import type { InvoiceOrder } from "../../vault/invoices/create.ts";
import type { Task } from "../payments/signer.ts";
import { readAccounts, type Reader } from "../read_accounts.ts";
import { scanPending } from "../receiving/scan_pending.ts";

/** A profile is only put back while no process runs, so a process's first invoice waits longest for a late stream. */
const FIRST_QUIET_MS = 1500;
const LATER_QUIET_MS = 100;
const LOOKAHEAD_LIFE_MS = 30_000;

/** The addresses of the next invoices, with a stream that stays open so that each need not wait for its own. */
type Lookahead = { keys: IndexedKey[]; used: Set<Hex>; stream: Deadline };

export class InvoiceMaker {
  readonly #mutex = new KeyedMutex();
  #lookahead?: Lookahead;

  constructor(private readonly closed: AbortSignal) {}

  /** Also returns what the vault's `nextInvoice` said about the invoice's index. */
  async create(reader: Reader, order: InvoiceOrder, task: Task) {
    const { vault } = reader;
    const guard = await this.#mutex.enter(0, task.signal);
    if (!guard) throw new AttoError("WALLET_BUSY", "Time ran out while other invoices were being made. Try again.");
    try {
      for (;;) {
        const place = await vault.nextInvoice(order.id);
        const used = place ? await this.#findUsed(reader, place.index, task.signal) : [];
        if (used.length > 0) await vault.noteIssuedElsewhere(used);
        const invoice = used.length === 0 && await vault.createInvoice(order);
        if (invoice) return { invoice, place };
        await searchEarlierInvoices(reader, task);
        // An invoice may only take an address that was checked, so the loop begins again.
      }
    } finally {
      guard.leave();
    }
  }

  /** Those of the coming invoices' indexes, from this one on, that have an account or a pending payment. */
  async #findUsed(reader: Reader, index: number, signal: AbortSignal): Promise<number[]> {
    let lookahead = this.#lookahead;
    const key = lookahead?.keys.find((key) => key.index === index)?.publicKey;
    if (lookahead && key && (await reader.node.accounts([key], signal)).size > 0) lookahead.used.add(key);
    if (!lookahead || !key || lookahead.stream.signal.aborted) {
      lookahead?.stream.abort();
      lookahead = this.#lookahead = await this.#openLookahead(reader, signal);
    }
    const { keys, used } = lookahead;
    return keys.filter((key) => key.index >= index && used.has(key.publicKey)).map((key) => key.index);
  }

  async #openLookahead(reader: Reader, signal: AbortSignal): Promise<Lookahead> {
    const keys = await reader.vault.nextInvoiceKeys(reader.node.batchSize);
    const used = new Set<Hex>();
    const stream = deadline(reader.clock, LOOKAHEAD_LIFE_MS, this.closed);
    const listed = Promise.withResolvers<unknown>();
    scanPending(reader, {
      publicKeys: keys.map(({ publicKey }) => publicKey),
      quietMs: this.#lookahead ? LATER_QUIET_MS : FIRST_QUIET_MS,
      onAccounts: (opened) => opened.forEach((_, publicKey) => used.add(publicKey)),
      onPending: (items) => items.forEach(({ receiverPublicKey }) => used.add(receiverPublicKey)),
      linger: (connected) => (listed.resolve(null), untilAborted(connected)),
    }, stream.signal).catch(listed.reject).finally(stream.abort);
    await Promise.race([listed.promise, untilAborted(signal)]);
    if (!signal.aborted && !this.closed.aborted) return { keys, used, stream };
    stream.abort();
    throw NODE_FAULTS.timeout();
  }
}

/** Finds the invoices that were paid to an earlier copy of this wallet, so that new ones can start beyond them. */
async function searchEarlierInvoices(reader: Reader, { signal, progress }: Task): Promise<void> {
  const { vault, node } = reader;
  try {
    for (let keys; (keys = await vault.nextStretch()).length > 0;) {
      progress?.("Looking for this wallet's earlier invoices");
      const accounts = await node.accounts(keys.map(({ publicKey }) => publicKey), signal);
      const opened = keys.filter(({ publicKey }) => accounts.has(publicKey)).map(({ index }) => index);
      if (opened.length > 0) {
        await vault.adoptOpened(opened);
        await readAccounts(reader, [await vault.accountQuery(opened.at(-1)!)], signal);
      }
      await vault.finishStretch(keys[0]!.index);
    }
  } catch (cause) {
    if (!signal.aborted) throw cause;
    const message = "Still looking for this wallet's earlier invoices, which is needed once. Repeat the call to go on.";
    throw new AttoError("WALLET_BUSY", message, { cause });
  }
}
