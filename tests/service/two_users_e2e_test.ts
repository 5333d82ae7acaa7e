import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { qualifiedId } from "../../lib/vault/db/ownership.ts";
import { converse, inAtto, paidTo, payment, YES } from "../support/owner.ts";
import { MCP_HEADERS, startService, tokenFor } from "../support/service.ts";
import { runPiped, skipTerminal } from "../support/terminal.ts";
import { atto, caps, startWallet } from "../support/wallet.ts";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const NOBODY = 65_534;
const BECOME_NOBODY = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
const [SWITCH, ...SWITCH_ARGS] = Deno.build.os === "linux" && Deno.uid() === 0
  ? BECOME_NOBODY
  : ["sudo", "-n", ...BECOME_NOBODY];

function canSwitchUser() {
  try {
    return new Deno.Command(SWITCH, { args: [...SWITCH_ARGS, "true"] }).outputSync().success;
  } catch {
    return false;
  }
}

const needsTwoUsers = {
  ignore: Deno.build.os !== "linux" || skipTerminal || !Deno.env.has("CI") && !canSwitchUser(),
};

/** Another user, with a home and a copy of the program of its own, since it may not be let into the checkout. */
async function otherUser(folder) {
  const [home, app] = [join(folder, "agent"), join(folder, "app")];
  for (const path of [home, app]) Deno.mkdirSync(path);
  Deno.chmodSync(home, 0o777);
  const binary = Deno.env.get("ATTO_BINARY");
  const source = ["main.ts", "lib", "deno.json", "package.json", "node_modules"].map((name) => join(ROOT, name));
  const copy = (paths, to) => ["-c", 'cp -al "$@" || cp -a --remove-destination "$@"', "sh", ...paths, to];
  const copies = [
    copy([Deno.execPath()], join(app, "deno")),
    binary ? copy([binary], join(app, "bin")) : copy(source, app),
  ];
  for (const args of copies) assert.ok((await new Deno.Command("sh", { args }).output()).success);

  const env = { PATH: Deno.env.get("PATH") };
  const launch = (...words) => ({
    command: SWITCH,
    args: [...SWITCH_ARGS, "env", "-C", home, `HOME=${home}`, "DENO_NO_UPDATE_CHECK=1", ...words],
    env,
  });
  const flags = [
    "-q",
    "--no-prompt",
    "-P=atto",
    "--no-lock",
    "--node-modules-dir=manual",
    "-c",
    join(app, "deno.json"),
  ];
  const program = binary ? [join(app, "bin")] : [join(app, "deno"), "run", ...flags, join(app, "main.ts")];
  return {
    run: (...words) => runPiped(launch(...words)),
    program: (...args) => launch(...program, ...args),
    script: (code) => runPiped(launch(join(app, "deno"), "eval", code)),
    [Symbol.asyncDispose]: () => runPiped(launch("find", home, "-mindepth", "1", "-delete")),
  };
}

Deno.test("an agent of another OS user pays within its grant, and cannot read or approve", needsTwoUsers, async () => {
  await using wallet = await startWallet({ funds: { 0: 100 } });
  // Only the profile's own modes are to keep the other user out.
  Deno.chmodSync(wallet.home, 0o755);
  Deno.chmodSync(wallet.env.ATTO_PASSPHRASE_FILE, 0o600);
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "shell", { policy: caps(10, 20), askAbove: inAtto(5) });
  await using user = await otherUser(wallet.home);
  assert.equal((await user.run("id", "-u")).stdout, `${NOBODY}\n`);

  const call = async (name, input) => {
    const revision = "2026-07-28";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": revision,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const mcp = { "mcp-protocol-version": revision, "mcp-method": "tools/call", "mcp-name": name };
    const init = {
      method: "POST",
      headers: { ...MCP_HEADERS, ...mcp, authorization: `Bearer ${token}` },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input, _meta } }),
    };
    const { json } = await user.script(
      `console.log(await (await fetch("${service.url}", ${JSON.stringify(init)})).text())`,
    );
    return json.result?.structuredContent ?? json;
  };
  const [small, large] = [payment("small", 2), payment("large", 8, { waitMs: 0 })];
  assert.equal((await call("send", small)).result.status, "published");
  assert.deepEqual(await paidTo(wallet, small.destination), [atto(2)]);
  assert.equal((await call("send", payment("huge", 11))).error.code, "SPENDING_LIMIT");
  assert.equal((await call("send", large)).error.code, "APPROVAL_REQUIRED");

  const files = [...Deno.readDirSync(wallet.directory)].map(({ name }) => join(wallet.directory, name));
  assert.ok(files.some((path) => path.endsWith(".sealed")) && files.every(existsSync));
  for (const path of [wallet.directory, ...files]) assert.match((await user.run("cat", path)).stderr, /denied/, path);
  assert.match((await user.run("touch", join(wallet.directory, "planted"))).stderr, /denied/);

  const approve = ["approve", qualifiedId("shell", "large")];
  assert.match((await call("approve", { id: "large" })).error.message, /no such tool/);
  await converse(user.program("--data-dir", wallet.directory, ...approve), [], {
    fails: "This user may not write there",
  });
  assert.equal((await call("send", large)).error.code, "APPROVAL_REQUIRED");
  assert.deepEqual(await paidTo(wallet, large.destination), []);

  await converse(wallet.server(...approve), [YES]);
  assert.equal((await call("send", large)).result.status, "published");
});
