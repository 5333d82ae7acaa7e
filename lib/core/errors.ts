import { ERROR_TRAITS, type ErrorCode, type ErrorTraits } from "./error_codes.ts";

/** A failure as tools and commands report it. */
export type Failure = { code: ErrorCode; message: string; details?: Record<string, unknown> };

/**
 * A failure that is safe to show. Its message says what failed and what to do next, and never holds a secret,
 * a library's message or a server's reply: those belong in `cause`, which is never shown.
 */
export class AttoError extends Error {
  override readonly name = "AttoError";
  readonly code: ErrorCode;
  readonly details?: Record<string, unknown>;

  constructor(code: ErrorCode, message: string, options: { details?: Record<string, unknown>; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.details = options.details;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is AttoError {
  return error instanceof AttoError && codes.includes(error.code);
}

/** The traits of anything thrown, or of a failure that a tool returned. */
export function traitsOf(error: unknown): ErrorTraits {
  const { code } = (error ?? {}) as Partial<Failure>;
  return ERROR_TRAITS[code && Object.hasOwn(ERROR_TRAITS, code) ? code : "OPERATION_FAILED"];
}

/** What may be shown of anything thrown. Unforeseen errors lose their text, which could hold anything. */
export function toFailure(error: unknown): Failure {
  if (!(error instanceof AttoError)) {
    return {
      code: "OPERATION_FAILED",
      message: "Something unforeseen failed. Run doctor.",
    };
  }
  const { code, message, details } = error;
  return details ? { code, message, details } : { code, message };
}

export function fromFailure({ code, message, details }: Failure): AttoError {
  return new AttoError(code, message, { details });
}

/** Tells a developer where an unforeseen error came from. Its message is left out, since it could hold anything. */
export function traceUnforeseen(error: unknown): void {
  if (error instanceof AttoError) return;
  const frames = error instanceof Error ? error.stack?.match(/^ {4}at .*:\d+:\d+\)?$/gm) : null;
  console.error(["atto-mcp: unforeseen failure", ...frames ?? []].join("\n"));
}

/** A message's first sentence says what failed, and the rest is advice. */
export function causeOf(message: string): string {
  return message.split(/(?<=\.) /)[0]!;
}
