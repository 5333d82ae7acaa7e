import { plainText } from "../core/plain_text.ts";
import { dim } from "./layout.ts";
import { remark } from "./print.ts";

const QUIET_MS = 1500;

/** Says on stderr what a slow call is waiting for, each time that changes. A quick call says nothing. */
export function showProgress(isAsking: () => boolean): Disposable & { update(message: string): void } {
  // "Still working" is for a person who is waiting, so it is left out when stderr is not a terminal.
  let [latest, shown] = [Deno.stderr.isTerminal() ? "Still working" : "", ""];
  const timer = setInterval(() => {
    if (latest !== shown && !isAsking()) remark(dim(`${plainText(shown = latest)}…`));
  }, QUIET_MS);
  return { update: (message) => void (latest = message), [Symbol.dispose]: () => clearInterval(timer) };
}
