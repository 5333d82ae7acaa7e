import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { IN_MEMORY, openDatabase } from "../../../lib/storage/database.ts";
import { openBackup, sealBackup } from "../../../lib/vault/backup/backup_file.ts";
import { dumpTables } from "../../../lib/vault/backup/backup_tables.ts";
import { PHRASE, temporaryDirectory } from "../../support/subprocess.ts";

Deno.test("a backup that is cut short, reordered or altered does not open", async () => {
  using directory = temporaryDirectory();
  const pages = ["[[1]]", "[[2]]"].map((rows) => ({ name: "notes", columns: ["id"], rows }));
  const header = { version: 1, madeAt: 5, phrase: PHRASE, profile: {} };
  const [magic, sealed, first, second, end] = await Array.fromAsync(sealBackup(header, pages, "words"));
  const open = (...frames) => {
    Deno.writeFileSync(join(directory.path, "backup"), Buffer.concat([magic, sealed, ...frames]));
    return openBackup(join(directory.path, "backup"), () => Promise.resolve("words"));
  };
  const backup = await open(first, second, end);
  assert.deepEqual([backup.phrase, [...backup.pages()]], [PHRASE, pages]);
  const altered = Uint8Array.from(second, (byte, at) => at === 9 ? byte ^ 1 : byte);
  for (const frames of [[first, second], [second, first, end], [first, altered, end]]) {
    await assert.rejects(open(...frames), { code: "INVALID_STATE" });
  }
});

Deno.test("long tables are dumped in small pages, with every row once, whatever their key", async () => {
  const database = await openDatabase(IN_MEMORY);
  await database.write((sql) =>
    sql.script(`
      CREATE TABLE plain (key, row);
      CREATE TABLE keyed (at INTEGER, network TEXT, PRIMARY KEY (network, at)) WITHOUT ROWID;
      WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 999)
      INSERT INTO plain SELECT n, CAST(n % 3 AS TEXT) FROM numbers;
      INSERT INTO keyed SELECT * FROM plain;
    `)
  );
  const pages = await database.read((sql) => Array.fromAsync(dumpTables(sql)));
  const rowsOf = (table) => pages.filter(({ name }) => name === table).flatMap(({ rows }) => JSON.parse(rows));
  const expected = Array.from({ length: 1000 }, (_, n) => [n, `${n % 3}`]);
  assert.deepEqual(rowsOf("plain"), expected);
  assert.deepEqual(rowsOf("keyed").sort(([a], [b]) => a - b), expected);
  assert.ok(pages.length >= 10);
  await database.close();
});
