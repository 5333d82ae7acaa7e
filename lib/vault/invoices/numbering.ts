import { AttoError } from "../../core/errors.ts";
import { FIRST_INVOICE_INDEX, LAST_INVOICE_INDEX } from "../../protocol/invoice_indexes.ts";
import { NETWORKS } from "../../protocol/network.ts";
import type { Tx } from "../context.ts";

/** Markers keep one copy's invoices within this many indexes of an opened account, or of where the copy started. */
export const INVOICE_WINDOW = 2000;
/** Copies that cannot know of each other would start at the same index. A random step keeps most of them apart. */
export const INVOICE_SPREAD = 1000;
/** A scan from the phrase stops after this many unused indexes. It leaves a whole window after two skips. */
export const INVOICE_GAP = 2 * (INVOICE_WINDOW + INVOICE_SPREAD) + INVOICE_WINDOW;
/** After this many unpaid invoices in a row comes a marker: an index that the wallet itself opens with 1 raw. */
export const MARKER_SPACING = INVOICE_WINDOW / 2;

/** While `toSkip` is above 0, the last paid invoice is still being searched for, and that has reached `scannedBelow`. */
export type Numbering = { firstFree: number; toSkip: number; scannedBelow: number; lastPaid: number };

/** The wallet comes from a phrase or a backup, so another copy of it may have issued invoices that are unknown here. */
export async function markImported({ sql }: Tx): Promise<void> {
  // It may also have received their payments, so each address is asked about again.
  await sql.run("DELETE FROM address_checks");
  // Unpaid invoices leave no trace on the chain, so all that the other copy could have issued is skipped.
  const toSkip = INVOICE_WINDOW + Math.floor(Math.random() * INVOICE_SPREAD);
  for (const network of NETWORKS) {
    await sql.run(
      `INSERT INTO invoice_numbering VALUES (?1, ?2, ?3, ?2)
       ON CONFLICT DO UPDATE SET to_skip = to_skip + ?3, scanned_below = ?2`,
      network,
      FIRST_INVOICE_INDEX,
      toSkip,
    );
  }
}

export async function readNumbering({ sql, profile: { settings: { network } } }: Tx): Promise<Numbering> {
  const stored = await sql.get<Omit<Numbering, "lastPaid">>(
    `SELECT first_free AS firstFree, to_skip AS toSkip, scanned_below AS scannedBelow
     FROM invoice_numbering WHERE network = ?`,
    network,
  );
  // A head is stored only once its signature has been checked, so nobody's mere word moves this mark.
  const paid = await sql.get<{ idx: number }>(
    `SELECT idx FROM accounts JOIN invoices USING (network, idx)
     WHERE network = ? AND head IS NOT NULL ORDER BY idx DESC LIMIT 1`,
    network,
  );
  return {
    firstFree: stored?.firstFree ?? FIRST_INVOICE_INDEX,
    toSkip: stored?.toSkip ?? 0,
    scannedBelow: stored?.scannedBelow ?? FIRST_INVOICE_INDEX,
    lastPaid: paid?.idx ?? FIRST_INVOICE_INDEX - 1,
  };
}

/** Every opened account below this index is known. Once that covers the gap, new invoices get their starting point. */
export async function noteScanned(tx: Tx, below: number): Promise<void> {
  const { firstFree, toSkip, scannedBelow, lastPaid } = await readNumbering(tx);
  if (toSkip === 0) return;
  const isComplete = below > Math.min(lastPaid + INVOICE_GAP, LAST_INVOICE_INDEX);
  const pastCopies = Math.max(firstFree, lastPaid + 1) + toSkip;
  const start = Math.min(pastCopies, lastPaid + 1 + INVOICE_GAP - INVOICE_WINDOW);
  await tx.sql.run(
    "REPLACE INTO invoice_numbering VALUES (?, ?, ?, ?)",
    tx.profile.settings.network,
    isComplete ? Math.max(firstFree, start) : firstFree,
    isComplete ? 0 : toSkip,
    Math.max(scannedBelow, below),
  );
}

/** The index for a new invoice. Null while the invoices of another copy have not been looked for. */
export async function nextInvoiceIndex(tx: Tx): Promise<number | null> {
  return (await nextIndexes(tx))?.invoice ?? null;
}

/** The same, with the index of the marker that must come before it, if one is due. */
export async function nextIndexes(tx: Tx): Promise<{ invoice: number; marker?: number } | null> {
  const { firstFree, toSkip, lastPaid } = await readNumbering(tx);
  if (toSkip > 0) return null;
  const newest = (await tx.sql.get<{ invoice: number; marker: number }>(
    `SELECT ifnull((SELECT max(idx) FROM invoices WHERE network = ?1), 0) AS invoice,
     ifnull((SELECT max(idx) FROM invoices WHERE network = ?1 AND marker), 0) AS marker`,
    tx.profile.settings.network,
  ))!;
  const index = await firstUnsaved(tx, Math.max(firstFree, newest.invoice + 1));
  if (index <= Math.max(lastPaid, firstFree - 1, newest.marker) + MARKER_SPACING) return { invoice: index };
  return { marker: index, invoice: await firstUnsaved(tx, index + 1) };
}

async function firstUnsaved({ sql }: Tx, index: number): Promise<number> {
  while (await sql.get("SELECT 1 FROM addresses WHERE idx = ? AND saved", index)) index++;
  if (index <= LAST_INVOICE_INDEX) return index;
  throw new AttoError("INVOICE_LIMIT", "This wallet has used all of its invoice addresses. Bill from a new wallet.");
}

/** The first marker that is still unopened, and the last opened index before it. */
export function unopenedMarker({ sql, profile }: Tx) {
  return sql.get<{ marker: number; after: number }>(
    `SELECT idx AS marker, ifnull((
       SELECT max(idx) FROM accounts WHERE network = ?1 AND idx BETWEEN ?2 AND invoices.idx AND head IS NOT NULL
     ), ?2 - 1) AS after FROM invoices INDEXED BY invoices_markers WHERE network = ?1 AND marker
     AND NOT EXISTS (SELECT 1 FROM accounts WHERE network = ?1 AND idx = invoices.idx AND head IS NOT NULL)
     ORDER BY idx LIMIT 1`,
    profile.settings.network,
    FIRST_INVOICE_INDEX,
  );
}
