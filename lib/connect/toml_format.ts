// A TOML library drops comments when it writes, so here it only reads, and whole statements are swapped.

import { parse, stringify, TomlError } from "smol-toml";
import { type Format, isTable, lineEnding, type Table } from "./format.ts";

/** A header or a `key = value` with its full path, or a blank or comment line with none. */
type Statement = { text: string; path: string[]; isHeader: boolean };

export function tomlFormat(key: string): Format {
  const belongs = ({ path }: Statement, ...rest: string[]) => [key, ...rest].every((part, at) => path[at] === part);
  const join = (statements: Statement[]) => statements.map(({ text }) => text).join("");
  return {
    path: [key],
    parse: parseToml,
    put(text, name, launch) {
      const eol = lineEnding(text);
      const write = (table: Table) => stringify(table).trim().replaceAll("\n", eol) + eol;
      const statements = split(text);
      const header = statements.find((one) => one.isHeader && one.path.length === 2 && belongs(one, name));
      if (!header) return endLine(text, eol) + (text ? eol : "") + write({ [key]: { [name]: launch } });
      header.text = endLine(header.text, eol) + write({ command: launch.command, args: launch.args });
      return join(statements.filter((one) => !belongs(one, name, "command") && !belongs(one, name, "args")));
    },
    remove(text, name) {
      const statements = split(text);
      const isGapBefore = (one: Statement, next?: Statement) =>
        one.text.trim() === "" && next?.isHeader && belongs(next, name);
      return join(statements.filter((one, at) => !belongs(one, name) && !isGapBefore(one, statements[at + 1])));
    },
  };
}

const endLine = (text: string, eol: string) => /[^\n]$/.test(text) ? text + eol : text;

function parseToml(text: string): Table {
  try {
    return parse(text, { integersAsBigInt: true });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new SyntaxError(`it is not valid TOML on line ${error.line}`);
  }
}

/** A statement ends at the first line break up to which it parses. */
function split(document: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let text = "";
  for (const line of document.split(/(?<=\n)/)) {
    // Only a closing bracket or quote can end what an earlier line left open.
    const mayEnd = text === "" || /[\]}]|"""|'''/.test(line);
    text += line;
    const keys = mayEnd ? keysOf(text) : undefined;
    if (!keys) continue;
    const isHeader = text.trimStart().startsWith("[");
    if (isHeader) table = keys;
    statements.push({ text, isHeader, path: isHeader || keys.length === 0 ? keys : [...table, ...keys] });
    text = "";
  }
  return statements;
}

function keysOf(statement: string): string[] | undefined {
  const path = (value: unknown): string[] => {
    const entries = isTable(value) ? Object.entries(value) : [];
    return entries.length === 1 ? [entries[0]![0], ...path(entries[0]![1])] : [];
  };
  try {
    return path(parseToml(statement));
  } catch {
    return undefined;
  }
}
