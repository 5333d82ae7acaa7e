import { generateMnemonic, validateMnemonic } from "@scure/bip39";
import { wordlist } from "@scure/bip39/wordlists/english.js";
import { AttoError } from "../core/errors.ts";

const WORD_COUNT = 24;

export function generatePhrase(): string {
  return generateMnemonic(wordlist, 256);
}

/**
 * The canonical spelling of a recovery phrase that may have been typed with capitals, numbering or line breaks.
 * Errors name a word's position, never the word.
 */
export function parsePhrase(text: string): string {
  const words = text.normalize("NFKD").toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];
  if (words.length !== WORD_COUNT) throw invalid(`It has ${words.length} words; Atto uses ${WORD_COUNT}.`);
  const unknown = words.findIndex((word) => !wordlist.includes(word));
  if (unknown >= 0) throw invalid(`Word ${unknown + 1} is not in the English word list. Check its spelling.`);
  const phrase = words.join(" ");
  if (!validateMnemonic(phrase, wordlist)) throw invalid("Its checksum fails: a word is wrong or out of order.");
  return phrase;
}

function invalid(cause: string): AttoError {
  return new AttoError("INVALID_MNEMONIC", `That is not a valid recovery phrase. ${cause}`);
}
