import { systemClock } from "../../core/clock.ts";
import { AttoError, toFailure } from "../../core/errors.ts";
import { isDenied } from "../../notify/channel.ts";
import { whyNoDesktop } from "../../notify/desktop.ts";
import { needsToken, newTopic, PRESS_LIFE_MINUTES, subscribeLink } from "../../notify/ntfy.ts";
import { sendTest } from "../../notify/open_channel.ts";
import { isUnencrypted, parseNtfyUrl, parseUrl, PUBLIC_NTFY, UNENCRYPTED } from "../../notify/urls.ts";
import { newWebhookSecret } from "../../notify/webhook.ts";
import { qrForTerminal } from "../../qr/terminal.ts";
import { createOutbound } from "../../runtime/outbound.ts";
import {
  addDestination,
  type DestinationFacts,
  findDestination,
  listDestinations,
  noteTest,
  type Ntfy,
  removeDestination,
  requireRoomForDestination,
  type Target,
  webhookTypes,
} from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { facts, green, red, yellow } from "../layout.ts";
import { askChoice, askSecret, askText, confirmTyped, say } from "../prompts.ts";
import { prose } from "../review/prose.ts";
import { closest, didYouMean } from "../suggest.ts";
import { list, paragraphs, time } from "../views/values.ts";

const FLAGS_OF = { desktop: [], ntfy: ["buttons", "token"], webhook: ["events"] };

const WHO_CAN_APPROVE = "Whoever can read the topic can approve a waiting payment, within the caps, without your " +
  "passphrase. That is anyone who learns its name, and whoever runs the server. Buttons can also reject a payment " +
  "and freeze the wallet. They never loosen a limit or unfreeze.";
const TOKEN_IN_BUTTONS = "This server takes no post without a token, so each button carries yours, and whoever can " +
  "read the topic gets it. Use the token of an ntfy user who can reach only the topics atto-*.";
const NEEDS_SERVER = "Notifications are sent while an atto-mcp server runs on this profile.";

export const commands: Command[] = [{
  words: "notify add",
  ownerOnly: true,
  summary: "Send notifications to your phone through ntfy, to a webhook, or to this desktop",
  details: [
    "A profile has up to 10 destinations besides the desktop. Notifications are sent by a running server, and " +
    "by an agent's command that leaves something for you to decide. There are three kinds:",
    {
      "`desktop`": "It is on from the start, until `notify remove desktop`. It uses `gdbus` on Linux and " +
        "PowerShell on Windows. On macOS, Script Editor must be allowed to notify",
      "`ntfy`": "URL is the server, by default https://ntfy.sh, which sees amounts, payees and reasons. A topic " +
        "that nobody can guess is made, tested and shown once. A URL that ends in a topic uses that one, " +
        "and cannot have buttons",
      "`webhook`": "Each event from now on is a POST of `{id, type, at, data}`, signed in the Standard Webhooks " +
        "format, with its `id` as `webhook-id`. The secret is shown once, and with `--json` the result " +
        "is `{id, secret}`",
    },
    "A desktop or phone is told of a waiting payment or proposal, a pause, an agent's freeze, a rolling cap " +
    "that is 80% used, access that ends within 24 hours, and receiving that has failed for 10 minutes. It gets " +
    "at most 10 messages an hour about what waits, and the rest are held until the hour ends or you answer one.",
    "With `--buttons`, whoever can read the topic can approve a waiting payment, within the caps, without your " +
    "passphrase. A button works once, for one payment, for up to 12 hours, and a press counts if a server runs " +
    "within 30 minutes. If the ntfy server takes no post without a token, the buttons carry yours. They stop " +
    "working when the profile is restored, copied or put back, or its key is moved: remove the destination and " +
    "add it again.",
    "A delivery succeeds on any 2xx answer within 15 s, and redirects are not followed. Otherwise it is retried " +
    "after 1 s, doubling to 5 minutes, until it is taken or the destination is removed. `Retry-After` is heeded " +
    "for up to an hour. An event can arrive twice, with the same ID, and one that failed can arrive after newer " +
    "ones. A webhook with 1,000 undelivered events gets no newer ones until it takes some.",
  ],
  operands: ["ntfy|webhook|desktop", "[URL]"],
  options: {
    buttons: { help: "ntfy: give a waiting payment Approve, Reject and Freeze buttons" },
    token: { help: "ntfy: ask for an access token, whose user can read and write the topics `atto-*`" },
    events: { value: "TYPE,…", multiple: true, help: "webhook: the event types to send (default: all)" },
  },
  examples: ["notify add ntfy --buttons", "notify add webhook https://shop.example/atto --events invoice.paid"],
  run: add,
}, {
  words: "notify list",
  summary: "Show where notifications go, and how the latest delivery to each went",
  examples: ["notify list"],
  async run(context) {
    const { isTerminal, principal } = context;
    const destinations = await listDestinations(
      isTerminal ? await context.owner() : { vault: await context.vault(), principal },
    );
    const none = "Notifications go nowhere. `atto-mcp notify add` changes that.";
    return { result: { destinations }, text: list(destinations.map(describe), none) };
  },
}, {
  words: "notify remove",
  ownerOnly: true,
  summary: "Stop sending notifications to a destination",
  operands: ["ID"],
  examples: ["notify remove desktop"],
  async run(context) {
    const id = await removeDestination(await context.owner(), context.operands[0]!);
    return { result: { id, removed: true }, text: `Removed ${id}.` };
  },
}, {
  words: "notify test",
  ownerOnly: true,
  summary: "Send a test to each destination, or to one, and show whether it was taken",
  details: "A webhook gets an event of the type `notify.test`.",
  operands: ["[ID]"],
  examples: ["notify test", "notify test desktop"],
  run: test,
}];

