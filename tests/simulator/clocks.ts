import { DAY_MS, HOUR_MS } from "../../lib/core/clock.ts";
import type { World } from "./world.ts";

const JUMPS_MS = [HOUR_MS, HOUR_MS, 25 * HOUR_MS, 25 * HOUR_MS, 3 * DAY_MS, 365 * DAY_MS];
/** A reading of the node's clock can be out by half the time that its request may take. */
const READING_ERROR_MS = 5000;

/** How far this computer's clock and the node's are from the true time. */
export class Clocks {
  readonly errorMs = { ours: 0, node: 0 };
  /** The node has given a false time at least once. */
  nodeHasErred = false;

  constructor(private readonly world: World) {}

  ours(): number {
    return this.world.time.now() + this.errorMs.ours;
  }

  node(): number {
    return this.world.time.now() + this.errorMs.node;
  }

  /** How far out the better of the two clocks can be. No wallet can know the time more closely. */
  get doubtMs(): number {
    const { wrongClock, maxSkewMs } = this.world.setting;
    if (wrongClock === "ours") return READING_ERROR_MS;
    return this.nodeHasErred ? maxSkewMs : Math.min(maxSkewMs, READING_ERROR_MS);
  }

  /** The run's wrong clock jumps forwards or backwards, or is put right. */
  jump(): void {
    const { random, setting: { wrongClock } } = this.world;
    if (!wrongClock) return;
    this.#beforeChange();
    const isPutRight = this.errorMs[wrongClock] !== 0 && random.chance(0.5);
    const errorMs = this.errorMs[wrongClock] = isPutRight ? 0 : random.pick(JUMPS_MS) * random.pick([1, -1]);
    this.nodeHasErred ||= wrongClock === "node";
    const deed = isPutRight ? "put right" : errorMs > 0 ? "ahead" : "behind";
    this.world.note(`clock ${deed}: ${wrongClock}`, `${errorMs / HOUR_MS} h`);
  }

  putRight(): void {
    this.#beforeChange();
    Object.assign(this.errorMs, { ours: 0, node: 0 });
  }

  #beforeChange(): void {
    for (const { model } of this.world.profiles) model.grant.keepUncheckedDates();
  }
}
