import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { originalDirectories, parseProfileName, resolveProfile } from "../../lib/storage/profile_paths.ts";
import { inProcess, IS_WINDOWS, namesIn, temporaryDirectory } from "../support/subprocess.ts";

const ON_LINUX = { ignore: Deno.build.os !== "linux" };
const INVALID = { code: "INVALID_INPUT" };

/** A temporary home, and a way to call a module's functions as its user. */
function user(module = "storage/profile_paths.ts") {
  const home = temporaryDirectory();
  const env = { HOME: home.path, USERPROFILE: home.path };
  return {
    ...home,
    env,
    ...originalDirectories({ os: Deno.build.os, home: home.path, variable: () => undefined }),
    call: (...input) => inProcess(module, (exports, [name, ...args]) => exports[name](...args), { input, env }),
  };
}

Deno.test("the original's directories are found on each system", () => {
  const on = (os, home, env = {}) => Object.values(originalDirectories({ os, home, variable: (name) => env[name] }));
  const linux = ["/home/u/.local/share/atto-mcp", "/home/u/.local/share/atto-cli"];
  assert.deepEqual(on("linux", "/home/u"), linux);
  assert.deepEqual(on("linux", "/home/u", { XDG_DATA_HOME: "" }), linux);
  assert.deepEqual(on("linux", "/home/u", { XDG_DATA_HOME: "/data/" }), ["/data/atto-mcp", "/data/atto-cli"]);
  const support = "/Users/u/Library/Application Support";
  assert.deepEqual(on("darwin", "/Users/u", { XDG_DATA_HOME: "/x" }), [`${support}/Atto MCP`, `${support}/Atto CLI`]);
  assert.deepEqual(on("windows", "C:\\u", { LOCALAPPDATA: "D:\\l" }), ["D:\\l\\Atto MCP", "D:\\l\\Atto CLI"]);
  assert.equal(on("windows", "C:\\u", { LOCALAPPDATA: "" })[0], "C:\\u\\AppData\\Local\\Atto MCP");
});

Deno.test("each choice resolves to a directory of its own, and nothing is created", async () => {
  using me = user();
  assert.equal(await me.call("resolveProfile", { playground: false }), join(me.legacy, "profiles", "mcp"));
  assert.equal(await me.call("resolveProfile", { playground: true }), join(me.legacy, "playground"));
  assert.equal(await me.call("resolveProfile", { profile: "PlayGround" }), join(me.legacy, "profiles", "playground"));
  assert.equal(await me.call("resolveProfile", { dataDir: "~/my wallet/" }), join(me.path, "my wallet"));
  assert.deepEqual(await me.call("listProfiles"), []);
  assert.deepEqual(namesIn(me.path), []);
});

Deno.test("a data directory is made absolute and tidy, with its case and symlinks as typed", () => {
  using directory = temporaryDirectory();
  const link = join(directory.path, "Link");
  if (!IS_WINDOWS) Deno.symlinkSync(directory.path, link);
  assert.equal(resolveProfile({ dataDir: [link, ".", "x", "..", ""].join(sep) }), link);
  assert.equal(resolveProfile({ dataDir: "a/~" }), join(Deno.cwd(), "a", "~"));
});

Deno.test("conflicting options, empty paths and unsafe names are refused", () => {
  const conflicts = [{ dataDir: "a", profile: "b" }, { dataDir: "a", playground: true }, {
    profile: "b",
    playground: true,
  }];
  for (const choice of [...conflicts, { dataDir: "" }, { dataDir: "~other/a" }, { dataDir: "a\0" }, { profile: "" }]) {
    assert.throws(() => resolveProfile(choice), INVALID);
  }
  for (const name of ["..", "a/b", "a\\b", "a.", "-a", "a b", "é", "NUL", "com1", "a".repeat(41)]) {
    assert.throws(() => parseProfileName(name), INVALID, name);
  }
});

Deno.test("the home directory is expanded however it is spelled, and any other variable is refused", () => {
  for (const home of ["~", "$HOME", "${HOME}", "${env:HOME}", "${userHome}", "%USERPROFILE%", "$env:USERPROFILE"]) {
    assert.equal(resolveProfile({ dataDir: `${home}/wallet` }), join(homedir(), "wallet"), home);
  }
  for (const dataDir of ["${user_config.dir}", "$HOMELY/a", "%APPDATA%\\atto", "/home/$USER/a", "/srv/${NAME}-1/a"]) {
    assert.throws(() => resolveProfile({ dataDir }), { ...INVALID, message: /nothing has expanded/ }, dataDir);
  }
  using directory = temporaryDirectory();
  Deno.mkdirSync(join(directory.path, "$real"));
  for (const name of ["$real/new", "c$/new", "100% of $5", "caf%C3%A9"]) {
    assert.equal(resolveProfile({ dataDir: join(directory.path, name) }), join(directory.path, name));
  }
});

