import * as fc from "fast-check";
import assert from "node:assert/strict";
import { join } from "node:path";
import { IN_MEMORY, openDatabase } from "../../lib/storage/database.ts";
import { assertMode, inProcess, IS_WINDOWS, namesIn, startProcess, temporaryDirectory } from "../support/subprocess.ts";

const MODULE = "storage/database.ts";
const SCHEMA = "CREATE TABLE counter (value INTEGER NOT NULL, filler BLOB); INSERT INTO counter VALUES (0, NULL)";

// Files are opened in other processes: the driver can hold one open after closing, and Windows would not delete it.
const inDatabase = (path, script) =>
  inProcess(MODULE, async ({ openDatabase }, { path, script }) => {
    const database = await openDatabase(path);
    if (script) await database.write((sql) => sql.script(script));
    const { value } = await database.read((sql) => sql.get("SELECT value FROM counter"));
    await database.close();
    return value;
  }, { input: { path, script } });

Deno.test("a failed transaction changes nothing, and concurrent ones run one at a time", async () => {
  const database = await openDatabase(IN_MEMORY);
  await database.write((sql) => sql.script(SCHEMA));
  const increment = async (sql) =>
    sql.run("UPDATE counter SET value = ?", (await sql.get("SELECT * FROM counter")).value + 1);
  const failing = database.write(async (sql) => {
    await increment(sql);
    throw new Error("changed my mind");
  });
  const others = Array.from({ length: 20 }, () => database.write(increment));
  await assert.rejects(failing, /changed my mind/);
  assert.deepEqual(await Promise.all(others), Array(20).fill(1));
  assert.equal((await database.read((sql) => sql.get("SELECT value FROM counter"))).value, 20);
  await database.close();
});

Deno.test("a killed writer's files are private, and keep its commits but not its unfinished work", async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "db");
  const writer = startProcess(MODULE, async ({ openDatabase }, { path, schema }) => {
    const database = await openDatabase(path);
    await database.write((sql) => sql.script(`${schema}; UPDATE counter SET value = 1`));
    await database.write(async (sql) => {
      await sql.run("UPDATE counter SET value = 2");
      console.log("writing");
      await new Response(Deno.stdin.readable).text();
    });
  }, { input: { path, schema: SCHEMA } });
  assert.equal(await writer.nextLine(), "writing");
  assert.equal(await inDatabase(path), 1);
  await writer.end({ kill: true });
  assert.deepEqual(namesIn(directory.path), ["db", "db-shm", "db-wal"]);
  for (const name of namesIn(directory.path)) assertMode(join(directory.path, name), 0o600);
  assert.equal(await inDatabase(path, "UPDATE counter SET value = value + 10"), 11);
});

Deno.test("processes that create and write one file at the same moment lose no update", async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "db");
  const count = async ({ openDatabase }, { path, schema }) => {
    console.log("ready");
    await new Response(Deno.stdin.readable).text();
    const database = await openDatabase(path);
    await database.write(async (sql) => await sql.get("SELECT 1 FROM sqlite_schema") ?? await sql.script(schema));
    const seen = [];
    for (let round = 0; round < 50; round++) {
      await database.read((sql) => sql.get("SELECT value FROM counter"));
      const increment = async (sql) => {
        const { value } = await sql.get("SELECT value FROM counter");
        await new Promise((resolve) => setTimeout(resolve));
        await sql.run("UPDATE counter SET value = ?", value + 1);
        return value;
      };
      seen.push(await database.write(increment, { durable: round % 2 === 0 }));
    }
    await database.close();
    return seen;
  };
  const writers = Array.from({ length: 5 }, () => startProcess(MODULE, count, { input: { path, schema: SCHEMA } }));
  for (const writer of writers) assert.equal(await writer.nextLine(), "ready");
  const outcomes = await Promise.all(writers.map((writer) => writer.end()));
  assert.deepEqual(outcomes.flatMap(({ failure }) => failure ?? []), []);
  assert.deepEqual(outcomes.flatMap(({ result }) => result).sort((a, b) => a - b), [...Array(250).keys()]);
  assert.equal(await inDatabase(path), 250);
});

