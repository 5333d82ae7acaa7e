import { ownerCommand } from "../core/owner_command.ts";
import { qrMatrix } from "../qr/matrix.ts";
import {
  listBatchesUnderWay,
  listStuckPayments,
  readActivity,
  readChangeMark,
  readOverview,
  reviewPause,
} from "../vault/owner_api.ts";
import type { AuditState } from "./audit.ts";
import type { ChainState } from "./chain.ts";
import type { HealthState } from "./health.ts";
import type { Session } from "./session.ts";
import { listWaitingItems } from "./waiting.ts";
import { inOwnersWords } from "./wording.ts";

/** Windows roll and requests expire with no write, so the profile is read this often even if nothing changes. */
const REREAD_MS = 15_000;

type Local = Awaited<ReturnType<Viewer["readLocal"]>>;

/** Everything on the first screen. `mark` changes whenever the profile may read differently. */
export type View = Local & { version: string; mark: string; chain: ChainState; audit: AuditState; health: HealthState };

/** Builds the view for each poll, at the cost of one small query while nothing changes. */
export class Viewer {
  #local?: { key: string; value: Local };
  #sent = { key: "", count: 0 };
  #timeZone?: string;

  constructor(private readonly session: Session) {}

  /** Days are counted as the browser counts them. A zone that is unknown here leaves this machine's. */
  useTimeZone(timeZone = ""): void {
    try {
      this.#timeZone = Temporal.Now.zonedDateTimeISO(timeZone).timeZoneId;
    } catch {
      this.#timeZone = undefined;
    }
  }

  /** Null if the page already has this version. The first answer starts nothing slow, which would delay its paint. */
  async view(shownVersion?: string): Promise<View | null> {
    const { owner, chain, audit, health } = this.session;
    const changes = await readChangeMark(owner);
    const { balance, problem } = chain.state;
    if (shownVersion) {
      chain.nudge(`${changes.receipts} ${this.#local?.value.seenPending.raw}`);
      audit.nudge(changes.receipts);
      if (balance || problem) health.nudge();
    }
    const mark = JSON.stringify([changes, chain.looks, Math.floor(owner.vault.clock.now() / REREAD_MS)]);
    const key = JSON.stringify([mark, this.#timeZone, balance, chain.movements.map(({ key }) => key)]);
    if (this.#local?.key !== key) this.#local = { key, value: await this.readLocal() };
    const watched = {
      chain: {
        ...chain.state,
        problem: problem && inOwnersWords(owner, { code: "OPERATION_FAILED", message: problem }),
      },
      audit: audit.state,
      health: health.state,
    };
    const whole = JSON.stringify([key, watched]);
    if (whole !== this.#sent.key) this.#sent = { key: whole, count: this.#sent.count + 1 };
    const version = `${this.#sent.count}`;
    return version === shownVersion ? null : { ...this.#local.value, version, mark, ...watched };
  }

  async readLocal() {
    const { owner, chain } = this.session;
    const overview = await readOverview(owner, this.#timeZone);
    return {
      ...overview,
      activity: await readActivity(owner, chain.movements),
      waiting: await listWaitingItems(this.session),
      stuck: await listStuckPayments(owner),
      batches: await listBatchesUnderWay(owner),
      pause: await reviewPause(owner),
      qr: overview.address === undefined ? [] : qrMatrix(overview.address),
      program: ownerCommand(owner.vault.directory, []),
    };
  }
}
