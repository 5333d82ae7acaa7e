/**
 * Makes each command that a message suggests work as printed. It gets the program as it was started here, and the flags
 * of the profile in use unless it names a profile itself.
 *
 * @example aimHints("Run `atto-mcp unlock`.", "--profile test") // "Run `atto-mcp --profile test unlock`."
 */
export function aimHints(text: string, profileFlags: string, program = "atto-mcp"): string {
  const flags = profileFlags && `${profileFlags} `;
  // The first alternative passes over others' quoted words, which stay as they were written.
  return text.replace(
    /(⟦[^⟧]*⟧)|`atto-mcp (--(?=data-dir|profile|playground))?/g,
    (_, quote, dashes) => quote ?? `\`${program} ${dashes ?? flags}`,
  );
}