Deno.test("a damaged file is INVALID_STATE, and is left as it was", async () => {
  using directory = temporaryDirectory();
  const sound = join(directory.path, "sound");
  await inDatabase(sound, `${SCHEMA}; UPDATE counter SET filler = zeroblob(20000)`);
  const bytes = Deno.readFileSync(sound);
  const damaged = {
    text: new TextEncoder().encode("This is not a database. ".repeat(50)),
    cut: bytes.slice(0, 5000),
    schema: bytes.slice().fill(0xff, 100, 4096),
    table: bytes.slice().fill(0xff, 4096, 8192),
  };
  for (const [name, content] of Object.entries(damaged)) {
    const path = join(directory.path, name);
    Deno.writeFileSync(path, content);
    await assert.rejects(inDatabase(path), { code: "INVALID_STATE" }, name);
    assert.deepEqual(Deno.readFileSync(path), content);
  }
});

Deno.test("a path that cannot hold a database is STORAGE_FAILED", async () => {
  using directory = temporaryDirectory();
  for (const path of [directory.path, join(directory.path, "absent", "db")]) {
    await assert.rejects(inDatabase(path, SCHEMA), { code: "STORAGE_FAILED" }, path);
  }
});

Deno.test("a path with spaces, URL marks or accents means exactly that file", async () => {
  const names = [
    "a b",
    "100%",
    "%41%2F",
    "a#b",
    "José ñ 財布",
    ...IS_WINDOWS ? [] : ["a?mode=memory", "a\\b", "a\tb "],
  ];
  for (const name of names) {
    using directory = temporaryDirectory();
    const path = join(directory.path, name, name);
    Deno.mkdirSync(join(directory.path, name));
    assert.equal(await inDatabase(path, SCHEMA), 0, name);
    assert.ok(Deno.statSync(path).size > 0, name);
    assert.equal(namesIn(directory.path).length, 1, name);
  }
});

Deno.test("a statement that is used again takes its new arguments, also after it has failed", async () => {
  const database = await openDatabase(":memory:");
  const insert = (id, text) => database.write((sql) => sql.run("INSERT INTO notes VALUES (?, ?)", id, text));
  const textOf = (id) => database.read(async (sql) => (await sql.get("SELECT text FROM notes WHERE id = ?", id))?.text);
  await database.write((sql) =>
    sql.script("CREATE TABLE notes (id INTEGER PRIMARY KEY, text); PRAGMA max_page_count = 8")
  );
  await insert(1, "one");
  await assert.rejects(insert(1, "again"), /UNIQUE/);
  await assert.rejects(insert(2, "x".repeat(100_000)), { code: "STORAGE_FAILED" });
  await insert(3, "three");
  await insert(4, null);
  assert.deepEqual(await Promise.all([1, 2, 3, 4].map(textOf)), ["one", undefined, "three", null]);
  await database.close();
});

Deno.test("a statement that is used again follows another process's change of schema", async () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/db`;
  const [ours, theirs] = [await openDatabase(path), await openDatabase(path)];
  await ours.write((sql) => sql.script("CREATE TABLE notes (id); INSERT INTO notes VALUES (1)"));
  const read = async () => ({ ...await ours.read((sql) => sql.get("SELECT notes.*, 'mine' AS owner FROM notes")) });
  assert.deepEqual(await read(), { id: 1, owner: "mine" });
  await theirs.write((sql) => sql.script("ALTER TABLE notes ADD COLUMN text DEFAULT 'new'"));
  assert.deepEqual(await read(), { id: 1, text: "new", owner: "mine" });
  await Promise.all([ours.close(), theirs.close()]);
});

Deno.test("reading one row of many holds no snapshot afterwards, and hides no error", async () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/db`;
  const [ours, theirs] = [await openDatabase(path), await openDatabase(path)];
  await ours.write((sql) => sql.script("CREATE TABLE notes (id); INSERT INTO notes VALUES (1), (2), (3)"));
  const first = () => ours.read(async (sql) => (await sql.get("SELECT id FROM notes")).id);
  assert.equal(await first(), 1);
  await theirs.write((sql) => sql.run("DELETE FROM notes WHERE id = 1"));
  await theirs.write((sql) => sql.script("COMMIT; PRAGMA wal_checkpoint(TRUNCATE); BEGIN"));
  assert.equal(Deno.statSync(`${path}-wal`).size, 0);
  assert.equal(await ours.write((sql) => sql.run("DELETE FROM notes WHERE id = 2")), 1);
  assert.equal(await first(), 3);
  await assert.rejects(ours.read((sql) => sql.get("SELECT json('{' || id) FROM notes")), /malformed JSON/);
  await Promise.all([ours.close(), theirs.close()]);
});

