import type { Sql } from "../../storage/database.ts";
import { recreateTables, upgradeTables } from "../db/store.ts";
import { type Backup, notABackup, type Page } from "./backup_file.ts";

const PAGE_ROWS = 100;

/** Every row of the database, in pages. */
export async function* dumpTables(sql: Sql): AsyncGenerator<Page> {
  for (const [name, { columns, key }] of await layout(sql)) {
    const afterLast = `WHERE (${key}) > (${key.map((_, position) => `?1 ->> ${position}`)})`;
    for (let last: string[] = [];;) {
      const found = await sql.all<{ row: string; key: string }>(
        `SELECT json_array(${quoted(columns)}) AS row, json_array(${key}) AS key FROM "${name}"
         ${last.length > 0 ? afterLast : ""} ORDER BY ${key} LIMIT ${PAGE_ROWS}`,
        ...last,
      );
      if (found.length === 0) break;
      yield { name, columns, rows: `[${found.map(({ row }) => row)}]` };
      last = [found.at(-1)!.key];
    }
  }
}

/** Replaces the whole database. The rows go into tables of the backup's own format, which are then migrated. */
export async function loadTables(sql: Sql, backup: Backup): Promise<void> {
  await recreateTables(sql, backup.version);
  const known = await layout(sql);
  // A migration may have put rows in.
  for (const name of known.keys()) await sql.run(`DELETE FROM "${name}"`);
  let previous: string | undefined;
  for (const { name, columns, rows } of backup.pages()) {
    // Names from a file go into SQL only if they are the schema's own.
    if (!known.has(name) || !columns.every((column) => known.get(name)!.columns.includes(column))) throw notABackup();
    // Filling the other tables has moved SQLite's counters.
    if (name === "sqlite_sequence" && name !== previous) await sql.run("DELETE FROM sqlite_sequence");
    previous = name;
    const values = columns.map((_, position) => `value ->> ${position}`);
    await sql.run(`INSERT INTO "${name}" (${quoted(columns)}) SELECT ${values} FROM json_each(?)`, rows);
  }
  await upgradeTables(sql, backup.version);
}

/** Each table's columns, and the key that orders its rows, as SQL. SQLite's counters come last. */
async function layout(sql: Sql): Promise<Map<string, { columns: string[]; key: string[] }>> {
  const tables = await sql.all<{ name: string; columns: string; key: string }>(
    `SELECT name, (SELECT group_concat(name) FROM pragma_table_info(tables.name)) AS columns,
       iif(
         (SELECT wr FROM pragma_table_list(tables.name)),
         (SELECT group_concat(name) FROM (SELECT name FROM pragma_table_info(tables.name) WHERE pk ORDER BY pk)),
         'rowid'
       ) AS key
     FROM sqlite_schema AS tables WHERE type = 'table' ORDER BY name = 'sqlite_sequence', rowid`,
  );
  return new Map(tables.map(({ name, columns, key }) => [name, {
    columns: columns.split(","),
    key: key.split(",").map((column) => `"${name}"."${column}"`),
  }]));
}

function quoted(names: string[]): string[] {
  return names.map((name) => `"${name}"`);
}
