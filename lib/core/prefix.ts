import { AttoError } from "./errors.ts";
import { escaped, plainText } from "./plain_text.ts";

/** Past this length, the spaces in an ID could wrap it into a line that passes for one of ours. */
const MAX_SPACED_LENGTH = 24;

/** An ID as it stands in a command that the owner is told to run. */
export function typedId(id: string): string {
  return plainText(id).replace(id.length > MAX_SPACED_LENGTH ? /[⟦⟧\s]/g : /[⟦⟧]/g, escaped);
}

/** The reverse of `typedId`. An ID may also hold such an escape as it stands. */
export function unescapedId(typed: string): string {
  return typed.replace(/\\u\{([\da-f]{1,5})\}/g, (_, hex) => String.fromCodePoint(parseInt(hex, 16)));
}

/** The candidates whose ID was typed in full, or else those whose ID starts with what was typed. */
export function matchingIds<T>(typed: string, candidates: T[], idOf: (candidate: T) => string): T[] {
  const spellings = (candidate: T) => [idOf(candidate), plainText(idOf(candidate)), typedId(idOf(candidate))];
  const whole = candidates.filter((candidate) => spellings(candidate).includes(typed));
  if (whole.length > 0 || typed === "") return whole;
  return candidates.filter((candidate) => spellings(candidate).some((id) => id.startsWith(typed)));
}

export function ambiguousId(): AttoError {
  return new AttoError(
    "AMBIGUOUS_ID",
    "More than one ID starts with that, or looks like it. Type more of the one that you mean.",
  );
}
