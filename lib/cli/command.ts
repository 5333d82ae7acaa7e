import type { Context } from "./context.ts";

/** `value` names the option's argument in help, and makes it take one. */
export type Option = { help: string; value?: string; multiple?: true; negatable?: true };

/** A paragraph of help, or a list of terms with their meanings. Text in backticks is code. */
export type Passage = string | Record<string, string>;

/** `result` is what `--json` prints; `text` is for people. */
export type Output = { result: unknown; text: string; exitCode?: number };

export type Command = {
  /** Such as "wallet create". */
  words: string;
  summary: string;
  /** Marks it in help as the owner's. What enforces that is the command's own call to `context.owner()`. */
  ownerOnly?: true;
  /** What someone would look up about it, for its own help and for the reference. */
  details?: Passage | Passage[];
  /** Such as ["ID"], or ["[ID]"] when optional. */
  operands?: string[];
  /** By flag name, without the dashes. */
  options?: Record<string, Option>;
  /** On a terminal it may be given a `--profile` that does not exist yet. Other commands take that for a typo. */
  createsProfile?: true;
  /** How long it may take to end by itself after Ctrl+C or SIGTERM, if a second is too short. */
  stopMs?: number;
  /** What follows `atto-mcp`. */
  examples: string[];
  /** Null when it has written its own output. */
  run(context: Context): Promise<Output | null>;
};
