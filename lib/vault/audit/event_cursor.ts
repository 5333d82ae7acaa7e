// A reader's place in the events. It names a receipt by number and hash, so the server keeps nothing for it, and it is
// recognised as foreign by a profile whose history is no longer the one that was read.

import { AttoError } from "../../core/errors.ts";
import { type CallContext, reading, type Tx, writing } from "../context.ts";
import { type PublicEvent, type PublicEventType, readEvents } from "./public_events.ts";
import { FIRST_PREVIOUS, lastReceipt } from "./receipts.ts";

export const MAX_EVENTS = 32;
/** A page must never be shortened on its way to the client, since its cursor has moved past all of it. */
const MAX_PAGE_CHARACTERS = 10_000;

export type EventQuery = { cursor?: string; types?: PublicEventType[] };
/** `rewound` means that the profile was put back, and the events start from that moment. */
export type EventPage = { events: PublicEvent[]; cursor: string; rewound?: true };

/** The events after the cursor. With no cursor there are none, and the result's cursor stands for now. */
export async function pageOfEvents(ctx: CallContext, { cursor, types }: EventQuery): Promise<EventPage> {
  const page = await reading(ctx, async (tx) => {
    const afterSeq = cursor === undefined ? (await lastReceipt(tx.sql)).seq : Number.parseInt(cursor) || 0;
    const isKnown = cursor === undefined || cursor.trim() === await cursorAt(tx, afterSeq);
    return isKnown ? await readPage(tx, afterSeq, types) : undefined;
  });
  // A rollback is noticed, and gets its receipt, only in a transaction that writes.
  return page ?? await writing(ctx, async (tx) => {
    return { ...await readPage(tx, await seqBeforeRewind(tx, cursor!), types), rewound: true };
  });
}

async function readPage(tx: Tx, afterSeq: number, types?: PublicEventType[], limit = MAX_EVENTS): Promise<EventPage> {
  const { events, lastSeq } = await readEvents(tx, { afterSeq, types, limit });
  if (events.length > 1 && JSON.stringify(events).length > MAX_PAGE_CHARACTERS) {
    return await readPage(tx, afterSeq, types, events.length >> 1);
  }
  return { events, cursor: await cursorAt(tx, lastSeq) };
}

async function cursorAt({ sql }: Tx, seq: number): Promise<string> {
  const receipt = await sql.get<{ at: number; hash: string }>("SELECT at, hash FROM receipts WHERE seq = ?", seq);
  const { at, hash } = receipt ?? { at: 0, hash: seq === 0 ? FIRST_PREVIOUS : "" };
  return `${seq}.${at}.${hash.slice(0, 12)}`;
}

/** All that follows the first restore or rollback since the cursor was made is new to its reader. */
async function seqBeforeRewind({ sql }: Tx, cursor: string): Promise<number> {
  const madeAt = /^\d{1,15}\.(\d{1,15})\.[0-9a-f]{12}$/.exec(cursor.trim())?.[1];
  const rewind = madeAt && await sql.get<{ seq: number }>(
    `SELECT seq FROM receipts WHERE at >= ?
     AND (kind = 'wallet.restored' OR kind = 'wallet.paused' AND instr(data, 'rollback')) ORDER BY seq LIMIT 1`,
    Number(madeAt),
  );
  if (rewind) return rewind.seq - 1;
  throw new AttoError("INVALID_CURSOR", "The cursor is damaged, or is another wallet's. Start without it.");
}
