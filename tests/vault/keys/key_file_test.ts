import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { ensurePrivateDirectory, writePrivateFile } from "../../../lib/storage/private_file.ts";
import { readKeyFile, writeKeyFile } from "../../../lib/vault/keys/key_file.ts";
import { assertMode, inProcess, IS_WINDOWS, namesIn, PHRASE, temporaryDirectory } from "../../support/subprocess.ts";

/** What passphraseFromEnvironment gives, or its failure, for each value of the variable. */
function passphrasesFrom(values, env) {
  return inProcess("vault/keys/key_file.ts", ({ passphraseFromEnvironment }, values) =>
    values.map((value) => {
      if (value !== null) Deno.env.set("ATTO_PASSPHRASE_FILE", value);
      try {
        return passphraseFromEnvironment();
      } catch (error) {
        return `${error.code}: ${error.message}`;
      }
    }), { input: values, env });
}

function saved(directory, content) {
  const path = join(directory, crypto.randomUUID());
  Deno.writeFileSync(path, Buffer.from(content));
  return path;
}

Deno.test("a key file replaces the old one, is private, hides the phrase and gives it back", async () => {
  using directory = temporaryDirectory();
  const path = join(directory.path, "key");
  Deno.writeTextFileSync(path, "old", { mode: 0o644 });
  await writeKeyFile(path, PHRASE, "open sesame");
  assertMode(path, 0o600);
  assert.deepEqual(namesIn(directory.path), ["key"]);
  assert.ok(!Deno.readTextFileSync(path).includes(PHRASE.slice(0, 10)));
  assert.equal(await readKeyFile(path, "open sesame"), PHRASE);
  await assert.rejects(readKeyFile(path, "Open sesame"), { code: "WRONG_PASSPHRASE" });
});

Deno.test("a missing key file is told apart from a damaged one", async () => {
  using directory = temporaryDirectory();
  await assert.rejects(readKeyFile(join(directory.path, "key"), "x"), { code: "WALLET_CREDENTIAL_MISSING" });
  for (const path of [directory.path, saved(directory.path, ""), saved(directory.path, "x".repeat(5000))]) {
    await assert.rejects(readKeyFile(path, "x"), { code: "INVALID_STATE" });
  }
});

Deno.test("a passphrase file reads the same however it was saved, and keeps its spaces", async () => {
  using directory = temporaryDirectory();
  const text = " sésame ";
  const utf16 = () => Buffer.from(`\ufeff${text}\r\n`, "utf16le");
  const contents = [text, `${text}\n`, `${text}\r\n`, `\ufeff${text}\r\n`, utf16(), utf16().swap16()];
  Deno.writeTextFileSync(join(directory.path, "at home"), text);
  const paths = [...contents.map((content) => saved(directory.path, content)), "~/at home"];
  const read = await passphrasesFrom([null, "", ...paths], { HOME: directory.path, USERPROFILE: directory.path });
  assert.deepEqual(read, [null, null, ...paths.map(() => text)]);
});

Deno.test("an unusable passphrase file is refused with the cause, without echoing the variable", async () => {
  using directory = temporaryDirectory();
  const cases = [
    ["my secret passphrase", /does not exist/],
    [saved(directory.path, ""), /is empty/],
    [saved(directory.path, "\ufeff\r\n"), /is empty/],
    [saved(directory.path, "x".repeat(4097)), /at most 4096 bytes/],
    [saved(directory.path, [0x63, 0xe9, 0x21]), /not UTF-8/],
    [directory.path, /not a regular file/],
  ];
  const failures = await passphrasesFrom(cases.map(([value]) => value));
  cases.forEach(([value, cause], index) => {
    assert.match(failures[index], /^PASSPHRASE_FILE_INVALID/);
    assert.match(failures[index], cause);
    assert.ok(!failures[index].includes(value));
  });
});

Deno.test("a write that fails says so and leaves no temporary file behind", () => {
  using directory = temporaryDirectory();
  Deno.mkdirSync(join(directory.path, "taken/inside"), { recursive: true });
  for (const name of ["taken", "absent/file"]) {
    assert.throws(() => writePrivateFile(join(directory.path, name), Uint8Array.of(1)), { code: "STORAGE_FAILED" });
  }
  assert.deepEqual(namesIn(directory.path), ["taken"]);
});

Deno.test("new and empty directories become private, and one in use is left alone", { ignore: IS_WINDOWS }, () => {
  using directory = temporaryDirectory();
  const [parent, child] = [join(directory.path, "a"), join(directory.path, "a/b")];
  ensurePrivateDirectory(child);
  for (const path of [parent, child]) {
    assertMode(path, 0o700);
    Deno.chmodSync(path, 0o755);
    ensurePrivateDirectory(path);
  }
  assertMode(parent, 0o755);
  assertMode(child, 0o700);
  assert.throws(() => ensurePrivateDirectory(saved(child, "a file")), { code: "STORAGE_FAILED" });
});
