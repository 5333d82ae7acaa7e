// What each destination has still to be sent. A row gets its ID when it is queued and stays until the destination has
// taken it, so a delivery that a crash cuts short is made again with the same ID.

import { randomBytes } from "node:crypto";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { EVENT_TYPES, type PublicEvent, readEvents } from "../audit/public_events.ts";
import { type CallContext, noting, reading, type Tx } from "../context.ts";
import { type Destination, readDestination } from "../db/destination_rows.ts";
import { parseStored } from "../db/profile_row.ts";
import { type Concern, CONDITION_TYPES, type FailingSince, isCondition, isQuestion, readConcerns } from "./concerns.ts";
import { changeState, noteOutcome } from "./destinations.ts";

/** Messages about what waits, in any hour. An answer from the owner starts the count again. */
export const MAX_UNANSWERED = 10;
/** A webhook's further events wait in the log, so none is lost. */
export const MAX_QUEUED = 1000;
export const LONGEST_RETRY_MS = 5 * MINUTE_MS;
export const FIRST_RETRY_MS = 1000;
/** A condition that comes and goes is told at most this often. */
export const REPEAT_MS = DAY_MS;
const EVENTS_AT_ONCE = 100;
/** The events that a person's messages depend on. */
const HEEDED_TYPES = ["wallet.frozen", "payment.approved", "payment.rejected", "proposal.decided"] as const;

export type OutboxEvent = { id: string; type: string; at: number; data: unknown };

/** `isLastForNow` marks the message that reaches `MAX_UNANSWERED`. */
export type Due = { seq: number; event: OutboxEvent; attempts: number; isLastForNow: boolean };

type Row = { seq: number; subject: string; type: string; sent_at: number | null };

export function webhookTypes(): string[] {
  return [...EVENT_TYPES, ...CONDITION_TYPES];
}

export function newEvent(type: string, at: number, data: unknown): OutboxEvent {
  return { id: `evt_${randomBytes(16).toString("hex")}`, type, at, data };
}

/** One destination's outbox, for the process that holds its lock. */
export class Outbox {
  readonly #failingSince: FailingSince = new Map();
  /** Runs ahead of the stored position over receipts that gave nothing to queue, which saves a write for each. */
  #afterSeq = 0;

  constructor(private readonly ctx: CallContext, private readonly id: string) {}

