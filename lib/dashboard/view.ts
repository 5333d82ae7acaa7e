import { ownerCommand } from "../core/owner_command.ts";
import { qrMatrix } from "../qr/matrix.ts";
import { type Owner, readActivity, readChangeMark, readOverview } from "../vault/owner_api.ts";
import type { AuditState, AuditWatch } from "./audit.ts";
import type { ChainState, ChainWatch } from "./chain.ts";
import { listWaitingItems } from "./waiting.ts";
import { inOwnersWords } from "./wording.ts";

/** Windows roll and requests expire with no write, so the profile is read this often even if nothing changes. */
const REREAD_MS = 15_000;

type Local = Awaited<ReturnType<Viewer["readLocal"]>>;

/** Everything on the page. */
export type View = Local & { version: string; chain: ChainState; audit: AuditState };

/** Builds the view for each poll, at the cost of one small query while nothing changes. */
export class Viewer {
  #local?: { key: string; value: Local };
  #sent = { key: "", count: 0 };

  constructor(private readonly owner: Owner, private readonly chain: ChainWatch, private readonly audit: AuditWatch) {}

  /** Null if the page already has this version. The first answer starts nothing slow, which would delay its paint. */
  async view(shownVersion?: string): Promise<View | null> {
    const mark = await readChangeMark(this.owner);
    if (shownVersion) {
      this.chain.nudge(`${mark.receipts} ${this.#local?.value.seenPending.raw}`);
      this.audit.nudge(mark.receipts);
    }
    const period = Math.floor(this.owner.vault.clock.now() / REREAD_MS);
    const key = JSON.stringify([mark, period, this.chain.movements.map(({ key }) => key)]);
    if (this.#local?.key !== key) this.#local = { key, value: await this.readLocal() };
    const { problem } = this.chain.state;
    const chain = {
      ...this.chain.state,
      problem: problem && inOwnersWords(this.owner, { code: "OPERATION_FAILED", message: problem }),
    };
    const audit = this.audit.state;
    const whole = JSON.stringify([key, chain, audit]);
    if (whole !== this.#sent.key) this.#sent = { key: whole, count: this.#sent.count + 1 };
    const version = `${this.#sent.count}`;
    return version === shownVersion ? null : { ...this.#local.value, version, chain, audit };
  }

  async readLocal() {
    const program = ownerCommand(this.owner.vault.directory, []);
    const waiting = await listWaitingItems(this.owner);
    const overview = await readOverview(this.owner);
    const activity = await readActivity(this.owner, this.chain.movements);
    return { ...overview, activity, waiting, qr: qrMatrix(overview.address), program };
  }
}
