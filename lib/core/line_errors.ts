import { AttoError } from "./errors.ts";

export const SHOWN = 10;
export const LISTED = 200;

/** Gathers what is wrong with many rows, so that all of it can be put right at once. */
export class LineErrors {
  readonly #found: { line: number; error: AttoError }[] = [];

  /** `noun` is what a place is called: "Line" in a file, or "Row" in a list. */
  constructor(readonly noun: string) {}

  add(line: number, error: AttoError): void {
    this.#found.push({ line, error });
  }

  /** The result of `read` as a list of one, or an empty list if it failed. */
  attempt<T>(line: number, read: () => T): T[] {
    try {
      return [read()];
    } catch (error) {
      if (!(error instanceof AttoError)) throw error;
      this.add(line, error);
      return [];
    }
  }

  /** The code is the one that all the errors share, if they do. */
  throwIfAny(outcome = "This call paid nothing."): void {
    const found = this.#found.toSorted((a, b) => a.line - b.line);
    if (found.length === 0) return;
    const shown = found.slice(0, SHOWN).map(({ line, error }) => `${this.noun} ${line}: ${error.message}`);
    const more = found.length > SHOWN ? [`There are ${found.length - SHOWN} more errors.`] : [];
    const { code } = found[0]!.error;
    throw new AttoError(
      found.every(({ error }) => error.code === code) ? code : "INVALID_INPUT",
      [...shown, ...more, outcome].join("\n"),
      { details: { lines: found.slice(0, LISTED).map(({ line }) => line) } },
    );
  }
}
