import { timingSafeEqual } from "node:crypto";
import { type Clock, MINUTE_MS } from "../core/clock.ts";
import { toHex } from "../protocol/hex.ts";

export const LINK_LIFE_MS = 10 * MINUTE_MS;

/**
 * One link, which becomes one session. The page keeps the session in its tab and sends it as a header: a cookie would
 * also go to every other port on 127.0.0.1.
 */
export class Login {
  readonly ticket = randomSecret();
  /** Every answer carries it and no request does, so a program that takes over the port cannot pass for this one. */
  readonly proof = randomSecret();
  readonly #expiresAt: number;
  #session?: string;

  constructor(private readonly clock: Clock) {
    this.#expiresAt = clock.now() + LINK_LIFE_MS;
  }

  redeem(ticket: string): { session: string } | { refusal: "unknown" | "used" | "expired" } {
    if (!isSame(ticket, this.ticket)) return { refusal: "unknown" };
    if (this.#session) return { refusal: "used" };
    if (this.clock.now() >= this.#expiresAt) return { refusal: "expired" };
    return { session: this.#session = randomSecret() };
  }

  admits(authorization: string | null): boolean {
    return !!this.#session && isSame(authorization ?? "", `Bearer ${this.#session}`);
  }
}

function randomSecret(): string {
  return toHex(crypto.getRandomValues(new Uint8Array(24))).toLowerCase();
}

function isSame(given: string, secret: string): boolean {
  const [a, b] = [new TextEncoder().encode(given), new TextEncoder().encode(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}
