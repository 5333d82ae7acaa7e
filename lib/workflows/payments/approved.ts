import { deadline } from "../../core/clock.ts";
import { toFailure } from "../../core/errors.ts";
import type { ApprovedWork } from "../../vault/signing/pay_approved.ts";
import type { Signer } from "./signer.ts";

const ATTEMPT_LIMIT_MS = 42_000;
const FIRST_RETRY_MS = 1000;
export const LAST_RETRY_MS = 15_000;

/**
 * Tries once to make the approved payment with this number. The vault keeps the outcome. Any number of processes may do
 * this at once, since it is an ordinary payment under one request ID.
 */
export async function payApproved(signer: Signer, number: number, closed: AbortSignal): Promise<void> {
  const { vault, clock } = signer.parts;
  using limit = deadline(clock, ATTEMPT_LIMIT_MS, closed);
  // The approval's end is dated by this reading, even if the payment is held up before it needs the time.
  if (!signer.time.isKnown) await signer.time.measure().catch(() => {});
  await signer.run("payApproved", { number }, { signal: limit.signal, deadline: limit.signal })
    .catch((error) => vault.leaveApproved(number, toFailure(error).code));
}

/** Pays what the owner has approved, for as long as a server runs, and backs off from each payment that fails. */
export class ApprovedPayer {
  readonly #attempts = new Map<number, { nextAt: number; delayMs: number }>();

  constructor(private readonly signer: Signer, private readonly closed: AbortSignal) {}

  /** Starts on those that are neither under way nor resting. */
  async attend({ payable, needsClock }: ApprovedWork): Promise<void> {
    const { clock } = this.signer.parts;
    for (const [number, { nextAt }] of this.#attempts) {
      if (!payable.includes(number) && nextAt < Infinity) this.#attempts.delete(number);
    }
    for (const number of payable) {
      const last = this.#attempts.get(number);
      if (last && clock.elapsed() < last.nextAt) continue;
      const delayMs = last ? Math.min(2 * last.delayMs, LAST_RETRY_MS) : FIRST_RETRY_MS;
      this.#attempts.set(number, { nextAt: Infinity, delayMs });
      payApproved(this.signer, number, this.closed).catch(() => {})
        .finally(() => this.#attempts.set(number, { nextAt: clock.elapsed() + delayMs, delayMs }));
    }
    if (needsClock) await this.signer.time.measure();
  }
}
