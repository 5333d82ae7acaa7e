/** Characters that move the cursor, reorder text, or are drawn as nothing or as a blank that is no space. */
const UNSEEN = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800\uFFF9-\uFFFB\u{1D159}]/u;

/** Marks piled this high are drawn over the lines above. */
const PILED_MARK = /(?<=\p{M}{6})\p{M}/u;

/** Where such a character is part of ordinary writing. */
const ORDINARY = [
  // A joiner inside an emoji, and the tags that spell the flags of England, Scotland and Wales.
  /(?<=\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier})?)\u200D(?=\p{Extended_Pictographic})/u,
  /\u{1F3F4}\u{E0067}\u{E0062}[\u{E0061}-\u{E007A}]{3}\u{E007F}/u,
  // One variation selector, after the character that it varies.
  /(?<=[\p{L}\p{N}\p{P}\p{S}])\p{Variation_Selector}/u,
  // One joiner, non-joiner or word separator in a script that is written with them, such as Persian, Hindi or Thai.
  /(?<=[[\p{L}\p{M}\p{N}]--[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Common}]])[\u200B-\u200D\u180E]/v,
  // One space between words in braille.
  /(?<=[\u2801-\u28FF])\u2800(?=[\u2801-\u28FF])/u,
];

const HIDDEN = new RegExp(
  `(${ORDINARY.map(({ source }) => source).join("|")})|${UNSEEN.source}|${PILED_MARK.source}`,
  "gv",
);
const DIRECTION_MARK = /[\u200E\u200F\u061C]/;

export function hasRightToLeft(text: string): boolean {
  return /(?=\p{L})[\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC\u{10800}-\u{10FFF}\u{1E800}-\u{1EEFF}]/u.test(text);
}

/** Replaces each character that could hide something or act on a terminal, and leaves ordinary writing as it is. */
export function replaceHidden(text: string, replace: (character: string) => string): string {
  const needsDirectionMarks = hasRightToLeft(text);
  return text.replace(
    HIDDEN,
    (found, ordinary) => ordinary || (needsDirectionMarks && DIRECTION_MARK.test(found)) ? found : replace(found),
  );
}

/** @example escaped("\n") // "\\u{a}" */
export function escaped(character: string): string {
  return `\\u{${character.codePointAt(0)!.toString(16)}}`;
}

/** Someone else's text, made safe to show on one line: nothing in it can move a cursor, reorder text or hide. */
export function plainText(text: string): string {
  return replaceHidden(text, escaped);
}

export const MAX_LABEL_CHARACTERS = 128;

/** Why this cannot be a label, in words that follow "The label". A label is trimmed before it is saved. */
export function labelFault(text: string): string | undefined {
  const label = text.trim();
  const hidden: string[] = [];
  replaceHidden(label, (character) => (hidden.push(character), ""));
  const code = hidden[0]?.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  if (code) return `has U+${code}, a line break, tab or other hidden mark. Remove it`;
  if (!label) return "is empty. Give it a name";
  if ([...label].length > MAX_LABEL_CHARACTERS) return `has over ${MAX_LABEL_CHARACTERS} characters. Shorten it`;
}