async function add(context: Context): Promise<Output> {
  const [typedKind, url] = context.operands as [string, string?];
  const kind = typedKind.trim().toLowerCase() as Target["kind"];
  if (!Object.hasOwn(FLAGS_OF, kind)) throw usageError("Write `notify add` and then ntfy, webhook or desktop.");
  for (const [other, flags] of Object.entries(FLAGS_OF)) {
    const stray = other !== kind && flags.find((flag) => context.options[flag] !== undefined);
    if (stray) throw usageError(`--${stray} is for ${other} only.`);
  }
  const { buttons, token, events } = context.options;
  if (kind === "ntfy") return await addNtfy(context, url ?? PUBLIC_NTFY, { buttons: !!buttons, asksToken: !!token });
  if (kind === "webhook") return await addWebhook(context, url, events as string[] | undefined);
  if (url !== undefined) throw usageError("`notify add desktop` takes no URL.");
  const id = await addDestination(await context.owner(), { kind });
  return { result: { id }, text: paragraphs("Desktop notifications are on.", whyNoDesktop()) };
}

/** Setup's question. The wallet and its limits are saved by now, so backing out here does not end setup. */
export async function offerNotifications(context: Context): Promise<void> {
  const destinations = await listDestinations(await context.owner());
  if (destinations.some(({ kind }) => kind === "ntfy")) return;
  const desktop = destinations.some(({ kind }) => kind === "desktop") && !whyNoDesktop();
  say(`\nWhen a payment waits for you, ${desktop ? "this desktop will tell you" : "no desktop will tell you"}.`);
  try {
    const answer = await askChoice("Be told on your phone, through the ntfy app?", [
      { value: "no", label: "Not now", hint: "atto-mcp notify add ntfy does this at any time" },
      { value: "plain", label: "Yes" },
      { value: "buttons", label: "Yes, with Approve, Reject and Freeze buttons" },
    ]);
    if (answer === "no") return;
    const url = await askText("The ntfy server, which sees amounts, payees and reasons", { initial: PUBLIC_NTFY });
    const login = await askChoice("Does it need an access token?", [{ value: "no", label: "No" }, {
      value: "yes",
      label: "Yes",
    }]);
    say(`\n${(await addNtfy(context, url, { buttons: answer === "buttons", asksToken: login === "yes" })).text}`);
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    const cause = error.code === "CANCELLED" ? "No phone was added." : error.message;
    say(prose(`${cause} \`atto-mcp notify add ntfy\` tries again.`));
  }
}

async function addWebhook(context: Context, typedUrl?: string, events?: string[]): Promise<Output> {
  if (typedUrl === undefined) throw usageError("URL is missing. Usage: atto-mcp notify add webhook URL");
  const [url, types, secret] = [parseUrl(typedUrl), events && await parseTypes(events), newWebhookSecret()];
  const id = await addDestination(await context.owner(), { kind: "webhook", url: url.href, secret, types });
  const text = paragraphs(
    facts({ ID: id, Events: types?.join(", ") ?? "all", Secret: secret }),
    isUnencrypted(url) && yellow(prose(UNENCRYPTED)),
    prose(`Give the secret to the receiver's Standard Webhooks library. It is not shown again. ${NEEDS_SERVER}`),
  );
  return { result: { id, secret }, text };
}

