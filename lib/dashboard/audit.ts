import { toFailure } from "../core/errors.ts";
import { type Vault, verifyAudit } from "../vault/owner_api.ts";

/** The wait before new receipts are verified is this many times as long as the last check took. */
const REST_FACTOR = 200;

export type AuditState = { isChecking: boolean; last?: { at: number; count: number; problem?: string } };

/** Whether the audit chain verifies. The page never waits for it. */
export class AuditWatch {
  state: AuditState = { isChecking: false };
  #receipts = -1;
  #restsUntil = 0;

  constructor(private readonly vault: Vault) {}

  nudge(receipts: number): void {
    if (this.state.isChecking || receipts === this.#receipts || this.vault.clock.now() < this.#restsUntil) return;
    this.#receipts = receipts;
    void this.check();
  }

  async check(): Promise<void> {
    if (this.state.isChecking) return;
    const { clock } = this.vault;
    const startedAt = clock.now();
    this.state = { ...this.state, isChecking: true };
    const outcome = await verifyAudit(this.vault).then(
      ({ count, problem }) => ({ count, problem: problem && `Receipt ${problem.seq}: ${problem.message}` }),
      (error) => ({ count: 0, problem: toFailure(error).message }),
    );
    const at = clock.now();
    this.#restsUntil = at + REST_FACTOR * (at - startedAt);
    this.state = { isChecking: false, last: { ...outcome, at } };
  }
}
