import type { Result } from "../../tools/types.ts";
import { quotedId } from "../../presenters/quoting.ts";
import { atto, time } from "./values.ts";

function eventLine({ at, type, data }: Result<"events_wait">["events"][number]): string {
  const { amount, requestId, invoice } = data as { amount?: { raw: string }; requestId?: string; invoice?: string };
  const id = requestId ?? invoice;
  return [time(at), type, amount && atto(amount.raw), id && quotedId(id)].filter(Boolean).join("  ");
}

export const eventViews = {
  events_wait: ({ events, cursor, rewound }: Result<"events_wait">) =>
    [
      ...rewound ? ["The profile was put back to an earlier state, and these events start from then."] : [],
      events.map(eventLine).join("\n") || "No new events.",
      `To go on from here, add --cursor ${cursor}`,
    ].join("\n"),
  send_cancel: ({ requestId }: Result<"send_cancel">) => `Withdrawn, and never to be paid: ${quotedId(requestId)}`,
};
