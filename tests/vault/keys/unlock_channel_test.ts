import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../../../lib/storage/private_file.ts";
import { listenForUnlock, sendUnlock } from "../../../lib/vault/keys/unlock_channel.ts";
import { closeLetter, generateLetterKeys, openLetter } from "../../../lib/vault/keys/unlock_letter.ts";
import { tryLock } from "../../../lib/storage/lease.ts";
import {
  assertMode,
  IS_WINDOWS,
  namesIn,
  OTHER_PHRASE,
  PHRASE,
  startProcess,
  temporaryDirectory,
  until,
} from "../../support/subprocess.ts";

async function startServer(profile) {
  const server = startProcess("vault/keys/unlock_channel.ts", async ({ listenForUnlock }, path) => {
    await listenForUnlock(path, (phrase) => Promise.resolve(console.log(phrase)));
    await Deno.permissions.revoke({ name: "net" });
    console.log("listening");
    await new Response(Deno.stdin.readable).text();
    return "stdin closed";
  }, { input: profile });
  assert.equal(await server.nextLine(), "listening");
  return server;
}

/** A server in this process that accepts only PHRASE. */
async function listen(profile) {
  const accepted = [];
  const { close } = await listenForUnlock(profile, (phrase) => {
    assert.equal(phrase, PHRASE);
    return Promise.resolve(void accepted.push(phrase));
  });
  const [key] = namesIn(join(profile, "unlock"));
  return { accepted, key, mailbox: join(profile, "unlock", key), close, [Symbol.dispose]: close };
}

Deno.test("every server of a profile is unlocked, with no network and a long path, and can still exit", async () => {
  using directory = temporaryDirectory();
  const profile = join(directory.path, "long é ".repeat(20) + "a", "b".repeat(140));
  assert.equal(await sendUnlock(profile, PHRASE), 0);
  const servers = [await startServer(profile), await startServer(profile)];
  using elsewhere = await listen(directory.path);
  assert.equal(await sendUnlock(profile, PHRASE), 2);
  for (const server of servers) {
    assert.equal(await server.nextLine(), PHRASE);
    assert.deepEqual(await server.end(), { result: "stdin closed" });
  }
  assert.deepEqual(elsewhere.accepted, []);
});

Deno.test("a killed server is not counted, and its files are cleared", async () => {
  using directory = temporaryDirectory();
  await (await startServer(directory.path)).end({ kill: true });
  assert.equal(namesIn(join(directory.path, "unlock")).length, 2);
  assert.equal(await sendUnlock(directory.path, PHRASE), 0);
  assert.deepEqual(namesIn(join(directory.path, "unlock")), []);
});

Deno.test("a server may refuse a phrase, takes several at once, and leaves nothing when closed", async () => {
  using directory = temporaryDirectory();
  using server = await listen(directory.path);
  assertMode(server.mailbox, 0o700);
  const counts = await Promise.all([OTHER_PHRASE, PHRASE, PHRASE].map((phrase) => sendUnlock(directory.path, phrase)));
  assert.deepEqual(counts, [0, 1, 1]);
  assert.deepEqual(namesIn(server.mailbox), []);
  server.close();
  assert.deepEqual(namesIn(join(directory.path, "unlock")), []);
});

Deno.test("a letter works once, and never late, damaged, oversized or meant for another", async () => {
  using directory = temporaryDirectory();
  using server = await listen(directory.path);
  const post = async ({ sender, bytes }) => {
    writePrivateFile(join(server.mailbox, `${sender}.letter`), bytes);
    const answer = () => ["accepted", "refused"].find((kind) => existsSync(join(server.mailbox, `${sender}.${kind}`)));
    await until(answer);
    const kind = answer();
    Deno.removeSync(join(server.mailbox, `${sender}.${kind}`));
    return kind;
  };
  const letter = (to = server.key, lifeMs = 600_000) =>
    closeLetter({ phrase: PHRASE, expiresAt: Date.now() + lifeMs }, to);
  const good = await letter();
  assert.equal(await post(good), "accepted");
  const bad = [
    good,
    await letter(server.key, -1),
    await letter((await generateLetterKeys()).publicKey),
    { ...await letter(), bytes: new Uint8Array(300) },
    { ...await letter(), bytes: new Uint8Array(100_000) },
  ];
  assert.deepEqual(await Promise.all(bad.map(post)), bad.map(() => "refused"));
  assert.deepEqual(server.accepted, [PHRASE]);
});

Deno.test("a waiting letter is private and encrypted, and is withdrawn if nobody answers", async () => {
  using directory = temporaryDirectory();
  const keys = await generateLetterKeys();
  const mailbox = join(directory.path, "unlock", keys.publicKey);
  Deno.mkdirSync(mailbox, { recursive: true, mode: 0o700 });
  using _stalledServer = tryLock(`${mailbox}.lock`, "exclusive");
  const sent = sendUnlock(directory.path, PHRASE, 1500);
  await until(() => namesIn(mailbox).length > 0);
  const [name] = namesIn(mailbox);
  assertMode(join(mailbox, name), 0o600);
  const bytes = Deno.readFileSync(join(mailbox, name));
  assert.ok(!new TextDecoder().decode(bytes).includes(PHRASE.slice(0, 10)));
  assert.equal((await openLetter(bytes, name.split(".")[0], keys)).phrase, PHRASE);
  assert.equal(await sent, 0);
  assert.deepEqual(namesIn(mailbox), []);
});

Deno.test("nothing is sent through a directory that others can open", { ignore: IS_WINDOWS }, async () => {
  using directory = temporaryDirectory();
  using server = await listen(directory.path);
  Deno.chmodSync(join(directory.path, "unlock"), 0o770);
  await assert.rejects(sendUnlock(directory.path, PHRASE), { code: "PROFILE_ACCESS_DENIED" });
  assert.deepEqual(server.accepted, []);
});
