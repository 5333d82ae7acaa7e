import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { AttoError, hasCode } from "../../core/errors.ts";
import { parsePhrase } from "../../protocol/phrase.ts";
import { say } from "../prompts.ts";
import { prose } from "./prose.ts";

// A prompt that ends at the first line break would leave the rest of a pasted phrase to the shell, and its history.

const WORD_COUNT = 24;
/** A paste is over once nothing has come for this long. */
const QUIET_MS = 400;
const MAX_LENGTH = 4096;
const [CTRL_C, CTRL_D, CTRL_U] = ["\x03", "\x04", "\x15"];
const BACKSPACES = ["\x7f", "\b"];

/** The canonical phrase. It is asked for until it is valid, or cancelled. */
export async function askPhrase(): Promise<string> {
  const { stdin } = process;
  stdin.setRawMode(true);
  try {
    say(`\nType or paste the ${WORD_COUNT} words, then press Enter. Nothing is shown. Ctrl+C cancels.`);
    for (;;) {
      try {
        return parsePhrase(await readHidden());
      } catch (error) {
        if (!hasCode(error, "INVALID_MNEMONIC")) throw error;
        say(prose(`${error.message} Enter the whole phrase again.`));
      }
    }
  } finally {
    stdin.setRawMode(false);
    stdin.pause();
  }
}

function readHidden(): Promise<string> {
  const { stdin, stderr } = process;
  const decoder = new TextDecoder();
  let [typed, isCancelled] = ["", false];
  let quiet: ReturnType<typeof setTimeout> | undefined;
  const showCount = () => stderr.write(`\r\x1b[KRecovery phrase: ${countWords(typed)} of ${WORD_COUNT} words`);
  return new Promise((resolve, reject) => {
    const finish = () => {
      clearTimeout(quiet);
      stdin.off("data", take).off("end", end);
      stderr.write("\n");
      if (isCancelled) reject(new AttoError("CANCELLED", "Cancelled."));
      else resolve(stripVTControlCharacters(typed));
    };
    const end = () => {
      isCancelled = true;
      finish();
    };
    const take = (chunk: Uint8Array | string) => {
      const keys = typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
      isCancelled ||= keys.includes(CTRL_C) || keys.includes(CTRL_D);
      typed = [...keys].reduce(withKey, typed);
      showCount();
      clearTimeout(quiet);
      if (isCancelled || isEntered(typed, keys)) quiet = setTimeout(finish, QUIET_MS);
    };
    showCount();
    stdin.on("data", take).on("end", end).resume();
  });
}

function withKey(typed: string, key: string): string {
  if (key === CTRL_U) return "";
  if (BACKSPACES.includes(key)) return typed.slice(0, -1);
  return (typed + key).slice(-MAX_LENGTH);
}

/** Before the last word, Enter only starts a new line; a second, by itself, gives up on a phrase that is short. */
function isEntered(typed: string, lastKeys: string): boolean {
  const count = countWords(typed);
  if (count >= WORD_COUNT) return /[\r\n]\P{L}*$/u.test(typed);
  return count > 0 && lastKeys === "\r" && /[\r\n]\r$/.test(typed);
}

function countWords(typed: string): number {
  return stripVTControlCharacters(typed).match(/[\p{L}\p{M}]+/gu)?.length ?? 0;
}
