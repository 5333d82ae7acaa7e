import type { Context } from "./context.ts";

/** `value` names the option's argument in help, and makes it take one. */
export type Option = { help: string; value?: string; multiple?: true; negatable?: true };

/** `result` is what `--json` prints; `text` is for people. */
export type Output = { result: unknown; text: string; exitCode?: number };

export type Command = {
  /** Such as "wallet create". */
  words: string;
  summary: string;
  /** More for the command's own help. */
  details?: string;
  /** Such as ["ID"], or ["[ID]"] when optional. */
  operands?: string[];
  /** By flag name, without the dashes. */
  options?: Record<string, Option>;
  /** On a terminal it may be given a `--profile` that does not exist yet. Otherwise that is a slip of the fingers. */
  createsProfile?: true;
  /** How long it may take to end by itself after Ctrl+C or SIGTERM, if a second is too short. */
  stopMs?: number;
  /** What follows `atto-mcp`. */
  examples: string[];
  /** Null when it has written its own output. */
  run(context: Context): Promise<Output | null>;
};
