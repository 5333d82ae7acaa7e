/**
 * Points each command that a message suggests at the profile in use. Pasted as written, it would act on the default one.
 *
 * @example aimHints("Run `atto-mcp unlock`.", "--profile test") // "Run `atto-mcp --profile test unlock`."
 */
export function aimHints(text: string, profileFlags: string): string {
  return profileFlags ? text.replace(/`atto-mcp (?!--)/g, (start) => `${start}${profileFlags} `) : text;
}
