import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import { currentProfile, type Tx, type Vault } from "../context.ts";
import { type Page, pageNewestFirst } from "../db/cursor.ts";
import { isVisibleSql, viewerOf } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";
import { readAnchor } from "./anchor.ts";
import { FIRST_PREVIOUS, hashReceipt, type ReceiptRow } from "./receipts.ts";

const BATCH = 1000;
/** The receipts that every agent may read: they are about the whole wallet, or about what the chain shows anyway. */
const CONCERNS_ALL = `(kind GLOB 'wallet.*' OR kind GLOB 'address.*' OR kind GLOB 'node.*' OR kind GLOB 'sale.*'
  OR kind IN ('send.unknown', 'settings.changed', 'block.receive', 'block.sweep', 'block.change', 'funds.received'))`;

/** A receipt that names no budget has that of the payment, question or batch that it is about. */
const BUDGET = `ifnull(data ->> 'budget', iif(kind = 'refused', NULL, coalesce(
  (SELECT budget FROM payments WHERE request_id = data ->> 'requestId'),
  (SELECT budget FROM approvals WHERE request_id = data ->> 'requestId'),
  (SELECT budget FROM batches WHERE id = data ->> 'requestId')
)))`;

/** SQL for the receipts that a caller may read. The statement's first arguments are `viewerOf`. */
export const IS_READABLE = `(${isVisibleSql(`ifnull(agent, '${DEFAULT_AGENT}')`, BUDGET)} OR ${CONCERNS_ALL})`;

export type Receipt = Omit<ReceiptRow, "data" | "agent"> & { agent?: string; data: Record<string, unknown> };
export type Verification = { valid: boolean; count: number; head: string; problem?: { seq: number; message: string } };

/** `kind` also matches the kinds beneath it: "payment" finds "payment.signed". */
export async function listReceipts(
  tx: Tx,
  query: { limit: number; cursor?: string; kind?: string },
): Promise<Page<Receipt>> {
  const page = await pageNewestFirst(query, query.kind, (belowSeq, count) =>
    tx.sql.all<ReceiptRow>(
      `SELECT * FROM receipts WHERE seq < ?4 AND (?5 IS NULL OR instr(kind || '.', ?5 || '.') = 1) AND ${IS_READABLE}
       ORDER BY seq DESC LIMIT ?6`,
      ...viewerOf(tx),
      belowSeq,
      query.kind?.trim().toLowerCase() ?? null,
      count,
    ));
  return {
    ...page,
    items: page.items.map(({ agent, ...row }) => ({ ...row, ...(agent && { agent }), data: parseStored(row.data) })),
  };
}

/** Checks every link. With an anchor, also that the receipts it covered are still the first ones. */
export async function verifyAudit(vault: Vault, anchorText?: string): Promise<Verification> {
  const anchor = anchorText === undefined ? null : readAnchor(anchorText, (await currentProfile(vault)).wallet);
  const { root, ...verification } = await sharedWalk(vault, anchor?.genuine ? anchor.count : 0);
  if (!anchor || !verification.valid) return verification;
  const invalid = (seq: number, message: string) => ({ ...verification, valid: false, problem: { seq, message } });
  if (!anchor.genuine) return invalid(anchor.count, "This wallet did not sign that anchor.");
  if (verification.count < anchor.count) {
    return invalid(verification.count + 1, `The anchor covers ${anchor.count} receipts: the last ones are gone.`);
  }
  return root === anchor.root ? verification : invalid(anchor.count, "Receipts under the anchor were rewritten.");
}

const walks = new WeakMap<Vault, Map<number, ReturnType<typeof walkReceipts>>>();

/** Callers join a walk that is under way. Many walks at once would leave the vault's thread no time for payments. */
function sharedWalk(vault: Vault, rootCount: number): ReturnType<typeof walkReceipts> {
  const underWay = walks.get(vault) ?? walks.set(vault, new Map()).get(vault)!;
  if (!underWay.has(rootCount)) {
    underWay.set(rootCount, walkReceipts(vault, rootCount).finally(() => underWay.delete(rootCount)));
  }
  return underWay.get(rootCount)!;
}

/** Also gives the Merkle root of the first `rootCount` receipts. Reads in batches, so payments go on meanwhile. */
export async function walkReceipts(
  { database }: Pick<Vault, "database">,
  rootCount: number,
  { batch = BATCH, rest = (): Promise<unknown> => new Promise((resolve) => setTimeout(resolve)) } = {},
): Promise<Verification & { root: string }> {
  const peaks: Uint8Array[] = [];
  let [count, head] = [0, FIRST_PREVIOUS];
  const end = (message?: string) => {
    const problem = message ? { problem: { seq: count + 1, message } } : {};
    return { valid: !message, count, head, ...problem, root: merkleRoot(peaks) };
  };
  for (;;) {
    const { rows, issued } = await database.read(async (sql) => ({
      rows: await sql.all<ReceiptRow>(
        "SELECT * FROM receipts WHERE seq > ? ORDER BY seq LIMIT ?",
        count || -Number.MAX_SAFE_INTEGER,
        batch,
      ),
      issued: await sql.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'receipts'"),
    }));
    if (rows.length === 0) return end((issued?.seq ?? 0) === count ? undefined : "The newest receipts are missing.");
    for (const row of rows) {
      if (row.seq !== count + 1) return end("This receipt is missing.");
      if (row.previous !== head || row.hash !== hashReceipt(row)) return end("This receipt was edited or moved.");
      [count, head] = [row.seq, row.hash];
      if (count <= rootCount) addLeaf(peaks, count, row.hash);
    }
    await rest();
  }
}

// RFC 6962's tree, kept as the roots of its complete subtrees.

function joinNodes(left: Uint8Array, right: Uint8Array): Uint8Array {
  return sha256(concatBytes(Uint8Array.of(1), left, right));
}

function addLeaf(peaks: Uint8Array[], position: number, hash: string): void {
  let node: Uint8Array = sha256(concatBytes(Uint8Array.of(0), hexToBytes(hash)));
  for (let size = position; size % 2 === 0; size /= 2) node = joinNodes(peaks.pop()!, node);
  peaks.push(node);
}

function merkleRoot(peaks: Uint8Array[]): string {
  const root = peaks.length ? peaks.reduceRight((right, left) => joinNodes(left, right)) : sha256(new Uint8Array());
  return bytesToHex(root);
}