Deno.test("in any order of reads, writes and failures, each statement sees its own arguments", async () => {
  const id = fc.integer({ min: 0, max: 5 });
  const actions = fc.array(fc.tuple(fc.constantFrom("get", "all", "run", "returning"), id, fc.nat()), {
    minLength: 40,
  });
  const agreesWithMap = fc.asyncProperty(actions, async (steps) => {
    const database = await openDatabase(":memory:");
    await database.write((sql) => sql.script("CREATE TABLE notes (id INTEGER PRIMARY KEY, value)"));
    const model = new Map();
    for (const [action, id, value] of steps) {
      if (action === "get" || action === "all") {
        const rows = await database.read((sql) => sql[action]("SELECT value FROM notes WHERE id = ?", id));
        assert.equal([rows].flat()[0]?.value, model.get(id));
        continue;
      }
      const insert = database.write((sql) =>
        action === "run"
          ? sql.run("INSERT INTO notes VALUES (?, ?)", id, value)
          : sql.get("INSERT INTO notes VALUES (?, ?) RETURNING id", id, value)
      );
      assert.equal(await insert.then(() => true, () => false), !model.has(id));
      if (!model.has(id)) model.set(id, value);
    }
    await database.close();
  });
  await fc.assert(agreesWithMap, { seed: 1, numRuns: 50 });
});

Deno.test("`all` gives each row as `get` does, in order, whatever its text looks like", async () => {
  const database = await openDatabase(IN_MEMORY);
  await database.write((sql) => sql.script("CREATE TABLE notes (id INTEGER PRIMARY KEY, value)"));
  const value = fc.oneof(fc.constant(null), fc.maxSafeInteger(), fc.json(), fc.string({ unit: "grapheme" }));
  const select = "SELECT *, json_array(id) AS json FROM notes";
  const agrees = fc.asyncProperty(fc.array(value, { maxLength: 8 }), (values) =>
    database.write(async (sql) => {
      await sql.run("DELETE FROM notes");
      const rows = values.map((value, id) => ({ id, value, json: `[${id}]` }));
      for (const { id, value } of rows) await sql.run("INSERT INTO notes VALUES (?, ?)", id, value);
      for (const row of rows) assert.deepEqual(await sql.get(`${select} WHERE id = ?`, row.id), row);
      assert.deepEqual(await sql.all(`${select} WHERE id >= ? ORDER BY id DESC`, 0), rows.toReversed());
    }));
  await fc.assert(agrees, { seed: 1, numRuns: 100 });
  await database.close();
});

Deno.test("a value that cannot be stored or read exactly is an error", async () => {
  const database = await openDatabase(IN_MEMORY);
  for (const method of ["get", "all"]) {
    const select = (value) => database.read((sql) => sql[method]("SELECT ?", value));
    for (const value of [undefined, NaN, 2n ** 63n, {}]) await assert.rejects(select(value), TypeError);
    await assert.rejects(select(2n ** 53n + 1n), RangeError);
  }
  await database.close();
});

Deno.test("a profile's directory and database files are for this user alone", async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "new", "profile");
  await inProcess("vault/profile/open_vault.ts", async ({ openVault }, path) => void await openVault(path), {
    input: path,
  });
  assertMode(path, 0o700);
  assert.ok(namesIn(path).includes("wallet.sqlite"));
  for (const name of namesIn(path)) assertMode(join(path, name), 0o600);
});
