/** @jsxRuntime automatic */
/** @jsxImportSource preact */

const KEY = "program";

/** Kept for this tab, so that the advice on an ended session still opens the same wallet. */
export function rememberProgram(program: string): void {
  sessionStorage.setItem(KEY, program);
}

export function knowsProgram(): boolean {
  return sessionStorage.getItem(KEY) !== null;
}

/** A command that works on this wallet as it is printed. */
export function Command({ words }: { words: string }) {
  return <code>{sessionStorage.getItem(KEY)} {words}</code>;
}
