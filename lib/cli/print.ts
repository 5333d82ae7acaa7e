import { stripVTControlCharacters } from "node:util";
import { delay, systemClock } from "../core/clock.ts";
import { aimHints } from "../core/hints.ts";
import { programCommand } from "../core/owner_command.ts";
import { fitQuotes } from "../presenters/quoting.ts";
import { cyan } from "./colours.ts";

const FULL_PIPE_WAIT_MS = 5;
/** For a terminal that does not tell its width. */
const USUAL_COLUMNS = 80;

let profileFlags = "";

/** Says which profile this run is about. */
export function setHintProfile(flags: string): void {
  profileFlags = flags;
}

/** For text that may suggest a command. */
export function withRunnableHints(text: string): string {
  return aimHints(text, profileFlags, programCommand());
}

/** Text for a person, with others' words set apart at this terminal's width. A pipe gets its lines whole. */
export function fitted(text: string, stream: { isTerminal(): boolean } = Deno.stdout): string {
  const columns = stream.isTerminal() ? Deno.consoleSize().columns || USUAL_COLUMNS : Infinity;
  return fitQuotes(text, columns, { paint: cyan, unpaint: stripVTControlCharacters });
}

/** Writes a line to stdout, whole. It throws Deno.errors.BrokenPipe once nobody reads. */
export async function print(line: string): Promise<void> {
  const bytes = new TextEncoder().encode(`${line}\n`);
  for (let written = 0; written < bytes.length;) {
    try {
      written += await Deno.stdout.write(bytes.subarray(written));
    } catch (error) {
      // The parent may have handed over a pipe that does not block.
      if (!(error instanceof Deno.errors.WouldBlock)) throw error;
      await delay(systemClock, FULL_PIPE_WAIT_MS);
    }
  }
}

/** For what is not the result: progress and remarks. */
export function remark(line: string): void {
  console.error("%s", fitted(withRunnableHints(line), Deno.stderr));
}