  /** Queues what is new, and drops what is over. It takes the write lock only if there is something to change. */
  async refresh(): Promise<void> {
    const plan = await reading(this.ctx, (tx) => this.#plan(tx));
    if (!plan) return;
    const { added, over, state, lastSeq } = plan;
    if (added.length + over.length + Object.keys(state).length > 0) {
      await noting(this.ctx, async (tx) => {
        const { sql } = tx;
        if (!await readDestination(sql, this.id)) return;
        for (const { seq } of over) await sql.run("DELETE FROM notify_outbox WHERE seq = ?", seq);
        for (const { subject, event } of added) {
          const row = [this.id, subject, JSON.stringify(event)];
          await sql.run("INSERT OR IGNORE INTO notify_outbox (destination, subject, event) VALUES (?, ?, ?)", ...row);
        }
        await changeState(tx, this.id, state);
        await sql.run("UPDATE notify_destinations SET after_seq = ? WHERE id = ?", lastSeq, this.id);
      });
    }
    this.#afterSeq = lastSeq;
  }

  /** Whether receipts up to this one have been read. */
  hasRead(seq: number): boolean {
    return this.#afterSeq >= seq;
  }

  async #plan(tx: Tx) {
    const destination = await readDestination(tx.sql, this.id);
    if (!destination) return undefined;
    const { target } = destination;
    const isWebhook = target.kind === "webhook";
    const rows = await tx.sql.all<Row>(
      "SELECT seq, subject, event ->> 'type' AS type, sent_at FROM notify_outbox WHERE destination = ?",
      this.id,
    );
    const afterSeq = Math.max(destination.afterSeq, this.#afterSeq);
    const isWanted = (type: string) => !isWebhook || (target.types?.includes(type) ?? true);
    const types = isWebhook ? EVENT_TYPES.filter(isWanted) : HEEDED_TYPES;
    const { events, lastSeq } = isWebhook && rows.length >= MAX_QUEUED
      ? { events: [], lastSeq: afterSeq }
      : await readEvents(tx, { afterSeq, types, limit: EVENTS_AT_ONCE });

    const state = isWebhook ? {} : stateAfter(events);
    const { agentFreeze } = { ...destination.state, ...state };
    const concerns = (await readConcerns(tx, this.#failingSince, agentFreeze ?? undefined))
      .filter(({ type }) => !isWebhook || (isCondition(type) && isWanted(type)));
    const added = [
      ...isWebhook ? events.map((event) => ({ subject: event.id, event })) : [],
      ...concerns.filter(({ subject }) => !rows.some((row) => row.subject === subject))
        .map(({ subject, type, data }) => ({ subject, event: newEvent(type, tx.now, data) })),
    ];
    return { added, over: rows.filter((row) => isOver(row, concerns, isWebhook, tx.now)), state, lastSeq };
  }

  /** What to send now. One that has failed gives way to those that have not, so that it cannot block them. */
  async next(tx: Tx, { target, state }: Destination): Promise<Due | undefined> {
    const room = target.kind === "webhook" ? Infinity : MAX_UNANSWERED - lastHour(state.unanswered, tx.now).length;
    // A time further ahead than any retry means that the clock has been set back.
    const row = await tx.sql.get<{ seq: number; event: string; attempts: number }>(
      `SELECT seq, event, attempts FROM notify_outbox
       WHERE destination = ? AND sent_at IS NULL AND due_at NOT BETWEEN ? AND ?
       AND (? OR event ->> 'type' NOT IN ('payment.waiting', 'proposal.waiting')) ORDER BY attempts, seq LIMIT 1`,
      this.id,
      tx.now + 1,
      tx.now + LONGEST_RETRY_MS,
      Number(room > 0),
    );
    if (!row) return undefined;
    const event = parseStored<OutboxEvent>(row.event);
    return { ...row, event, isLastForNow: room === 1 && isQuestion(event.type) };
  }

  delivered({ seq, event }: Due): Promise<void> {
    return noting(this.ctx, async (tx) => {
      const destination = await readDestination(tx.sql, this.id);
      if (!destination) return;
      const isWebhook = destination.target.kind === "webhook";
      if (isWebhook && !isCondition(event.type)) await tx.sql.run("DELETE FROM notify_outbox WHERE seq = ?", seq);
      else await tx.sql.run("UPDATE notify_outbox SET sent_at = ? WHERE seq = ?", tx.now, seq);
      if (!isWebhook && isQuestion(event.type)) {
        await changeState(tx, this.id, { unanswered: [...lastHour(destination.state.unanswered, tx.now), tx.now] });
      }
      await noteOutcome(tx, this.id);
    });
  }

  failed({ seq, attempts }: Due, failure: string): Promise<void> {
    return noting(this.ctx, async (tx) => {
      const dueAt = tx.now + Math.min(FIRST_RETRY_MS * 2 ** attempts, LONGEST_RETRY_MS);
      await tx.sql.run("UPDATE notify_outbox SET attempts = attempts + 1, due_at = ? WHERE seq = ?", dueAt, seq);
      await noteOutcome(tx, this.id, failure);
    });
  }
}

function stateAfter(events: PublicEvent[]): { agentFreeze?: string | null; unanswered?: never[] } {
  const isAgents = ({ data }: PublicEvent) => data.by === "agent";
  const freeze = events.findLast(({ type }) => type === "wallet.frozen");
  const isAnswered = events.some((event) => event.type !== "wallet.frozen" && !isAgents(event));
  return { ...freeze && { agentFreeze: isAgents(freeze) ? freeze.id : null }, ...isAnswered && { unanswered: [] } };
}

/** A person is not told of what has passed. A webhook is sent all that was queued. */
function isOver({ subject, type, sent_at }: Row, concerns: Concern[], isWebhook: boolean, now: number): boolean {
  if (concerns.some((concern) => concern.subject === subject)) return false;
  if (sent_at === null) return !isWebhook;
  return !isCondition(type) || Math.abs(now - sent_at) >= REPEAT_MS;
}

function lastHour(times: number[] = [], now: number): number[] {
  return times.filter((at) => Math.abs(now - at) < HOUR_MS);
}
