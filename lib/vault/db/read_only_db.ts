import { existsSync } from "node:fs";
import { AttoError } from "../../core/errors.ts";
import { databaseUri, IN_MEMORY, openDatabase, type Sql } from "../../storage/database.ts";

/**
 * Reads a WAL database in one transaction, and changes no byte of its files. The body knows it as `peeked`, and gets
 * its `user_version`. It is attached because the driver has no other way to let go of a file at once.
 */
export async function readWithoutWriting<T>(path: string, body: (sql: Sql, version: number) => Promise<T>): Promise<T> {
  const { isFile, size } = Deno.statSync(path);
  // Opening a pipe would wait for ever, and SQLite deletes the log that lies beside an empty file.
  if (!isFile || size === 0) throw new AttoError("INVALID_STATE", `${path} is empty, or is not a file.`);
  const database = await openDatabase(IN_MEMORY);
  try {
    await database.read((sql) => sql.run("ATTACH ? AS peeked", `${databaseUri(path)}${readOnlyMode(path)}`));
    return await database.read(async (sql) => {
      await sql.script("SELECT 1 FROM peeked.sqlite_schema LIMIT 1");
      return await body(sql, (await sql.get<{ user_version: number }>("PRAGMA peeked.user_version"))!.user_version);
    });
  } finally {
    await database.read((sql) => sql.script("DETACH peeked")).catch(() => {});
    await database.close();
  }
}

/** With no log the file is whole and nobody has it open. Otherwise even a reader would write to the log's index. */
export function readOnlyMode(path: string): string {
  if (!existsSync(`${path}-wal`)) return "&mode=ro&immutable=1";
  return existsSync(`${path}-shm`) ? "&mode=ro&readonly_shm=1" : "&mode=ro";
}
