import { type Clock, deadline, pause } from "../../core/clock.ts";
import { KeyedMutex } from "../../core/keyed_mutex.ts";
import { Notifier } from "../../core/notifier.ts";
import type { Node } from "../../network/node.ts";
import type { Quote } from "../../protocol/quote.ts";
import type { AgentApi } from "../../vault/agent_api.ts";
import type { IntentKind, IntentRequest, IntentResult } from "../../vault/signing/advance.ts";
import type { WorkSource } from "../../work/work_source.ts";
import { readAccounts, type Reader } from "../read_accounts.ts";
import { NodeTime } from "./node_time.ts";
import { SigningRun, type Task } from "./signing_run.ts";

const LOOK_LIMIT_MS = 10_000;
/** A read is answered by our own clock if the node takes longer than this to tell the time. */
const CLOCK_WAIT_MS = 1000;

export type SignerParts = {
  vault: AgentApi;
  node(): Node;
  work: WorkSource;
  quote(usd: string, signal: AbortSignal): Promise<Quote>;
  clock: Clock;
};

/** Runs the errands that the vault asks for on its way to a confirmed block. It decides nothing itself. */
export class Signer {
  readonly parts: SignerParts;
  readonly accountLocks = new KeyedMutex();
  /** Rung when a block of this process has been decided or given up. */
  readonly notifier: Notifier;
  readonly time: NodeTime;
  /** Whether to find work for the block after each one. Only a process that stays can use it. */
  worksAhead = false;

  constructor(parts: SignerParts) {
    this.parts = parts;
    this.notifier = new Notifier(parts.clock);
    this.time = new NodeTime(() => this.reader, parts.clock);
  }

  get reader(): Reader {
    const { vault, node, clock } = this.parts;
    return { vault, node: node(), clock };
  }

  run<Kind extends IntentKind>(kind: Kind, request: IntentRequest<Kind>, task: Task): Promise<IntentResult<Kind>> {
    return new SigningRun(this, kind, request, task).finish();
  }

  /** Asks the node what became of abandoned payments, and the time. A node that fails changes nothing. */
  async look(signal: AbortSignal): Promise<void> {
    const { queries, needsClock } = await this.parts.vault.unsettledAccounts();
    using limit = deadline(this.parts.clock, LOOK_LIMIT_MS, signal);
    await Promise.allSettled([
      needsClock && Promise.race([this.time.measure(), pause(this.parts.clock, CLOCK_WAIT_MS, limit.signal)]),
      ...queries.map(async (query) => await readAccounts(this.reader, [query], limit.signal)),
    ]);
  }

  /** The pool as the node has it now. */
  async readPool(signal: AbortSignal): ReturnType<AgentApi["pool"]> {
    await readAccounts(this.reader, (await this.parts.vault.pool()).queries, signal);
    return await this.parts.vault.pool();
  }

  /** Gets head, clock and work ready, so that the next payment needs only its publish. */
  async warmUp(signal: AbortSignal): Promise<void> {
    const [{ members }] = await Promise.all([this.readPool(signal), this.time.measure()]);
    for (const { publicKey, workWanted, opened } of members) {
      if (opened && workWanted) this.parts.work.prepare(publicKey, workWanted);
    }
  }
}
