import type { Node } from "../../network/node.ts";
import { diagnosePublish } from "../../network/node_faults.ts";
import { parseAddress } from "../../protocol/address.ts";
import { type Clock, deadline, MINUTE_MS } from "../../core/clock.ts";
import { hasCode } from "../../core/errors.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Account } from "../../protocol/records.ts";
import type { PublishFailure } from "../../vault/journal/publish_failures.ts";
import type { ProfileFacts } from "../../vault/profile/inspect.ts";
import { byRunning, type Check, fail, type Finding, named, pass, probe, serverRemedy, skip, warn } from "./check.ts";

const STREAM_LIMIT_MS = 5000;
const CONFIGURE = ["wallet", "configure"];
const CHECK_NODE = serverRemedy("node", "--node-url");
/** An older failure to publish may well be over. */
const RECENT_MS = 15 * MINUTE_MS;
const PUBLISH_FINDINGS: Record<number, [level: typeof fail, code: string]> = {
  429: [warn, "NODE_OVERLOADED"],
  500: [warn, "NODE_PUBLISH_UNDECIDED"],
  503: [fail, "NETWORK_NO_QUORUM"],
};
const NEVER_ANSWERED = {
  cause: "The node neither confirmed nor refused the block, as happens when the network has no quorum.",
  advice: "Try again when the network's voters are back.",
};

export async function nodeChecks(
  node: Node,
  profile: ProfileFacts,
  clock: Clock,
  signal: AbortSignal,
): Promise<Check[]> {
  const time = probe(signal, fail, CHECK_NODE, () => checkTime(node, signal));
  const configured = profile.settings.network;
  const seen: { account?: Account; network?: string } = {};
  const lookUp = (publicKey: Hex, opened: Finding, unopened: Finding) =>
    probe(signal, fail, CHECK_NODE, async () => {
      try {
        seen.account = await node.account(publicKey, signal) ?? undefined;
        seen.network = seen.account?.network;
        return seen.account ? opened : unopened;
      } catch (error) {
        if (!hasCode(error, "NETWORK_MISMATCH")) throw error;
        seen.network = `${error.details?.nodeNetwork}`;
        return opened;
      }
    });

  const account = !profile.publicKey ? skip("There is no wallet yet.") : await lookUp(
    profile.publicKey,
    pass("NODE_ACCOUNT_OK", "The node knows the wallet's first account."),
    pass("ACCOUNT_NOT_OPEN", "The wallet's first account has received nothing yet."),
  );
  // Only an open account shows which network the node is on, and that its streams work.
  const representative = !seen.network && account.status !== "fail" && await lookUp(
    parseAddress(profile.settings.representative),
    pass("NODE_REPRESENTATIVE_OK", "The node knows the representative's account."),
    warn(
      "REPRESENTATIVE_NOT_OPEN",
      "The node does not know the representative's account.",
      byRunning(
        [...CONFIGURE, "--representative", "ADDRESS"],
        "Check the node's URL, or choose another representative:",
      ),
    ),
  );
  const unseen = skip("The node showed no open account to try this with.");
  const { account: open, network: observed } = seen;
  const stream = open && await probe(signal, fail, CHECK_NODE, () => checkStream(node, open, clock, signal));
  return named({
    "node.time": await time,
    "node.account": account,
    "node.representative": representative,
    "node.network": observed ? checkNetwork(configured, observed) : unseen,
    "node.stream": stream ?? unseen,
    "node.publish": checkPublishing(profile.publishFailure, clock.now()),
  });
}

async function checkTime(node: Node, signal: AbortSignal): Promise<Finding> {
  let offsetMs: number;
  try {
    offsetMs = await node.clockOffsetMs(signal);
  } catch (error) {
    if (!hasCode(error, "NODE_HTTP_ERROR") || error.details?.httpStatus !== 404) throw error;
    const message = "That URL does not tell the time, so it may not be a node's.";
    return fail("NODE_TIME_UNAVAILABLE", message, CHECK_NODE({ httpStatus: 404 }), { httpStatus: 404 });
  }
  if (Math.abs(offsetMs) <= MINUTE_MS) {
    return pass("NODE_TIME_OK", "The node answers, and its clock agrees.", { offsetMs });
  }
  const message = `The node's clock and this computer's are ${Math.round(Math.abs(offsetMs) / 1000)} s apart.`;
  return warn("CLOCK_SKEW", message, "Turn on automatic time on whichever of them is wrong.", { offsetMs });
}

function checkNetwork(configured: string, observed: string): Finding {
  const evidence = { configured, observed };
  if (configured === observed) return pass("NODE_NETWORK_MATCHED", `The node is on ${observed}.`, evidence);
  const remedy = byRunning([...CONFIGURE, "--node-url", "URL"], "The owner chooses a node on the wallet's network:");
  return fail("NETWORK_MISMATCH", `The node is on ${observed}, but the wallet is on ${configured}.`, remedy, evidence);
}

/** An account's newest block and entry are always there to be streamed, so silence means that something is wrong. */
async function checkStream(node: Node, account: Account, clock: Clock, signal: AbortSignal): Promise<Finding> {
  using limit = deadline(clock, STREAM_LIMIT_MS, signal);
  const ranges = [{ publicKey: account.publicKey, fromHeight: account.height, toHeight: account.height }];
  const delivers = async (stream: AsyncIterable<unknown>) => {
    for await (const _item of stream) return true;
    return false;
  };
  const [hasEntry, hasBlock] = await Promise.all([
    delivers(node.entries({ ranges }, limit.signal)),
    delivers(node.transactions({ ranges }, limit.signal)),
  ]);
  if (hasEntry && hasBlock) return pass("NODE_STREAM_OK", "The node's streams work.");
  if (hasBlock) {
    const message = "The node streams blocks but no entries, as a node does that only votes. History cannot be read.";
    const remedy = "Its operator can make it a historical node, or the owner can choose one:";
    return fail("NODE_STORES_NO_ENTRIES", message, byRunning([...CONFIGURE, "--node-url", "URL"], remedy));
  }
  const remedy = "If payments are not received by themselves, turn off buffering in any proxy before the node.";
  return warn("NODE_STREAM_UNVERIFIED", "A stream from the node stayed silent.", remedy);
}

/** Only a new block shows whether a node takes it and the network confirms it, so this goes by the wallet's last one. */
function checkPublishing(failure: PublishFailure | undefined, now: number): Finding {
  if (!failure) return pass("NODE_PUBLISH_OK", "No failure to publish is on record. Doctor offers no block itself.");
  const { at, httpStatus } = failure;
  const { cause, advice } = httpStatus === null ? NEVER_ANSWERED : diagnosePublish({ httpStatus });
  const [level, code] = PUBLISH_FINDINGS[httpStatus ?? 503] ?? [fail, "NODE_REFUSES_BLOCKS"];
  const evidence = { at: new Date(at).toISOString(), ...(httpStatus !== null && { httpStatus }) };
  const message = `${cause} That was at ${evidence.at}, and no block of this wallet has been confirmed since.`;
  const remedy = byRunning([...CONFIGURE, "--node-url", "URL"], advice, "The owner can choose another node:");
  return (now - at < RECENT_MS ? level : warn)(code, message, remedy, evidence);
}
