import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { parse } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../scripts/bundle.ts";
import { execute, scratchFolder } from "../../scripts/release/execute.ts";
import { executableName, TARGETS } from "../../scripts/release/targets.ts";

const hasZip = await execute("zip", ["-v"]).then(() => true, () => false);
const skipZip = Deno.build.os === "windows" || (!Deno.env.has("CI") && !hasZip);

Deno.test("the release workflow builds every target, and the lock file has each one's native modules", () => {
  const { jobs } = parse(Deno.readTextFileSync(join(ROOT, ".github/workflows/release.yml")));
  assert.deepEqual(
    jobs.build.strategy.matrix.include.map(({ target, binary }) => [target, binary]),
    TARGETS.map((target) => [target.name, executableName(target)]),
  );
  const locked = Object.keys(JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.lock"))).npm);
  for (const name of TARGETS.flatMap(({ libsql, keyring }) => keyring ? [libsql, keyring] : [libsql])) {
    assert.ok(locked.some((id) => id.startsWith(`${name}@`)), name);
  }
});

Deno.test("a release names each file by its real hash, and refuses a wrong tag", { ignore: skipZip }, async () => {
  using scratch = scratchFolder();
  const output = join(scratch.path, "release");
  for (const target of TARGETS) {
    Deno.mkdirSync(join(scratch.path, target.name));
    Deno.writeTextFileSync(join(scratch.path, target.name, executableName(target)), `#!/bin/sh\necho ${target.name}`);
  }
  const assemble = (tag) => {
    const options = ["--repository", "example/wallet", "--binaries", scratch.path, "--output", output, "--tag", tag];
    return new Deno.Command(Deno.execPath(), { args: ["task", "release", ...options], cwd: ROOT }).output();
  };
  assert.match(new TextDecoder().decode((await assemble("v0.0.1")).stderr), /The tag is v0\.0\.1/);
  assert.ok((await assemble(`v${manifest.version}`)).success);

  const read = (file) => Deno.readTextFileSync(join(output, file));
  const { url, hash } = JSON.parse(read("atto-mcp.json")).architecture["64bit"];
  const named = [
    [url, hash],
    ...[...read("atto-mcp.rb").matchAll(/url "(.*)"\s+sha256 "(.*)"/g)].map((match) => match.slice(1)),
    ...JSON.parse(read("server.json")).packages.map(({ identifier, fileSha256 }) => [identifier, fileSha256]),
  ];
  assert.equal(new Set(named.map(([address]) => address)).size, 2 * TARGETS.length);
  for (const [address, sum] of named) {
    const file = basename(address);
    assert.equal(address, `https://github.com/example/wallet/releases/download/v${manifest.version}/${file}`);
    assert.equal(sum, createHash("sha256").update(Deno.readFileSync(join(output, file))).digest("hex"));
    assert.ok(read("SHA256SUMS").includes(`${sum}  ${file}\n`));
  }

  const stem = `atto-mcp-${manifest.version}`;
  await execute("tar", ["-xzf", `${stem}-macos-arm64.tar.gz`], { cwd: output });
  assert.equal(await execute(join(output, "atto-mcp"), []), "macos-arm64");
  assert.match(read("THIRD_PARTY_NOTICES"), /^libsql \d[^]*^zod \d/m);

  // Claude Desktop unpacks a bundle under a path with spaces, and gives every file mode 0600.
  const unpacked = join(scratch.path, `Zoë's "Claude" $Extensions`);
  await execute("unzip", ["-q", `${stem}-macos-arm64.mcpb`, "-d", unpacked], { cwd: output });
  await execute("find", [unpacked, "-type", "f", "-exec", "chmod", "600", "{}", "+"]);
  const { command, args } = JSON.parse(Deno.readTextFileSync(join(unpacked, "manifest.json"))).server.mcp_config;
  const [program, ...words] = [command, ...args].map((word) => word.replace("${__dirname}", () => unpacked));
  assert.equal(await execute(program, words), "macos-arm64");
});
