import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { converse, YES } from "../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal } from "../support/terminal.ts";
import { program, startAgent, startWallet, temporaryHome } from "../support/wallet.ts";

Deno.test("the printed entry starts a server from anywhere, and printing writes nothing", async () => {
  using temporary = temporaryHome();
  const { home, env } = temporary;
  const run = (...args) => runPiped({ ...program(...args), env }, { cwd: home });
  const printed = await run("--data-dir", "mon café", "connect", "vscode", "--print");
  const { type, command, args } = printed.json.servers.atto;
  assert.deepEqual([type, ...args.slice(-4)], ["stdio", "--tools", "core", "--data-dir", join(home, "mon café")]);
  assert.ok(!(await run("connect", "--print", "--tools", "all")).stdout.includes("--tools"));
  const withKeyFile = { ...program("connect", "codex", "--print"), env: { ...env, ATTO_PASSPHRASE_FILE: "secret" } };
  const toml = parse((await runPiped(withKeyFile, { cwd: home })).stdout);
  assert.equal(toml.mcp_servers.atto.env.ATTO_PASSPHRASE_FILE, join(home, "secret"));
  const moved = { ...program("--playground", "connect", "--print"), env: { ...env, XDG_DATA_HOME: home } };
  assert.deepEqual((await runPiped(moved)).json.mcpServers["atto-playground"].env, { XDG_DATA_HOME: home });
  assert.equal((await run("--json", "connect", "vscode")).json.error.code, "TERMINAL_REQUIRED");
  assert.ok(!existsSync(join(home, "mon café")) && !existsSync(printed.stderr.match(/goes in (.*)/)[1]));

  Deno.mkdirSync(join(home, "mon café"), { mode: 0o700 });
  await using agent = await startAgent({ command, args, env });
  assert.ok(agent.tools.some(({ name }) => name === "send"));
  assert.equal((await agent.ok("wallet_status")).directory, join(home, "mon café"));
});

Deno.test(
  "connect shows the change and asks, keeps a budget, and disconnect undoes it",
  { ignore: skipTerminal },
  async () => {
    using temporary = temporaryHome();
    const { home, env } = temporary;
    const path = join(home, ".cursor", "mcp.json");
    const original = '{\n  // mine\n  "mcpServers": {\n    "other": { "env": { "TOKEN": "hunter2" } }\n  }\n}\n';
    Deno.mkdirSync(join(home, ".cursor"));
    Deno.writeTextFileSync(path, original);
    const ask = async (answer, ...args) => {
      await using terminal = await runInTerminal({ ...program(...args), env });
      if (!args.includes("cursor")) await terminal.answer(/Cursor \(found\)/);
      await terminal.answer(/Type yes/, answer);
      const { code, screen } = await terminal.ended();
      assert.doesNotMatch(screen, /hunter2/);
      assert.equal(code, answer === "yes" ? 0 : 1);
      return screen;
    };

    assert.match(await ask("", "connect"), /add "atto" to .*mcp\.json[^]*\+ +"--data-dir"/);
    assert.equal(Deno.readTextFileSync(path), original);
    await ask("yes", "connect", "cursor", "--budget", "research");
    assert.equal(Deno.readTextFileSync(`${path}.atto-mcp-backup`), original);
    assert.match(
      await ask("yes", "--data-dir", join(home, "moved"), "connect", "cursor"),
      /^\+ .*--tools core .*moved --budget research/m,
    );
    assert.match(Deno.readTextFileSync(path), /moved",\s+"--budget",\s+"research"/);
    await ask("yes", "disconnect", "cursor");
    assert.equal(Deno.readTextFileSync(path), original);
  },
);

Deno.test("connect replaces the original's entry in place, and says what is left of it", {
  ignore: skipTerminal,
}, async () => {
  using temporary = temporaryHome();
  const { home, env } = temporary;
  const spelled = `${home}/old//wallet/`;
  const old = { command: "npx", args: ["--yes", "@attocash/mcp@latest", "--data-dir", spelled], env: { A: "b" } };
  const path = join(home, ".claude.json");
  Deno.writeTextFileSync(path, JSON.stringify({ projects: { "/shop": { mcpServers: { wallet: old } } } }));
  Deno.mkdirSync(join(home, ".gemini"));
  Deno.writeTextFileSync(join(home, ".gemini", "settings.json"), JSON.stringify({ mcpServers: { atto: old } }));
  const installed = join(home, "node_modules", "@attocash", "mcp");
  Deno.mkdirSync(installed, { recursive: true });
  Deno.writeTextFileSync(join(installed, "main.js"), "");
  Deno.symlinkSync(join(installed, "main.js"), join(home, "atto-mcp"));

  await using terminal = await runInTerminal({
    ...program("connect", "claude-code"),
    env: { ...env, PATH: `${home}:${env.PATH}` },
  });
  await terminal.answer(/Type yes/, "yes");
  const { code, screen } = await terminal.ended();
  assert.equal(code, 0, screen);
  const { projects, mcpServers } = JSON.parse(Deno.readTextFileSync(path));
  const { args, env: kept } = projects["/shop"].mcpServers.wallet;
  assert.deepEqual([args.slice(-2), kept, mcpServers], [["--data-dir", spelled], old.env, undefined]);
  assert.doesNotMatch(args.join(" "), /--yes|@attocash|--tools/);
  assert.match(screen, /"atto" in Gemini CLI still runs[^]*connect gemini/);
  assert.match(screen, /npm uninstall --global @attocash\/mcp/);
  await converse({ ...program("disconnect", "claude-code", "--name", "wallet"), env }, [YES]);
  assert.deepEqual(JSON.parse(Deno.readTextFileSync(path)).projects, { "/shop": { mcpServers: {} } });
});

Deno.test("setup offers the wallet that the original's entry names", { ignore: skipTerminal }, async () => {
  await using wallet = await startWallet();
  const path = join(wallet.home, ".cursor", "mcp.json");
  const old = { command: "npx", args: ["--yes", "@attocash/mcp@latest", "--data-dir", wallet.directory] };
  Deno.mkdirSync(join(wallet.home, ".cursor"));
  Deno.writeTextFileSync(path, JSON.stringify({ mcpServers: { old } }));
  await using terminal = await runInTerminal({ ...program("setup"), env: wallet.env });
  await terminal.answer(/The wallet that @attocash\/mcp has in Cursor/);
  await terminal.sees(/This profile has a wallet, which is kept/);
});
