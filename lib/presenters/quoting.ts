import { escaped, hasRightToLeft, plainText } from "../core/plain_text.ts";

// Text that an agent, a payer or a directory wrote is shown between brackets that it cannot contain. Where it takes
// more than one line, each further line starts with a bar, so that no part of it can pass for a line of ours.

const BAR = "│ ";
/** More lines than this could push what stands above them off the screen. */
const MAX_LINES = 8;
/** With less room than this to its right, a quote goes on at the left of the screen. */
const MIN_ROOM = 24;
const LEFT_INDENT = 2;

/** The text with its padding removed, and with its line breaks as the only control characters. */
export function tidied(text: string, maxLines = MAX_LINES): string {
  const lines = text.split(/\r\n|\n/)
    .map((line) => plainText(line.replaceAll("\t", " ")).replace(/[⟦⟧〚〛]/g, escaped).replace(/\s+/g, " ").trim())
    .filter(Boolean);
  return [...lines.slice(0, maxLines - 1), lines.slice(maxLines - 1).join(" ↵ ")].filter(Boolean).join("\n");
}

/** Someone else's text on one line, for a listing. */
export function quoted(text: string): string {
  return `⟦${tidied(text, 1)}⟧`;
}

/** Someone else's text with its line breaks, for a review. */
export function quotedLines(text: string): string {
  return `⟦${tidied(text)}⟧`;
}

/** An ID or a budget's name. One that is a single plain word cannot pass for anything else, and is left bare. */
export function quotedId(id: string): string {
  return /^[\w.:/@#-]+$/.test(id) ? id : quoted(id);
}

/** Our words at the even positions, and quotes with their brackets at the odd ones. */
export function splitQuotes(text: string): string[] {
  return text.split(/(⟦[^⟦⟧]*⟧)/);
}

/** No terminal draws the text wider than this, even one that does not join emoji. */
function widest(text: string): number {
  const widthOf = (character: string) =>
    /(?!\uFE0F)[\p{Mn}\u200B-\u200F]/u.test(character) ? 0 : character < "\u1100" || "⟦⟧".includes(character) ? 1 : 2;
  return [...text].reduce((width, character) => width + widthOf(character), 0);
}

type Style = { paint?(quote: string): string; unpaint?(ours: string): string };

/** Breaks each quote in the text before a screen of this width would. Our own words are left to the screen. */
export function fitQuotes(text: string, columns: number, style: Style = {}): string {
  const { paint = (quote) => quote, unpaint = (ours) => ours } = style;
  let column = 0;
  return splitQuotes(text).map((part, position) => {
    if (position % 2 === 0) {
      const lastLine = part.slice(part.lastIndexOf("\n") + 1);
      column = (lastLine === part ? column : 0) + widest(unpaint(lastLine));
      return part;
    }
    const indent = columns - column >= MIN_ROOM ? column : LEFT_INDENT;
    const lines = breakLines(part, columns - column, columns - indent - BAR.length);
    column = (lines.length > 1 ? indent + BAR.length : column) + widest(lines.at(-1)!);
    // An isolate keeps right-to-left text from reordering what stands beside it.
    const shown = lines.map((line) => line && paint(hasRightToLeft(line) ? isolated(line) : line));
    return shown.join(`\n${" ".repeat(indent)}${BAR}`);
  }).join("");
}

function isolated(line: string): string {
  return line.replace(/[^⟦⟧]+/, "\u2068$&\u2069");
}

/** Between words where it can, and otherwise between characters. The first line is empty if nothing fits on it. */
function breakLines(quote: string, firstRoom: number, room: number): string[] {
  const lines = [""];
  let left = firstRoom;
  const add = (piece: string, gap: string) => {
    const joined = lines.at(-1) ? gap + piece : piece;
    if (widest(joined) <= left) {
      lines[lines.length - 1] += joined;
      left -= widest(joined);
    } else {
      lines.push(piece);
      left = room - widest(piece);
    }
  };
  for (const [number, line] of quote.split("\n").entries()) {
    if (number > 0) left = -1;
    for (const word of line.split(" ")) {
      const pieces = widest(word) <= room ? [word] : [...word];
      pieces.forEach((piece, at) => add(piece, at === 0 ? " " : ""));
    }
  }
  return lines;
}
