export type Table = Record<string, unknown>;

/** A kind of configuration file. Edits touch one server's text and leave every other character alone. */
export type Format = {
  /** The keys that lead to the table of servers by name. */
  path: string[];
  /** The same kind of file, with that table inside these keys. */
  within?(keys: string[]): Format;
  /** Throws a SyntaxError that says where the fault is, without quoting the file. */
  parse(text: string): Table;
  /** Adds the server, or changes its command and arguments and keeps the rest of its entry. */
  put(text: string, name: string, entry: Table): string;
  remove(text: string, name: string): string;
};

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function lineEnding(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
}
