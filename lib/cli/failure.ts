import type { Failure } from "../core/errors.ts";
import { ownerMessage } from "../presenters/failures.ts";
import { COMMANDS } from "../tools/generated/commands.ts";
import { red } from "./layout.ts";
import { specOf } from "./tool_input.ts";

/** The flags of hand-written commands, by the input that each fills. */
const OWN_FLAGS = {
  access: "--access",
  recipientAllowlist: "--allow",
  sites: "--sites",
  budgets: "--budget",
  paymentsPerMinute: "--payments-per-minute",
  messageSigningIndexes: "--message-signing-indexes",
  network: "--network",
  nodeUrl: "--node-url",
  workerUrl: "--worker-url",
  representative: "--representative",
  work: "--work",
  minReceiveRaw: "--min-receive-raw",
  nodeBatchSize: "--node-batch-size",
};

/** Tools word their errors for a model. A person gets commands and flags in place of tools and fields. */
export function failureView(failure: Failure, words = ""): string {
  const faults = failure.details?.faults;
  const message = Array.isArray(faults) ? withFlags(faults.join("; "), words) : failure.message;
  return `${red(`${failure.code}:`)} ${ownerMessage({ ...failure, message }, COMMANDS)}`;
}

function withFlags(faults: string, words: string): string {
  const inputs = specOf(words)?.inputs.map(({ name, flag }) => [name, `--${flag}`] as const);
  const flags = new Map(inputs ?? Object.entries(OWN_FLAGS));
  return `${faults.replace(/\w+/g, (word) => flags.get(word) ?? word)}. See \`atto-mcp ${words} --help\`.`;
}
