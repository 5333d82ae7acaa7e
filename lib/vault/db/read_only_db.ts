import { existsSync } from "node:fs";
import { AttoError } from "../../core/errors.ts";
import { databaseUri, IN_MEMORY, openDatabase, type ReadOnlyMode, type Sql } from "../../storage/database.ts";

/**
 * Reads a WAL database in one transaction, and changes no byte of its files. The body knows it as `attached`, and gets
 * its `user_version`. It is attached because the driver has no other way to let go of a file at once.
 */
export async function readWithoutWriting<T>(path: string, body: (sql: Sql, version: number) => Promise<T>): Promise<T> {
  const { isFile, size } = Deno.statSync(path);
  // Opening a pipe would wait for ever, and SQLite deletes the log that lies beside an empty file.
  if (!isFile || size === 0) throw new AttoError("INVALID_STATE", `${path} is empty, or is not a file.`);
  const database = await openDatabase(IN_MEMORY);
  try {
    const { parameters, setUp } = readOnlyMode(path);
    await database.read(async (sql) => {
      await sql.script(setUp);
      await sql.run("ATTACH ? AS attached", `${databaseUri(path)}${parameters}`);
    });
    return await database.read(async (sql) => {
      await sql.script("SELECT 1 FROM attached.sqlite_schema LIMIT 1");
      return await body(sql, (await sql.get<{ user_version: number }>("PRAGMA attached.user_version"))!.user_version);
    });
  } finally {
    await database.read((sql) => sql.script("DETACH attached")).catch(() => {});
    await database.close();
  }
}

/** How to read the file as it lies, without writing even the log's index, as a reader normally does. */
export function readOnlyMode(path: string): ReadOnlyMode {
  // With no log the file is whole, and nobody has it open.
  if (!existsSync(`${path}-wal`)) return { parameters: "&mode=ro&immutable=1", setUp: "" };
  if (existsSync(`${path}-shm`)) return { parameters: "&mode=ro&readonly_shm=1", setUp: "" };
  // Nobody has it open without the index either. SQLite builds one in memory only for a connection that holds the file
  // exclusively, which a reader can do only by taking no real locks.
  const parameters = `&mode=ro&vfs=${Deno.build.os === "windows" ? "win32-none" : "unix-none"}`;
  return { parameters, setUp: "PRAGMA locking_mode = EXCLUSIVE" };
}
