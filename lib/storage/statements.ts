import type Libsql from "libsql";

export type SqlValue = string | number | bigint | boolean | null;

/** Statements inside one transaction. Values are text, numbers or null, and never blobs. */
export type Sql = {
  all<Row>(sql: string, ...args: SqlValue[]): Promise<Row[]>;
  get<Row>(sql: string, ...args: SqlValue[]): Promise<Row | undefined>;
  /** Returns the number of rows changed. */
  run(sql: string, ...args: SqlValue[]): Promise<number>;
  /** Several statements, without arguments. */
  script(sql: string): Promise<void>;
};

type Prepared = { statement: Libsql.Statement<unknown[]>; columns: string[] };

const MAX_STATEMENTS = 256;

/**
 * Runs SQL on one connection, and keeps its statements prepared: compiling them is most of what a payment would cost.
 * Call `forget` when the schema changes, since a kept statement's column names are those of the old one.
 */
export function preparedStatements(connection: Libsql.Database): { sql: Sql; forget(): void } {
  const kept = new Map<string, Prepared>();
  const prepare = (text: string): Prepared => {
    if (kept.has(text)) return kept.get(text)!;
    if (kept.size >= MAX_STATEMENTS) kept.clear();
    const statement = connection.prepare(text);
    const columns = statement.columns().map(({ name }) => name);
    if (columns.length > 0) statement.raw(true);
    kept.set(text, { statement, columns });
    return { statement, columns };
  };
  const attempt = <T>(task: () => T): Promise<T> =>
    Promise.try(task).catch((error) => {
      // A statement that is left half-run might not take new arguments.
      kept.clear();
      throw error;
    });
  const first = (text: string, args: SqlValue[]) => prepare(text).statement.get(args.map(toDriver)) as unknown[];

  /** On Deno each of the driver's cursors leaks 50 bytes for good, so a query's rows come as one JSON value instead. */
  const every = (text: string, args: SqlValue[]): unknown[][] => {
    if (!/^\s*(SELECT|WITH)\b/i.test(text)) return connection.prepare(text).raw().all(args.map(toDriver)) as [][];
    const names = prepare(text).columns.map((_, position) => `c${position}`);
    // JSON would keep only 15 digits of a real number, and `quote` keeps them all.
    const values = names.map((name) => `iif(typeof(${name}) = 'real', json(quote(${name})), ${name})`);
    const [json] = first(
      `WITH found (${names}) AS MATERIALIZED (${text}\n) SELECT json_group_array(json_array(${values})) FROM found`,
      args,
    );
    return JSON.parse(json as string);
  };

  const sql: Sql = {
    all: <Row>(text: string, ...args: SqlValue[]) =>
      attempt(() => every(text, args).map((values) => toRow<Row>(prepare(text).columns, values))),
    get: <Row>(text: string, ...args: SqlValue[]) =>
      attempt(() => {
        const values = first(text, args);
        return values && toRow<Row>(prepare(text).columns, values);
      }),
    run: (text, ...args) => attempt(() => prepare(text).statement.run(args.map(toDriver)).changes),
    script: (text) => attempt(() => void connection.exec(text)),
  };
  return { sql, forget: () => kept.clear() };
}

/** The driver's native code ends the process when it is given a value that it does not know. */
function toDriver(value: SqlValue): Exclude<SqlValue, boolean> {
  if (typeof value === "boolean") return Number(value);
  if (value === null || typeof value === "string" || Number.isFinite(value)) return value;
  if (typeof value === "bigint" && value === BigInt.asIntN(64, value)) return value;
  throw new TypeError("SQLite cannot store this value");
}

function toRow<Row>(columns: string[], values: unknown[]): Row {
  const row: Record<string, unknown> = {};
  for (const [position, name] of columns.entries()) {
    const value = row[name] = values[position];
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw new RangeError("A stored integer is too large to be read exactly as a number");
    }
  }
  return row as Row;
}
