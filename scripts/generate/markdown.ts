export const code = (text: string) => `\`${text}\``;

/** `deno fmt` lines the columns up afterwards. */
export function table(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
