import { randomBytes } from "node:crypto";
import { Webhook as Signer } from "standardwebhooks";
import type { Clock } from "../core/clock.ts";
import type { Fetch } from "../network/http.ts";
import type { Webhook } from "../vault/db/destination_rows.ts";
import { type Channel, post } from "./channel.ts";

export function newWebhookSecret(): string {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

/** Standard Webhooks. Each attempt has the same ID and body, and is signed anew with its own time. */
export function webhookChannel({ url, secret }: Webhook, fetch: Fetch, clock: Clock): Pick<Channel, "send"> {
  const signer = new Signer(secret);
  return {
    send({ event }, signal) {
      const [body, now] = [JSON.stringify(event), new Date(clock.now())];
      const headers = {
        "webhook-id": event.id,
        "webhook-timestamp": `${Math.floor(now.getTime() / 1000)}`,
        "webhook-signature": signer.sign(event.id, now, body),
      };
      return post({ fetch, clock, signal }, url, headers, body);
    },
  };
}
