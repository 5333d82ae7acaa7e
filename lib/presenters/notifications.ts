// What the owner reads in a notification. A title never has anyone else's words in it.

import { MINUTE_MS } from "../core/clock.ts";
import { causeOf } from "../core/errors.ts";
import { ownerCommand } from "../core/owner_command.ts";
import { plainText } from "../core/plain_text.ts";
import type { Price } from "../protocol/quote.ts";
import type { Concern, Payee, Press, Profile } from "../vault/owner_api.ts";
import { describeWaiting } from "./payments.ts";
import { fitQuotes, splitQuotes } from "./quoting.ts";
import { describeTime } from "./time.ts";
import { describeWorth, withWorth } from "./worth.ts";

export type Message = { title: string; body: string; isUrgent?: boolean };

/** What a message is about, besides its concern. */
export type Setting = {
  directory: string;
  profile: Pick<Profile, "wallet" | "settings">;
  /** Of a waiting payment. */
  payee?: Payee;
  price?: Price;
  buttonsExpireAt?: number;
  isLastForNow?: boolean;
};

/** ntfy takes 4,096 bytes, and a message has up to six quotes. */
export const MAX_QUOTE_BYTES = 400;

export function describeConcern(concern: Concern, setting: Setting): Message {
  const { wallet, settings } = setting.profile;
  const { title, lines, isUrgent } = wordsFor(concern, setting);
  const network = wallet?.store === "play"
    ? " (play money)"
    : settings.network === "LIVE"
    ? ""
    : ` (${settings.network})`;
  const held = setting.isLastForNow &&
    "Further requests are not announced for up to an hour, or until you answer one. The approve command lists all.";
  return { title: title + network, body: tamed([held, ...lines].filter(Boolean).join("\n")), isUrgent };
}

function wordsFor({ type, data }: Concern, { directory, payee, price, buttonsExpireAt }: Setting) {
  const agent = "agent" in data ? data.agent : undefined;
  const [whose, ofAgent] = [agent && `Agent: ${agent}`, agent ? ` --agent ${agent}` : ""];
  const run = (words: string, operand?: string) => `Run: ${ownerCommand(directory, words.split(" "), operand)}`;
  switch (type) {
    case "payment.waiting": {
      const facts = describeWaiting(data, payee!).filter(({ name }) => !["Amount", "Agent"].includes(name));
      // Any other ID would put an agent's words outside their brackets. Without one, the command lists what waits.
      const id = /^[a-z\d][\w-]{0,63}$/i.test(data.requestId.slice(agent ? `${agent}::`.length : 0))
        ? data.requestId
        : undefined;
      const lines = [
        whose,
        price && `Worth: ${describeWorth(data.amount.raw, price)}`,
        ...facts.map(({ name, value }) => `${name}: ${value}`),
        buttonsExpireAt && `Buttons work until: ${describeTime(buttonsExpireAt)}`,
        run("approve", id),
      ];
      return { title: `Pay ${data.amount.atto} ATTO?`, lines, isUrgent: true };
    }
    case "proposal.waiting": {
      const lines = [
        whose,
        `The proposal waits until ${describeTime(data.expiresAt)}.`,
        run("limits approve", data.id),
      ];
      return { title: "An agent asks for other limits", lines };
    }
    case "wallet.paused": {
      const cause = data.rolledBack
        ? "The profile was put back to an earlier state, or copied."
        : "The wallet has sent funds that this profile did not sign for. The recovery phrase may have leaked.";
      return { title: "Agents are paused", lines: [cause, run("resume")], isUrgent: true };
    }
    case "wallet.frozen": {
      const lines = ["Agents can pay nothing until you unfreeze it.", run("unfreeze")];
      return { title: "An agent froze the wallet", lines, isUrgent: true };
    }
    case "limit.low": {
      const period = data.days === 1 ? "24 hours" : `${data.days} days`;
      const left = `${
        withWorth(data.remaining.raw, price)
      } is left of the ${data.limit.atto} that may be spent in any ${period}.`;
      return { title: "A spending cap is nearly used", lines: [whose, left, run(`limits status${ofAgent}`)] };
    }
    case "grant.expiring": {
      const lines = [whose, `It ends at ${describeTime(data.expiresAt)}.`, run(`limits set${ofAgent} --expires 30d`)];
      return { title: `${agent ? "An agent's" : "Agents'"} access is about to end`, lines };
    }
    case "receiving.failing": {
      const what = data.pending
        ? `A payment of ${withWorth(data.pending.raw, price)} has not been received`
        : `The node's stream of payments has failed (${data.code})`;
      const lines = [
        `${what} for ${data.forMs / MINUTE_MS} minutes. What was sent stays safe until it is received.`,
        data.pending && data.locked ? `The wallet is locked. ${run("unlock")}` : run("doctor"),
      ];
      return { title: "Receiving keeps failing", lines };
    }
  }
}

/** What came of a button. */
export function describePress({ action, payment, isDone, obstacle }: Press, directory: string): Message {
  if (action === "freeze") {
    return { title: "The wallet is frozen", body: `To lift that, run: ${ownerCommand(directory, ["unfreeze"])}` };
  }
  const [what, why] = [`${payment.amount.atto} ATTO`, obstacle && plainText(causeOf(obstacle.message))];
  const body = (...lines: string[]) => [`To: ${payment.destination}`, ...lines].join("\n");
  if (!isDone) return { title: `Nothing was done about ${what}`, body: body(why ?? "That payment no longer waits.") };
  if (action === "reject") return { title: `Rejected ${what}`, body: body() };
  return why
    ? { title: `Approved ${what}, but it cannot be paid yet`, body: body(why) }
    : { title: `Approved ${what}`, body: body() };
}

/** Each quote is cut short and put on one line. Phones and desktops make a link of whatever looks like one. */
function tamed(text: string): string {
  const tame = (quote: string) => {
    const words = quote.slice(1, -1).replaceAll("\n", " ↵ ").replace(
      /:(?=\/\/)|[.。．｡](?=\p{L}{2})|(?<=\d)\.(?=\d+\.\d)/gu,
      "[$&]",
    );
    const { read } = new TextEncoder().encodeInto(words, new Uint8Array(MAX_QUOTE_BYTES));
    return `⟦${words.slice(0, read)}${read < words.length ? "…" : ""}⟧`;
  };
  return fitQuotes(splitQuotes(text).map((part, position) => position % 2 ? tame(part) : part).join(""), Infinity);
}
