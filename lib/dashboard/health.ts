import { type Clock, MINUTE_MS } from "../core/clock.ts";
import { toFailure } from "../core/errors.ts";
import type { CallTool } from "./chain.ts";

export const REST_MS = 15 * MINUTE_MS;

export type FailedCheck = { id: string; message: string; steps: string[] };
export type HealthState = { isChecking: boolean; last?: { at: number; failed: FailedCheck[] } };

/** The checks of `doctor` that fail. The page never waits for them. */
export class HealthWatch {
  state: HealthState = { isChecking: false };

  constructor(private readonly call: CallTool, private readonly clock: Clock) {}

  nudge(): void {
    if (this.clock.now() - (this.state.last?.at ?? -Infinity) >= REST_MS) void this.check();
  }

  async check(): Promise<void> {
    if (this.state.isChecking) return;
    this.state = { ...this.state, isChecking: true };
    const failed = await this.call("doctor", {}).then(
      ({ checks }) =>
        checks.filter(({ status }) => status === "fail")
          .map(({ id, message, remediation }) => ({ id, message, steps: remediation?.steps.slice(0, 1) ?? [] })),
      (error) => [{ id: "doctor", message: toFailure(error).message, steps: [] }],
    );
    this.state = { isChecking: false, last: { at: this.clock.now(), failed } };
  }
}
