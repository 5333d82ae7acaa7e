import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "smol-toml";
import { agentOfToken } from "../../lib/vault/owner_api.ts";
import { converse, payment, YES } from "../support/owner.ts";
import { startService, tokenFor } from "../support/service.ts";
import { runPiped, skipTerminal } from "../support/terminal.ts";
import { caps, program, startAgent, startWallet, temporaryHome } from "../support/wallet.ts";

const test = (name, fn) => Deno.test({ name, ignore: skipTerminal, fn });
const entryIn = (...path) => JSON.parse(Deno.readTextFileSync(join(...path))).mcpServers.atto;
const grant = { policy: caps(2, 4) };
const GIVE = [/Give .* Type yes/, "yes"];

test("connect offers a client its own identity, which a later connect keeps", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 }, grant });
  await converse(wallet.server("connect", "cursor"), [[/to confirm, or own/, "own"], [/Add the agent cursor/, "yes"]]);
  await converse(wallet.server("connect", "cursor", "--tools", "all"), [YES]);
  const { command, args } = entryIn(wallet.home, ".cursor", "mcp.json");
  await using agent = await startAgent({ command, args, env: wallet.env });
  await agent.ok("send", payment("first"));
  assert.equal((await agent.ok("journal_list")).items[0].agent, "cursor");

  await converse(wallet.server("connect", "gemini", "--agent", "Helper"), [[/Add the agent helper/, "yes"], GIVE]);
  assert.deepEqual(entryIn(wallet.home, ".gemini", "settings.json").args.slice(-2), ["--agent", "helper"]);
});

test("connect --url swaps a command for a private remote entry, and never shows the token", async () => {
  await using wallet = await startWallet({ grant });
  const path = join(wallet.home, ".codex", "config.toml");
  const other = '# mine\n[mcp_servers.other]\ncommand = "x"\n';
  Deno.mkdirSync(join(path, ".."));
  const old = '[mcp_servers.atto]\ncommand = "old"\ntool_timeout_sec = 90\n[mcp_servers.atto.env]\nA = "b"\n';
  Deno.writeTextFileSync(path, `${other}\n${old}`, { mode: 0o644 });
  const line = wallet.server("connect", "codex", "--url", "https://wallet.example/", "--agent", "codex");
  const tokens = [];
  for (const question of [/Add the agent codex/, /Replace the token/]) {
    assert.doesNotMatch(await converse(line, [GIVE, [question, "yes"]]), /atto_/);
    const { http_headers, ...rest } = parse(Deno.readTextFileSync(path)).mcp_servers.atto;
    assert.deepEqual(rest, { url: "https://wallet.example/mcp", tool_timeout_sec: 90 });
    tokens.push(http_headers.Authorization.replace("Bearer ", ""));
  }
  assert.deepEqual(await Promise.all(tokens.map((token) => agentOfToken(wallet.vault, token))), [null, "codex"]);
  assert.equal(Deno.statSync(path).mode & 0o777, 0o600);
  assert.match(await converse(wallet.server("disconnect", "codex"), [YES]), /Its token works until/);
  assert.equal(Deno.readTextFileSync(path), other);
});

test("a user with no profile connects with a typed token, and pays through the bridge", async () => {
  await using wallet = await startWallet({ funds: { 0: 5 } });
  await using service = await startService(wallet);
  const token = await tokenFor(wallet, "desktop");
  using user = temporaryHome();
  const connect = (...args) => ({ ...program("connect", ...args), env: user.env });
  const line = connect("claude-desktop", "--url", service.url);
  await converse(line, [[/The agent's token/, "not a token"]], { fails: "INVALID_INPUT" });
  const screen = await converse(line, [[/The agent's token/, ` ${token} `], GIVE]);
  const { command, args, env } = entryIn(/Wrote (.*)/.exec(screen)[1].trim());
  assert.ok(!args.join(" ").includes(token) && !screen.includes(token));
  await using agent = await startAgent({ command, args, env: { ...user.env, ...env } });
  assert.equal((await agent.ok("send", payment("bridged"))).status, "published");

  const print = (...args) => runPiped(connect("claude-code", "--print", "--url", ...args));
  assert.deepEqual((await print(service.url)).json.mcpServers.atto, {
    type: "http",
    url: service.url,
    headers: { Authorization: "Bearer TOKEN" },
  });
  assert.match((await print("http://wallet.example/mcp")).stderr, /--allow-http/);
  assert.equal((await print("http://wallet.example/mcp", "--allow-http")).code, 0);
  assert.match((await print(service.url, "--budget", "x")).stderr, /cannot go with --url/);
});
