// jsonc-parser's own `modify` reformats the lines beside an edit, and removes the comments beside a property.

import { createScanner, type Node, parse, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Format, isTable, lineEnding, type Table } from "./format.ts";

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

/** JSON, with or without comments. `extra` is what the client wants beside the command in a new entry. */
export function jsonFormat(key: string, extra: Table = {}, outer: string[] = []): Format {
  const path = [...outer, key];
  return {
    path,
    within: (keys) => jsonFormat(key, extra, keys),
    parse: parseJson,
    put(text, name, launch) {
      if (!treeOf(text)) text += `${/[^\r\n]$/.test(text) ? lineEnding(text) : ""}{}${lineEnding(text)}`;
      const fresh = { ...("command" in launch && extra), ...launch };
      if (!propertyAt(text, path)) return insert(text, path, { [name]: fresh });
      if (!propertyAt(text, [...path, name])) return insert(text, [...path, name], fresh);
      return set(set(text, [...path, name, "args"], launch.args), [...path, name, "command"], launch.command);
    },
    remove: (text, name) => remove(text, [...path, name]),
  };
}

function parseJson(text: string): Table {
  const errors: ParseError[] = [];
  const value: unknown = parseWithin(text, errors);
  if (errors[0]) {
    const fault = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw new SyntaxError(`${fault} on line ${text.slice(0, errors[0].offset).split(lineEnding(text)).length}`);
  }
  if (value !== undefined && !isTable(value)) throw new SyntaxError("it is not a JSON object");
  return value ?? {};
}

function parseWithin(text: string, errors: ParseError[]): unknown {
  try {
    return parse(text, errors, LENIENT);
  } catch {
    throw new SyntaxError("it is nested too deeply");
  }
}

const treeOf = (text: string) => parseTree(text, [], LENIENT);
const endOf = (node: Node) => node.offset + node.length;
const splice = (text: string, from: number, to: number, put = "") => text.slice(0, from) + put + text.slice(to);

function valueAt(text: string, path: string[]): Node | undefined {
  return path.length === 0 ? treeOf(text) : propertyAt(text, path)?.children?.[1];
}

/** Of two properties with one name, the last counts. */
function propertyAt(text: string, path: string[]): Node | undefined {
  return valueAt(text, path.slice(0, -1))?.children?.findLast((child) => child.children![0]!.value === path.at(-1));
}

/** The value as the file would write it: on one line, or with its indent and line endings. */
function render(text: string, depth: number, value: unknown): { margin: string; json: string } {
  const root = treeOf(text)!;
  const body = text.slice(root.offset, endOf(root));
  if (root.children!.length > 0 && !/[\r\n]/.test(body)) return { margin: "", json: JSON.stringify(value) };
  const indent = /^([ \t]+)"/m.exec(body)?.[1] ?? "  ";
  const margin = lineEnding(text) + indent.repeat(depth);
  return { margin, json: JSON.stringify(value, null, indent).replaceAll("\n", margin) };
}

function set(text: string, path: string[], value: unknown): string {
  const node = valueAt(text, path);
  return node
    ? splice(text, node.offset, endOf(node), render(text, path.length, value).json)
    : insert(text, path, value);
}

/** Goes first in its object, where no neighbour needs a comma added. */
function insert(text: string, path: string[], value: unknown): string {
  const object = valueAt(text, path.slice(0, -1))!;
  const { margin, json } = render(text, path.length, value);
  const property = `${margin}${JSON.stringify(path.at(-1))}: ${json}`;
  const inside = text.slice(object.offset + 1, endOf(object) - 1);
  if (inside.trim() === "") {
    return splice(text, object.offset + 1, endOf(object) - 1, property + render(text, path.length - 1, 0).margin);
  }
  const at = object.offset + 1 + (/^[ \t]*\/\/.*/.exec(inside)?.[0].length ?? 0);
  return splice(text, at, at, object.children!.length > 0 ? `${property},` : property);
}

function remove(text: string, path: string[]): string {
  const property = propertyAt(text, path)!;
  const object = property.parent!;
  const start = text.slice(0, property.offset).trimEnd().length;
  const inside = (edited: string) => edited.slice(object.offset + 1, endOf(object) - 1 - text.length + edited.length);
  const previous = object.children![object.children!.indexOf(property) - 1];
  const after = commaAfter(text, property);
  const before = previous && after === undefined ? commaAfter(text, previous) : undefined;
  let edited = after === undefined ? text : splice(text, after, after + 1);
  // The line break before it may be what ends a comment.
  const endsLine = /^[ \t]*[\r\n]/.test(edited.slice(endOf(property)));
  edited = splice(edited, endsLine ? start : property.offset, endOf(property));
  if (before !== undefined) edited = splice(edited, before, before + 1);
  const left = inside(edited);
  return left.trim() === "" ? splice(edited, object.offset + 1, object.offset + 1 + left.length) : edited;
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
