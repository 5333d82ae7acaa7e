import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import type { Database, Sql } from "../../lib/storage/database.ts";

/** Told of a transaction that changed something. `before` can undo it by throwing. */
export type CommitHooks = { before?(): void; after?(): void };

/**
 * SQLite in memory, emptied for each run. It keeps its statements prepared, which the product's driver cannot, and
 * is over ten times as fast for it. The tests that kill real processes cover that driver.
 */
export class MemoryDatabase {
  readonly #sqlite = new DatabaseSync(":memory:");
  readonly #statements = new Map<string, StatementSync>();
  #queue: Promise<unknown> = Promise.resolve();

  readonly #sql: Sql = {
    all: <Row>(sql: string, ...args: unknown[]) => Promise.resolve(this.rows<Row>(sql, ...args)),
    get: <Row>(sql: string, ...args: unknown[]) => Promise.resolve(this.rows<Row>(sql, ...args)[0]),
    run: (sql, ...args) => Promise.resolve(Number(this.#prepared(sql).run(...args.map(toValue)).changes)),
    script: (sql) => Promise.resolve(this.#sqlite.exec(sql)),
  };

  constructor(schema: string) {
    this.#sqlite.exec(schema);
  }

  /** Replaces every row by those of the source, or by none. */
  fill(source?: MemoryDatabase): void {
    this.#queue = Promise.resolve();
    this.#sqlite.exec("PRAGMA foreign_keys = OFF");
    // The counters come last, since inserting a row moves its table's.
    const tables = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence'";
    for (const { name } of this.rows<{ name: string }>(tables)) {
      this.#prepared(`DELETE FROM ${name}`).run();
      for (const row of source?.rows<object>(`SELECT * FROM ${name}`) ?? []) {
        const values = Object.values(row);
        this.#prepared(`INSERT INTO ${name} VALUES (${values.map(() => "?")})`).run(...values);
      }
    }
    this.#sqlite.exec("PRAGMA foreign_keys = ON");
  }

  /** For the onlooker, who takes no turn. */
  rows<Row>(sql: string, ...args: unknown[]): Row[] {
    return this.#prepared(sql).all(...args.map(toValue)) as Row[];
  }

  transact<T>(body: (sql: Sql) => Promise<T>, hooks?: CommitHooks): Promise<T> {
    const result = this.#queue.then(async () => {
      const changesBefore = hooks && this.#changes();
      this.#prepared("BEGIN").run();
      let value: T;
      let changed: boolean | undefined;
      try {
        value = await body(this.#sql);
        changed = hooks && this.#changes() !== changesBefore;
        if (changed) hooks?.before?.();
      } catch (error) {
        this.#prepared("ROLLBACK").run();
        throw error;
      }
      this.#prepared("COMMIT").run();
      if (changed) hooks?.after?.();
      return value;
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** A connection that nothing goes wrong with. */
  connect(hooks?: CommitHooks): Database {
    return {
      read: (body) => this.transact(body),
      write: (body) => this.transact(body, hooks),
      foldLogSoon() {},
      close: async () => {},
    };
  }

  #changes(): number {
    return this.rows<{ count: number }>("SELECT total_changes() AS count")[0]!.count;
  }

  #prepared(sql: string): StatementSync {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#sqlite.prepare(sql));
    return this.#statements.get(sql)!;
  }
}

function toValue(value: unknown): SQLInputValue {
  return typeof value === "boolean" ? Number(value) : value as SQLInputValue;
}