/** Nothing is saved unless the server takes a test message. */
async function addNtfy(
  context: Context,
  typedUrl: string,
  wanted: { buttons: boolean; asksToken: boolean },
): Promise<Output> {
  const { url, ownTopic } = parseNtfyUrl(typedUrl);
  if (ownTopic && wanted.buttons) {
    throw usageError("Buttons need a topic that nobody can guess. Leave the topic out of the URL, and one is made.");
  }
  const owner = await context.provenOwner();
  await requireRoomForDestination(owner);
  const target: Ntfy = { kind: "ntfy", url: url.origin, topic: ownTopic || newTopic() };
  if (wanted.asksToken) target.token = await askToken();
  if (isUnencrypted(url)) say(`\n${yellow(prose(UNENCRYPTED))}`);
  using outbound = createOutbound(target.url);
  const notAdded = (error: unknown): never => {
    const { code, message, details } = toFailure(error);
    const advice = target.token
      ? " Check the token, and that its user may read and write the topics atto-*."
      : " Add --token to give it an access token.";
    throw new AttoError(code, `Nothing was added. ${message}${isDenied(details?.httpStatus) ? advice : ""}`);
  };
  if (wanted.buttons) {
    const [topic, via] = [newTopic(), { fetch: outbound.fetch, clock: systemClock, signal: context.signal }];
    const carryToken = !!target.token && await needsToken(target.url, topic, via).catch(notAdded);
    target.buttons = { topic, carryToken };
    say(`\n${paragraphs(yellow(prose(WHO_CAN_APPROVE)), carryToken && yellow(prose(TOKEN_IN_BUTTONS)))}`);
    await confirmTyped("Turn buttons on?");
  }
  await sendTest(target, () => outbound, context.signal).catch(notAdded);
  const id = await addDestination(owner, target);
  await noteTest(owner, id);
  const { topic } = target;
  const text = paragraphs(
    qrForTerminal(subscribeLink(target)),
    facts({ ID: id, Server: target.url, Topic: topic, "In a browser": `${target.url}/${topic}` }),
    prose(
      "With the ntfy app on Android, scan the code. On an iPhone, add the server and topic in the app. A test " +
        "message is waiting there. Keep the topic from your agents; it is not shown again.",
    ),
    prose(NEEDS_SERVER + (wanted.buttons ? ` A press waits up to ${PRESS_LIFE_MINUTES} minutes for one.` : "")),
  );
  return { result: { id, url: target.url, topic, buttons: wanted.buttons }, text };
}

async function askToken(): Promise<string> {
  const clean = (answer: string) => answer.trim().replace(/^Bearer\s+/i, "");
  const problem = (answer: string) => /^[!-~]{1,512}$/.test(clean(answer)) ? undefined : "That is not a token.";
  return clean(await askSecret("ntfy access token (tk_…)", problem));
}

async function parseTypes(typed: string[]): Promise<string[]> {
  const known = await webhookTypes();
  const types = [...new Set(typed.join(",").toLowerCase().split(/[\s,]+/).filter(Boolean))];
  const unknown = types.find((type) => !known.includes(type));
  if (types.length > 0 && unknown === undefined) return types;
  const hint = didYouMean(closest(unknown ?? "", known));
  throw usageError(`--events takes these types: ${known.join(", ")}.${hint}`);
}

async function test(context: Context): Promise<Output> {
  const owner = await context.owner();
  const [typed] = context.operands;
  const ids = typed === undefined ? (await listDestinations(owner)).map(({ id }) => id) : [typed];
  const tests = await Promise.all(ids.map(async (wanted) => {
    const { id, target } = await findDestination(owner, wanted);
    const absence = target.kind === "desktop" && typed === undefined && whyNoDesktop();
    if (absence) return { id, status: "skipped", message: absence } as const;
    const failure = await sendTest(target, createOutbound, context.signal).then(
      () => undefined,
      (error) => toFailure(error).message,
    );
    context.signal.throwIfAborted();
    await noteTest(owner, id, failure);
    return { id, status: failure ? "fail" : "pass", message: failure ?? "The test was taken." } as const;
  }));
  const paint = { pass: green, fail: red, skipped: yellow };
  const rows = tests.map(({ id, status, message }) => ({ ID: id, Test: paint[status](status), Outcome: message }));
  const works = tests.some(({ status }) => status === "pass") && !tests.some(({ status }) => status === "fail");
  const text = list(rows, "There is nothing to test. `atto-mcp notify add` adds a destination.");
  return { result: { tests }, text, exitCode: works ? 0 : 1 };
}

function describe(destination: DestinationFacts & { origin?: string }): Record<string, string | undefined> {
  const { id, kind, origin, types, buttons, queued, deliveredAt, failure, listenFailure } = destination;
  const extra = buttons && (buttons === "on" ? ", with buttons" : "; buttons are off since a restore or copy");
  const problem = failure ?? (listenFailure && `Presses are not heard. ${listenFailure}`);
  return {
    ID: id,
    Server: origin,
    Sends: kind === "webhook" ? types?.join(", ") ?? "all events" : `what needs you${extra ?? ""}`,
    Queued: queued > 0 ? `${queued}` : undefined,
    "Last delivered": deliveredAt ? time(deliveredAt) : "never",
    Problem: (kind === "desktop" && whyNoDesktop()) || problem,
  };
}
