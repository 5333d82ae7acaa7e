import unhomoglyph from "unhomoglyph";
import { BATCH_PAYEE } from "../../core/batch_ids.ts";
import { parseAddress, toAddress } from "../../protocol/address.ts";
import { type Amount, sum, toAmount } from "../../protocol/amount.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Tx } from "../context.ts";
import { readerOf, shownId } from "../db/ownership.ts";
import { type Label, listLabels } from "./labels.ts";

export type OwnAddress = { address: string; index: number; invoiceId?: string };

/** What the owner should know of an address before paying it. */
export type Payee = {
  address: string;
  label?: Label;
  /** Another address's label that could be mistaken for this one's. The owner's labels are preferred. */
  lookAlike?: Label;
  own?: OwnAddress;
  /** Its confirmed payments, if it has had any. */
  paid?: { count: number; total: Amount; lastAt: number };
  /** The amounts, in RAW, of payments to it that were found on the chain and have lost their request IDs. */
  recoveredRaw: string[];
};

export async function readPayee(tx: Tx, address: string): Promise<Payee> {
  return (await readPayees(tx, [address])).get(address)!;
}

/** The labels are read and compared once, however many addresses are asked about. */
export async function readPayees(tx: Tx, addresses: string[]): Promise<Map<string, Payee>> {
  const labels = addresses.length > 0 ? await listLabels(tx) : [];
  let shapes: string[][] | undefined;
  const lookAlikeOf = (label: Label) => {
    shapes ??= labels.map((other) => shapesOf(other.label));
    const wanted = shapesOf(label.label);
    const alike = labels.filter((other, at) => other !== label && shapes![at]!.some((shape) => wanted.includes(shape)));
    return alike.find(({ setBy }) => setBy === "owner") ?? alike[0];
  };
  const payees = new Map<string, Payee>();
  for (const address of new Set(addresses)) {
    const label = labels.find((candidate) => candidate.address === address);
    const [[own], paid] = [await ownAddresses(tx, [address]), await paidTo(tx, address)];
    const recoveredRaw = await recoveredAmounts(tx, address);
    payees.set(address, { address, label, lookAlike: label && lookAlikeOf(label), own, paid, recoveredRaw });
  }
  return payees;
}

/**
 * A name's skeletons, as Unicode's UTS #39 defines them, without accents, spaces or punctuation. There are two because
 * case matters both ways: "I" looks like "l", and is also the capital of "i".
 */
function shapesOf(name: string): string[] {
  const skeleton = (text: string) => unhomoglyph(text.normalize("NFKD")).normalize("NFKD");
  return [skeleton(name), name].map((text) =>
    skeleton(text.toLowerCase()).toLowerCase()
      .replace(/[\p{Mn}\p{P}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu, "")
  );
}

/** Those of the addresses that are this wallet's, saved or an invoice's. */
export async function ownAddresses(tx: Tx, addresses: string[]): Promise<OwnAddress[]> {
  const { sql, profile } = tx;
  const rows = await sql.all<{ idx: number; public_key: Hex; id: string | null }>(
    `SELECT addresses.idx, public_key, id FROM addresses
     LEFT JOIN invoices ON invoices.idx = addresses.idx AND network = ? AND ifnull(agent = ?, 1)
     WHERE public_key IN (SELECT value FROM json_each(?))`,
    profile.settings.network,
    readerOf(tx),
    JSON.stringify(addresses.filter((address) => address !== BATCH_PAYEE).map(parseAddress)),
  );
  return rows.map(({ idx, public_key, id }) => (
    { address: toAddress(public_key), index: idx, ...(id !== null && { invoiceId: shownId(tx, id) }) }
  ));
}

async function paidTo({ sql, profile }: Tx, address: string): Promise<Payee["paid"]> {
  const row = await sql.get<{ amounts: string | null; last_at: number }>(
    `SELECT group_concat(amount_raw) AS amounts, max(created_at) AS last_at FROM payments INDEXED BY payments_destination
     WHERE destination = ? AND network = ? AND status = 'published'`,
    address,
    profile.settings.network,
  );
  const amountsRaw = row?.amounts?.split(",").map(BigInt);
  return amountsRaw && { count: amountsRaw.length, total: toAmount(sum(amountsRaw)), lastAt: row!.last_at };
}

export async function recoveredAmounts({ sql, profile }: Tx, address: string): Promise<string[]> {
  const rows = await sql.all<{ amount_raw: string }>(
    `SELECT DISTINCT amount_raw FROM payments INDEXED BY payments_recovered
     WHERE details ->> 'recovered' AND destination = ? AND network = ?`,
    address,
    profile.settings.network,
  );
  return rows.map((row) => row.amount_raw);
}
