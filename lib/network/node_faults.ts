import { AttoError, hasCode } from "../core/errors.ts";
import type { Network } from "../protocol/network.ts";
import type { Faults } from "./http.ts";

export const NODE_FAULTS: Faults = {
  unreachable: (cause) =>
    new AttoError("NODE_UNAVAILABLE", "The connection to the node failed. Try again, or run doctor.", { cause }),
  timeout: () => new AttoError("NODE_TIMEOUT", "The node did not answer in time. Try again, or run doctor."),
  status: (httpStatus) =>
    new AttoError("NODE_HTTP_ERROR", `The node answered with HTTP ${httpStatus}. Try again, or run doctor.`, {
      details: { httpStatus },
    }),
  invalid: (cause) =>
    new AttoError("INVALID_NODE_RESPONSE", "The node's reply is malformed or too large. Try again, or run doctor.", {
      cause,
    }),
};

export const STREAM_FAULTS: Pick<Faults, "unreachable" | "status"> = {
  unreachable: (cause) =>
    new AttoError("NODE_STREAM_ERROR", "The stream from the node failed. Try again, or run doctor.", { cause }),
  status: (httpStatus) =>
    new AttoError("NODE_STREAM_ERROR", `The node refused a stream with HTTP ${httpStatus}. Try again, or run doctor.`, {
      details: { httpStatus },
    }),
};

/** The node turned a block down. Unlike any other failure to publish, that says something about the block. */
export function isRefusal(error: unknown): boolean {
  return hasCode(error, "NODE_HTTP_ERROR") && error.details?.httpStatus === 400;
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
  );
}
