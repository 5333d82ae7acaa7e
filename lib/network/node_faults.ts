import { MINUTE_MS } from "../core/clock.ts";
import { AttoError, hasCode } from "../core/errors.ts";
import type { Network } from "../protocol/network.ts";
import {
  diagnoseConnection,
  diagnoseStatus,
  type Diagnosis,
  type Faults,
  toError,
  type Unwanted,
} from "./http_faults.ts";

/** For this long after it first saw a block that it dropped or refused, a node leaves any repeat of it unanswered. */
export const REPEAT_FILTER_MS = MINUTE_MS;

export const NODE_FAULTS: Faults = {
  unreachable: (cause) => toError("NODE_UNAVAILABLE", diagnoseConnection("node", cause), { cause }),
  timeout: () => new AttoError("NODE_TIMEOUT", "The node did not answer in time. Try again, or run doctor."),
  status: (details) => toError("NODE_HTTP_ERROR", diagnoseStatus("node", details), { details }),
  invalid: (cause) =>
    new AttoError("INVALID_NODE_RESPONSE", "The node's reply is malformed or too large. Try again, or run doctor.", {
      cause,
    }),
};

export const STREAM_FAULTS: Pick<Faults, "unreachable" | "status"> = {
  unreachable: (cause) => toError("NODE_STREAM_ERROR", diagnoseConnection("node", cause), { cause }),
  status: (details) => toError("NODE_STREAM_ERROR", diagnoseStatus("node", details), { details }),
};

export const PUBLISH_FAULTS: Faults = {
  ...NODE_FAULTS,
  status(reply) {
    const details = isDrop(reply) ? { ...reply, dropped: true, retryAfterMs: REPEAT_FILTER_MS } : reply;
    return toError("NODE_HTTP_ERROR", diagnosePublish(reply), { details });
  },
};

/** A node whose queue is full names no time to come back. A 429 that does is a gateway's, and the node saw nothing. */
function isDrop({ httpStatus, retryAfterMs }: Unwanted): boolean {
  return httpStatus === 429 && retryAfterMs === undefined;
}

/** In answer to a block, these statuses mean something of their own. A node gives no reason with them. */
export function diagnosePublish(reply: Unwanted): Diagnosis {
  if (isDrop(reply)) {
    return {
      cause: "The node is too busy and dropped the block (HTTP 429).",
      advice: `It ignores a dropped block for a while, so try again in ${REPEAT_FILTER_MS / 1000} s.`,
    };
  }
  return (reply.retryAfterMs === undefined && PUBLISH_STATUSES[reply.httpStatus]) || diagnoseStatus("node", reply);
}

const PUBLISH_STATUSES: Record<number, Diagnosis> = {
  400: {
    cause: "The node refused the block (HTTP 400).",
    advice: "It may be behind the network, or another wallet may have used the account. Try again in a minute. " +
      "If it refuses every block, the owner must repair it or choose another node.",
  },
  500: {
    cause: "The node reached no decision on the block (HTTP 500).",
    advice: "It gives up after 40 s when a rival block is being voted on, or when it has just seen the same one. " +
      "The block may still confirm, so try again in a minute.",
  },
  503: {
    cause: "The network had no quorum to confirm the block, or the node is out of service (HTTP 503).",
    advice:
      "Try again when the network's voters are back. If other nodes do confirm blocks, this one has lost its peers.",
  },
};

/** The node turned a block down. Unlike any other failure to publish, that says something about the block. */
export function isRefusal(error: unknown): boolean {
  return hasCode(error, "NODE_HTTP_ERROR") && error.details?.httpStatus === 400;
}

export function stillIgnored(httpStatus: number, retryAfterMs: number): AttoError {
  const message = `The node turned this block away a moment ago (HTTP ${httpStatus}), and is still ignoring it. ` +
    `Try again in ${Math.ceil(retryAfterMs / 1000)} s.`;
  return new AttoError("NODE_TIMEOUT", message, { details: { retryAfterMs } });
}

export function offTopic(): AttoError {
  return new AttoError("INVALID_NODE_RESPONSE", "The node's reply is not about what was asked. Run doctor.");
}

export function wrongAccount(): AttoError {
  return new AttoError("ACCOUNT_MISMATCH", "The node answered about another account. Run doctor.");
}

export function checkNetwork(found: Network, expected: Network): void {
  if (found === expected) return;
  throw new AttoError(
    "NETWORK_MISMATCH",
    `The node is on ${found}, but the wallet is on ${expected}. The owner can fix this with \`atto-mcp wallet configure\`.`,
    { details: { nodeNetwork: found } },
  );
}
