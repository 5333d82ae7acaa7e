import type { ErrorCode } from "../core/error_codes.ts";
import { causeOf, type Failure } from "../core/errors.ts";
import { plainText } from "../core/plain_text.ts";

// The wallet words its errors for an agent: what failed, then what to call or whom to ask. The owner reads the same
// cause, followed by what the owner can do.

/** A tool, and the terminal command that does the same. */
export type ToolWords = { tool: string; words: string[] };

const LIMITS = "`atto-mcp limits set` changes the limits.";

/** For the codes whose messages speak of the owner, or advise what only an agent would do. */
const OWNER_WORDS: { [Code in ErrorCode]?: (cause: string, details: Record<string, unknown>) => string } = {
  MCP_READ_ONLY: (cause) => `${cause} \`atto-mcp limits set --access spend\` gives it to agents.`,
  SPENDING_LIMIT: (cause) => `${cause} ${LIMITS}`,
  RATE_LIMITED: (cause, { retryAfterMs }) =>
    typeof retryAfterMs === "number" ? `${cause} Try again in ${Math.ceil(retryAfterMs / 1000)} s.` : cause,
  RECIPIENT_NOT_APPROVED: () =>
    "That address is not on your allowlist. `atto-mcp limits set --allow` replaces the list.",
  SITE_NOT_APPROVED: (cause, { site }) =>
    site ? "That site is not approved. `atto-mcp limits set --sites` replaces the list." : cause,
  POOL_APPROVAL_REQUIRED: (cause) => `${cause} \`atto-mcp pool configure --indexes\` chooses the pool.`,
  CONSOLIDATION_REQUIRED: () =>
    "No one account holds enough, and merging them is off. `atto-mcp pool configure --consolidate` allows it.",
  SIGNING_NOT_APPROVED: () =>
    "That index may not sign messages. `atto-mcp limits set --message-signing-indexes` allows it.",
  POOL_BUSY: (cause) => `${cause} \`atto-mcp wallet status\` lists them, and \`atto-mcp journal cancel\` stops one.`,
  WALLET_FROZEN: () => "The wallet is frozen, so nothing is signed. `atto-mcp unfreeze` lifts that.",
  WALLET_PAUSED: (cause) => `${cause} \`atto-mcp resume\` shows more, and lets agents go on.`,
  WALLET_LOCKED: () =>
    "The wallet is locked. `atto-mcp unlock` opens it for running servers, and a command needs a terminal or " +
    "ATTO_PASSPHRASE_FILE.",
  TERMS_REQUIRED: (cause) => `${cause} \`atto-mcp terms show\` shows them, and how to accept them.`,
};

/** An agent's terms, in messages whose advice also holds for the owner. */
const OWNER_TERMS: [RegExp, string][] = [
  [/\b(?:Ask|Tell) the owner to (\w)/g, "Now $1"],
  [/\bThe owner (?:runs|makes one with|ends it with|can fix this with) /g, "Run "],
  [/\b(Nothing was paid: )the owner (\w+ this payment\.).*/g, "$1you $2"],
  [/ Do not pay again unless the owner says so\./g, ""],
  [/\bthe owner(?= can\b)/g, "you"],
  [/\b(?:Only t|T)he owner(?= can\b)/g, "You"],
  [/\brequestId\b/g, "request ID"],
  [/(?<=\b[Rr]un )doctor\b/g, "`atto-mcp doctor`"],
];

/** The message with each tool's name replaced by its command. A name in backticks is meant as it is. */
function withCommands(message: string, tools: readonly ToolWords[]): string {
  return message.replace(/(?<![\w/\\.=`-])[a-z]+(?:_[a-z]+)+(?![\w/\\-])/g, (name) => {
    const words = tools.find(({ tool }) => tool === name)?.words;
    return words ? `\`atto-mcp ${words.join(" ")}\`` : name;
  });
}

/** A failure as the owner reads it, in the terminal or on the dashboard. */
export function ownerMessage({ code, message, details = {} }: Failure, tools: readonly ToolWords[]): string {
  const [firstLine, ...moreLines] = message.split("\n") as [string, ...string[]];
  const cause = causeOf(firstLine).replace(/ \(details\.\w+\)/, "");
  const worded = OWNER_WORDS[code]?.(cause, details) ??
    OWNER_TERMS.reduce((text, [term, ours]) => text.replace(term, ours), firstLine);
  return [withCommands(worded, tools), ...moreLines].map(plainText).join("\n");
}
