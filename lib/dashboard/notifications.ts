import { AttoError, toFailure } from "../core/errors.ts";
import { whyNoDesktop } from "../notify/desktop.ts";
import { newTopic, subscribeLink } from "../notify/ntfy.ts";
import { sendTest } from "../notify/open_channel.ts";
import { isUnencrypted, parseNtfyUrl, parseUrl, UNENCRYPTED } from "../notify/urls.ts";
import { newWebhookSecret } from "../notify/webhook.ts";
import { qrMatrix } from "../qr/matrix.ts";
import { createOutbound } from "../runtime/outbound.ts";
import {
  addDestination,
  findDestination,
  listDestinations,
  noteTest,
  type Ntfy,
  type Owner,
} from "../vault/owner_api.ts";
import type { Request } from "./requests.ts";
import { provenAgain, type Session } from "./session.ts";

/** What the owner must copy now, since it is never shown again. */
export type ShownOnce = { advice: string; secret: string; qr?: boolean[][]; warning?: string };

export async function listDestinationsShown(owner: Owner) {
  return (await listDestinations(owner)).map(({ failure, listenFailure, ...destination }) => ({
    ...destination,
    problem: (destination.kind === "desktop" && whyNoDesktop()) || (failure ?? listenFailure),
  }));
}

export async function addNotifications(session: Session, request: Request<"addDestination">) {
  const owner = provenAgain(session, request);
  const { kind } = request;
  await owner.prove();
  if (kind === "desktop") return void await addDestination(owner, { kind });
  const warningOf = (url: URL) => isUnencrypted(url) ? UNENCRYPTED : undefined;
  if (kind === "webhook") {
    const [url, secret] = [parseUrl(request.url), newWebhookSecret()];
    await addDestination(owner, { kind, url: url.href, secret });
    const advice = "Give this secret to the receiver's Standard Webhooks library.";
    return { advice, secret, warning: warningOf(url) } satisfies ShownOnce;
  }
  const { url, ownTopic } = parseNtfyUrl(request.url);
  const target: Ntfy = { kind, url: url.origin, topic: ownTopic || newTopic() };
  await sendTest(target, createOutbound, session.signal).catch((error) => {
    const { code, message } = toFailure(error);
    throw new AttoError(code, `Nothing was added. ${message}`);
  });
  await noteTest(owner, await addDestination(owner, target));
  return {
    advice: "Scan the code with the ntfy app, or add this server and topic to it. Keep the topic from your agents.",
    secret: `${target.url}/${target.topic}`,
    qr: qrMatrix(subscribeLink(target)),
    warning: warningOf(url),
  } satisfies ShownOnce;
}

export async function testDestination({ owner, signal }: Session, typed: string): Promise<string> {
  const { id, target } = await findDestination(owner, typed);
  const failure = await sendTest(target, createOutbound, signal).then(
    () => undefined,
    (error) => toFailure(error).message,
  );
  await noteTest(owner, id, failure);
  return failure ?? "The test was taken.";
}
