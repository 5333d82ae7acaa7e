import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { inProcess, namesIn, startProcess, temporaryDirectory, until } from "../support/subprocess.ts";

const MODULE = "storage/database.ts";
const STRACE = "/usr/bin/strace";
const skipFaults = Deno.build.os !== "linux" || (!Deno.env.has("CI") && !existsSync(STRACE));

const logBytes = (path) => statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0;
const valueIn = (path) =>
  inProcess(MODULE, async ({ openDatabase }, path) => {
    const database = await openDatabase(path);
    return (await database.read((sql) => sql.get("SELECT value FROM counter"))).value;
  }, { input: path });

/** A process that sets the counter to 7, and stays until it is ended. */
async function startWriter(path) {
  const writer = startProcess(MODULE, async ({ openDatabase }, path) => {
    const database = await openDatabase(path);
    await database.write((sql) => sql.script("CREATE TABLE counter (value); INSERT INTO counter VALUES (7)"));
    console.log("written");
    await new Response(Deno.stdin.readable).text();
    await database.close();
    // As the program does. The driver then never gets to close the file itself.
    Deno.exit();
  }, { input: path });
  assert.equal(await writer.nextLine(), "written");
  return writer;
}

for (const kill of [false, true]) {
  const ending = kill ? "is killed while idle" : "closes it";
  Deno.test(`the database needs no log once its writer ${ending}`, async () => {
    using directory = temporaryDirectory();
    const [path, alone] = [join(directory.path, "db"), join(directory.path, "alone")];
    const writer = await startWriter(path);
    if (kill) await until(() => logBytes(path) === 0);
    await writer.end({ kill });
    Deno.copyFileSync(path, alone);
    assert.equal(await valueIn(alone), 7);
  });
}

Deno.test("the log is folded once a reader has left, and by whoever follows a killed writer", async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "db");
  await (await startWriter(path)).end();
  const overlapping = startProcess(MODULE, async ({ openDatabase }, path) => {
    const [reader, writer] = [await openDatabase(path), await openDatabase(path)];
    await reader.read(async () => {
      await writer.write((sql) => sql.run("UPDATE counter SET value = 8"));
      await new Promise((resolve) => setTimeout(resolve, 1300));
    });
    console.log("left");
    await new Response(Deno.stdin.readable).text();
    await writer.write((sql) => sql.run("UPDATE counter SET value = 9"));
    Deno.exit();
  }, { input: path });
  assert.equal(await overlapping.nextLine(), "left");
  await until(() => logBytes(path) === 0);
  await overlapping.end();
  assert.ok(logBytes(path) > 0);

  await startProcess(MODULE, async ({ openDatabase }, path) => {
    const database = await openDatabase(path);
    await database.read((sql) => sql.get("SELECT value FROM counter"));
    database.foldLogSoon();
    await database.close();
    Deno.exit();
  }, { input: path }).end();
  assert.deepEqual([logBytes(path), await valueIn(path)], [0, 9]);
});

Deno.test("a read that the disk fails is an error, and never gives old data", { ignore: skipFaults }, async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "db");
  await (await startWriter(path)).end();
  const faults = ["-P", path, "-P", `${path}-wal`, "-e", "trace=pread64", "-e", "inject=pread64:error=EIO:when=40+17"];
  const tally = await inProcess(MODULE, async ({ openDatabase }, path) => {
    const [reader, writer] = [await openDatabase(path), await openDatabase(path)];
    // Pages of one shape, so that a buffer left over from one of them passes for another.
    const tables = ["a", "b", "c", "d", "e"];
    const each = (statement) => (sql) => sql.script(tables.map(statement).join(";"));
    await writer.write(each((name) => `CREATE TABLE ${name} AS SELECT 0 AS value`));
    const tally = { right: 0, wrong: 0, refused: 0 };
    for (let value = 100; value < 300; value++) {
      const writing = writer.write(each((name) => `UPDATE ${name} SET value = ${value}`), { durable: false });
      if (await writing.then(() => false, () => true)) continue;
      const reading = reader.read((sql) => sql.all(tables.map((name) => `SELECT value FROM ${name}`).join(" UNION ")));
      const isRight = (rows) => rows.length === 1 && rows[0].value === value;
      tally[await reading.then((rows) => isRight(rows) ? "right" : "wrong", () => "refused")]++;
    }
    return tally;
  }, { input: path, under: [STRACE, "-f", "--seccomp-bpf", "-o", "/dev/null", ...faults] });
  assert.equal(tally.wrong, 0);
  assert.ok(tally.refused > 10 && tally.right > 10, JSON.stringify(tally));
});

Deno.test("a folder that cannot be synced takes a file, unless its disk fails", { ignore: skipFaults }, async () => {
  using directory = temporaryDirectory();
  const writeWith = (error) =>
    inProcess("storage/private_file.ts", ({ writePrivateFile }, path) => writePrivateFile(path, new Uint8Array(3)), {
      input: join(directory.path, error),
      under: [STRACE, "-f", "-o", "/dev/null", "-P", directory.path, "-e", `inject=fsync:error=${error}`],
    });
  await writeWith("EINVAL");
  assert.equal(statSync(join(directory.path, "EINVAL")).size, 3);
  await assert.rejects(writeWith("EIO"), { code: "STORAGE_FAILED" });
});

Deno.test("commits in a log that has lost its index are read, and no file is changed or made", async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "db");
  await inProcess(MODULE, async ({ openDatabase }, path) => {
    const database = await openDatabase(path);
    await database.write((sql) => sql.script("CREATE TABLE counter (value); INSERT INTO counter VALUES (7)"));
    console.log("{}");
    Deno.exit();
  }, { input: path });
  Deno.removeSync(`${path}-shm`);
  const files = () => namesIn(directory.path).map((name) => [name, Deno.readFileSync(join(directory.path, name))]);
  const before = files();
  assert.ok(logBytes(path) > 0);
  const row = await inProcess(
    "vault/db/read_only_db.ts",
    ({ readWithoutWriting }, path) => readWithoutWriting(path, (sql) => sql.get("SELECT value FROM counter")),
    { input: path },
  );
  assert.deepEqual([row, files()], [{ value: 7 }, before]);
});
