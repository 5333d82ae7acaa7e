import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openBackup } from "../../../lib/vault/backup/backup_file.ts";
import { runInTerminal, runPiped, skipTerminal } from "../../support/terminal.ts";
import { PASSPHRASE, PHRASE, program, temporaryHome } from "../../support/wallet.ts";

const PROFILE = fileURLToPath(new URL("../../vectors/format-1/profile", import.meta.url));
const STRACE = "/usr/bin/strace";
const UNSHARE = "/usr/bin/unshare";
const skipFaults = Deno.build.os !== "linux" || (!Deno.env.has("CI") && !existsSync(STRACE));
const canMount = existsSync(UNSHARE) && new Deno.Command(UNSHARE, { args: ["-Urm", "true"] }).outputSync().success;
const HARMS = { "read-only": 'mount -o remount,ro "$0"', "full": 'cat /dev/zero 2>/dev/null > "$0/filler"' };

/** A home whose commands each find a profile in format 1, on a small disk of their own that the script has harmed. */
function harmedHome(harm) {
  const temporary = temporaryHome();
  const disk = join(temporary.home, "disk");
  Deno.mkdirSync(disk);
  const env = { ...temporary.env, ATTO_PASSPHRASE_FILE: join(temporary.home, "passphrase") };
  Deno.writeTextFileSync(env.ATTO_PASSPHRASE_FILE, PASSPHRASE);
  const script = `mount -t tmpfs -o size=1m,mode=700 none "$0" && cp "$1"/* "$0" && chmod 600 "$0"/* || exit 9
    ${harm}; shift; exec "$@"`;
  const command = (...words) => {
    const { command, args } = program("--data-dir", disk, ...words);
    return { command: UNSHARE, args: ["-Urm", "sh", "-c", script, disk, PROFILE, command, ...args], env };
  };
  return { ...temporary, command };
}

for (const [reason, harm] of Object.entries(HARMS)) {
  Deno.test(`on a ${reason} disk doctor and freeze say so, and both backups work`, {
    ignore: skipTerminal || !canMount,
  }, async () => {
    using user = harmedHome(harm);
    const { checks } = (await runPiped(user.command("--json", "doctor"))).json.result;
    const { status, evidence } = checks.find(({ id }) => id === "profile.writable");
    assert.deepEqual([status, evidence], ["fail", { reason }]);
    const { error } = (await runPiped(user.command("--json", "freeze"))).json;
    assert.deepEqual([error.code, error.details.reason], ["STORAGE_FAILED", reason]);
    assert.match(error.message, /NOT frozen/);

    await using showing = await runInTerminal(user.command("wallet", "backup"));
    await showing.answer(/Type yes/, "yes");
    const { code, screen } = await showing.ended();
    assert.equal(code, 0, screen);
    for (const word of PHRASE.split(" ")) assert.match(screen, new RegExp(`\\b${word}\\b`));

    const file = join(user.home, "wallet.backup");
    await using saving = await runInTerminal(user.command("wallet", "backup", "--to", file));
    await saving.answer(/passphrase for the backup/, "backup words");
    await saving.answer(/again/, "backup words");
    assert.equal((await saving.ended()).code, 0);
    const backup = await openBackup(file, () => Promise.resolve("backup words"));
    assert.deepEqual([backup.version, backup.phrase], [1, PHRASE]);
    assert.ok([...backup.pages()].some(({ name }) => name === "payments"));
  });
}

Deno.test("a file system without locks is named as the cause", { ignore: skipFaults }, async () => {
  using temporary = temporaryHome();
  const faults = ["-f", "--seccomp-bpf", "-o", "/dev/null", "-e", "trace=flock", "-e", "inject=flock:error=ENOLCK"];
  const run = async (...words) => {
    const { command, args } = program("--playground", "--json", ...words);
    return (await runPiped({ command: STRACE, args: [...faults, command, ...args], env: temporary.env })).json;
  };
  assert.match((await run("wallet", "status")).error.message, /no working file locks.*local disk/);
  const { checks } = (await run("doctor")).result;
  assert.equal(checks.find(({ id }) => id === "profile.writable").evidence.reason, "no-locks");
});

// A binary may be built on Deno 2.7, which does not forbid such paths.
const skipForbidden = Deno.build.os !== "linux" || !!Deno.env.get("ATTO_BINARY");

Deno.test("a path under /dev is refused with the true cause", { ignore: skipForbidden }, async () => {
  using temporary = temporaryHome();
  const { json } = await runPiped({ ...program("--data-dir", "/dev/shm/a", "--json", "freeze"), env: temporary.env });
  assert.match(json.error.message, /cannot open paths under \/dev.*XDG_RUNTIME_DIR/);
});