Deno.test("a terminal in a snap or Flatpak finds the same wallet as any other", ON_LINUX, async () => {
  using me = user();
  const ordinary = join(me.legacy, "profiles", "mcp");
  const resolveWith = (XDG_DATA_HOME) => {
    me.env.XDG_DATA_HOME = XDG_DATA_HOME;
    return me.call("resolveProfile");
  };
  const giveWallet = (directory) => {
    Deno.mkdirSync(directory, { recursive: true });
    Deno.writeTextFileSync(join(directory, "has-wallet"), "");
  };
  const [snap, flatpak] = [`${me.path}/snap/code/187/.local/share`, `${me.path}/.var/app/org.example.Editor/data`];
  assert.equal(await resolveWith(flatpak), `${flatpak}/atto-mcp/profiles/mcp`, "It cannot see the real home");
  Deno.mkdirSync(me.legacy, { recursive: true });
  for (const base of [snap, flatpak, "${HOME}/.local/share"]) assert.equal(await resolveWith(base), ordinary, base);
  assert.equal(await resolveWith(`${me.path}/chosen`), `${me.path}/chosen/atto-mcp/profiles/mcp`);

  giveWallet(`${snap}/atto-mcp/profiles/mcp`);
  assert.equal(await resolveWith(snap), `${snap}/atto-mcp/profiles/mcp`, "A wallet that was made there still opens");
  giveWallet(ordinary);
  await assert.rejects(resolveWith(snap), { code: "PROFILE_CONFLICT" });
  assert.equal((await me.call("listProfiles")).length, 2);
});

Deno.test("an existing profile can be made the default, and a damaged choice is an error", async () => {
  using me = user();
  const [mcp, test] = ["mcp", "test"].map((name) => ({ name, directory: join(me.legacy, "profiles", name) }));
  await assert.rejects(me.call("setDefaultProfile", "test"), { code: "PROFILE_NOT_FOUND" });
  for (const { directory } of [test, mcp]) Deno.mkdirSync(directory, { recursive: true });
  Deno.writeTextFileSync(join(me.legacy, "profiles", "notes"), "");
  await me.call("setDefaultProfile", "Test");
  assert.equal(await me.call("resolveProfile"), test.directory);
  assert.deepEqual(await me.call("listProfiles"), [{ ...mcp, isDefault: false }, { ...test, isDefault: true }]);
  Deno.writeTextFileSync(join(me.legacy, "default-profile"), "../elsewhere");
  await assert.rejects(me.call("resolveProfile"), { code: "INVALID_STATE" });
});

Deno.test("the original's keychain entry and default CLI profile follow its files", async () => {
  using me = user("vault/legacy/original_entry.ts");
  const entryOf = (directory) => me.call("originalKeychainEntry", directory);
  const save = (directory, name, text) => {
    Deno.mkdirSync(directory, { recursive: true });
    Deno.writeTextFileSync(join(directory, name), text);
  };
  const account = createHash("sha256").update(me.standardCli).digest("hex");
  assert.deepEqual(await entryOf(me.legacy), { service: "Atto MCP", account: "default" });
  assert.deepEqual(await entryOf(me.standardCli), { service: "Atto CLI", account });
  assert.equal(await me.call("defaultCliDirectory"), me.standardCli);

  for (const directory of [me.legacy, me.standardCli]) save(directory, "state.sqlite", "");
  assert.deepEqual(await entryOf(me.standardCli), { service: "Atto MCP", account });
  assert.equal(await me.call("defaultCliDirectory"), me.legacy);

  save(me.standardCli, "profile.json", '{"version":1,"credentialService":"Atto CLI","defaultCli":true}');
  assert.deepEqual(await entryOf(me.standardCli), { service: "Atto CLI", account });
  assert.equal(await me.call("defaultCliDirectory"), me.standardCli);

  save(me.standardCli, "profile.json", '{"version":1,"credentialService":"Other"}');
  await assert.rejects(entryOf(me.standardCli), { code: "PROFILE_METADATA" });
});
