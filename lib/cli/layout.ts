import stringWidth from "fast-string-width";
import type { Fact } from "../presenters/payments.ts";
import { dim, yellow } from "./colours.ts";

// Text from an agent, a payer or a directory must pass through `quoted` before it comes here.

export { bold, dim, green, red, yellow } from "./colours.ts";

/** Aligned columns. `right` lists the columns that hold numbers. */
export function table(rows: string[][], { header, right = [] }: { header?: string[]; right?: number[] } = {}): string {
  const all = header ? [header.map(dim), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all) {
    row.forEach((cell, column) => widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell)));
  }
  const pad = (cell: string, column: number) => {
    const space = " ".repeat(widths[column]! - stringWidth(cell));
    return right.includes(column) ? space + cell : cell + space;
  };
  return all.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Names beside their values. Those without a value are left out. */
export function facts(entries: Record<string, string | undefined>): string {
  return table(Object.entries(entries).flatMap(([name, value]) => value === undefined ? [] : [[dim(name), value]]));
}

/** A presenter's facts, in the form that `facts` takes. */
export function factEntries(list: Fact[]): Record<string, string> {
  return Object.fromEntries(list.map(({ name, value, isWarning }) => [name, isWarning ? yellow(value) : value]));
}
