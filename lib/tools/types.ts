import type { Clock } from "../core/clock.ts";
import type { Failure } from "../core/errors.ts";
import type { Settings } from "../vault/db/profile_row.ts";
import type { Capabilities } from "../workflows/capabilities.ts";
import type { ToolName, TOOLS } from "./generated/catalogue.ts";
import type { Inputs, Results } from "./generated/shapes.ts";

export type { ToolName };
export type Input<Name extends ToolName> = Inputs[Name];
export type Result<Name extends ToolName> = Results[Name];

/** The human must type `expected` to agree. An answer counts only for the very same question, so keep clocks out of it. */
export type Question = { message: string; expected: string };

/** What a front end supplies with each call. */
export type Call = {
  signal: AbortSignal;
  /** What the client calls itself. Untrusted. */
  client: string;
  /** The front end tells its user what became of a payment, so errors leave out the advice for agents. */
  ownAdvice?: true;
  progress(message: string): void;
  attachImage(png: Uint8Array): void;
  /**
   * Present only if the client can put a form to its user. It may throw to end this run, and the call is then run again
   * from the start with the answer: ask before anything that must not be repeated, and let the error pass.
   */
  confirm?: (question: Question) => Promise<boolean>;
};

/** What every handler gets. Its `signal` also aborts at the deadline. */
export type Basics = Call & { deadline: AbortSignal; clock: Clock; settings: Settings };

export type Context<Name extends ToolName> = Pick<Capabilities, typeof TOOLS[Name]["capabilities"][number]> & Basics;

/** @example export const journalGet: Handler<"journal_get"> = async ({ requestId }, { vault }) => … */
export type Handler<Name extends ToolName> = (input: Input<Name>, context: Context<Name>) => Promise<Result<Name>>;

export type Outcome = { result: unknown } | { error: Failure };
export type Runtime = { call(name: string, input: unknown, call: Call): Promise<Outcome> };
