import assert from "node:assert/strict";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { readArguments } from "../../lib/cli/arguments.ts";
import { failureView } from "../../lib/cli/failure.ts";
import { commandHelp, groupHelp, overview, topicHelp } from "../../lib/cli/help.ts";
import { TOPICS } from "../../lib/cli/help_topics.ts";
import { ALL_WORDS, loadCommand, matchWords } from "../../lib/cli/lookup.ts";
import { inputOf, specOf } from "../../lib/cli/tool_input.ts";
import { VERSION } from "../../lib/core/version.ts";
import { converse, YES } from "../support/owner.ts";
import { runInTerminal, runPiped, skipTerminal, startPiped } from "../support/terminal.ts";
import { PHRASE, program, temporaryHome } from "../support/wallet.ts";

const inputFor = async (...args) => {
  const words = matchWords(args);
  return inputOf(specOf(words), readArguments(args, await loadCommand(words)));
};

Deno.test("flags and operands become a tool's input", async () => {
  assert.deepEqual(await inputFor("labels", "set", "--index", "1", "Savings"), { index: 1, label: "Savings" });
  assert.deepEqual(await inputFor("labels", "set", "a", "--", "--json"), { address: "a", label: "--json" });
  assert.deepEqual(await inputFor("preview", "--to-label", "Bob", "2", "--unit", "raw", "--reason=-x"), {
    destinationLabel: "Bob",
    amount: "2",
    unit: "RAW",
    reason: "-x",
  });
  assert.deepEqual(await inputFor("balances", "--addresses", "a, b", "--addresses=c", "--no-all"), {
    addresses: ["a", "b", "c"],
    all: false,
  });
  assert.deepEqual(await inputFor("limits", "propose", "--ask-above", "null", "--message-signing-indexes", "1,2"), {
    askAbove: null,
    messageSigningIndexes: [1, 2],
  });
});

Deno.test("each usage mistake is named, and no argument is repeated back", async () => {
  const secret = "hunter2hunter2";
  const mistakes = [
    [/Did you mean `--amount`/, "preview", `--amuont=${secret}`],
    [/Argument 2 is not an option/, "preview", `--${secret}`],
    [/^--constructor is not an option/, "preview", "--constructor"],
    [/^--colour is not an option/, "preview", `--colour=${secret}`],
    [/^--budget is empty/, "preview", "--budget", ""],
    [/^--no-amount is not an option/, "preview", "--no-amount"],
    [/--amount is given more than once/, "preview", "--amount", secret, "--amount", "2"],
    [/--all is given more than once/, "balances", "--all", "--no-all"],
    [/--amount needs a value/, "preview", "--amount", "--json"],
    [/--json takes no value/, "balances", `--json=${secret}`],
    [/too many arguments/, "balances", secret],
    [/TOOL is missing/, "call"],
    [/--hash is also given as an operand/, "entry", secret, "--hash", secret],
    [/--index takes a whole number/, "balances", "--index", "1e3"],
    [/--index is empty/, "balances", "--index="],
    [/--metadata is not valid JSON/, "preview", "--metadata", secret],
  ];
  for (const [pattern, ...args] of mistakes) {
    const error = await inputFor(...args).then(() => assert.fail(args.join(" ")), (thrown) => thrown);
    assert.equal(error.code, "INVALID_INPUT");
    assert.match(error.message, pattern);
    assert.ok(!error.message.includes(secret));
  }
});

Deno.test("every command has help, examples that parse, and a heading in the reference", async () => {
  const manual = Deno.readTextFileSync(new URL("../../docs/reference/commands.md", import.meta.url));
  for (const words of ALL_WORDS) {
    const command = await loadCommand(words);
    assert.ok(manual.includes(`\n### ${words}\n`), words);
    assert.match(commandHelp(command), /Examples\S*\n {2}atto-mcp /);
    const [first, second] = words.split(" ");
    assert.match(overview(), new RegExp(second ? `${first} [^]*\\b${second}\\b` : `\\b${first}\\b`));
    if (second) assert.ok((await groupHelp(first)).includes(words));
    for (const example of command.examples) {
      const args = example.split(/ [>|]/)[0].match(/"[^"]*"|'[^']*'|\S+/g);
      assert.doesNotThrow(() => readArguments(args, command), example);
    }
  }
});

Deno.test("help fits 80 columns, but for the examples, which must paste whole", async () => {
  const commands = await Promise.all(ALL_WORDS.map(loadCommand));
  const texts = [overview(), ...Object.values(TOPICS).map(topicHelp), ...commands.map(commandHelp)];
  const lines = texts.flatMap((text) => stripVTControlCharacters(text).split("\n"));
  assert.deepEqual(lines.filter((line) => line.length > 80 && !line.startsWith("  atto-mcp ")), []);
});

Deno.test("a tool's faults are given with the command's flags, whatever the error's own words", () => {
  const details = { faults: ["give at most one of destinationIndex, destinationLabel"] };
  const view = failureView({ code: "INVALID_INPUT", message: "For a model.", details }, "send");
  assert.match(view, / give at most one of --to-index, --to-label\. See `atto-mcp send --help`\.$/);
});

Deno.test("help, the version, mistakes and the benchmark need no profile and create none", async () => {
  using temporary = temporaryHome();
  const run = (...args) => runPiped({ ...program(...args), env: temporary.env });
  assert.equal((await run("--version")).stdout, `${VERSION}\n`);
  assert.match((await run("-h")).stdout, /Getting started/);
  assert.match((await run("help", "environment")).stdout, /ATTO_PASSPHRASE_FILE/);
  assert.match((await run("limits")).stdout, /limits status/);
  assert.match((await run("send", "--help")).stdout, /--request-id ID/);

  const mistyped = await run("wallet", "stauts", "--json");
  assert.deepEqual([mistyped.code, mistyped.stderr, mistyped.json.error.code], [1, "", "INVALID_INPUT"]);
  assert.match(mistyped.json.error.message, /Did you mean `.+ wallet status`/);
  assert.match((await run("--playground", "wallet", "stauts")).stderr, /mean `.+ --playground wallet status`/);
  assert.match((await run("--profile", "a b", "frezee")).stderr, /^INVALID_INPUT: A profile name [^`]*$/);
  const pasted = await run(...PHRASE.split(" "));
  assert.deepEqual([pasted.code, pasted.stdout], [1, ""]);
  for (const args of [["--playgrond", "--json"], ["--profile", "a", "--profile", "b"]]) {
    const server = await run(...args);
    assert.deepEqual([server.code, server.stdout], [1, ""]);
    assert.match(server.stderr, /Did you mean `--playground`|more than once/);
  }

  assert.equal((await run("call", "watch_list", "--json")).json.error.code, "SESSION_REQUIRED");
  assert.match((await run("call", "balance_get")).stderr, /UNKNOWN_OPERATION.*`balances_get`/);
  assert.deepEqual((await run("--json", "operations", "send")).json.result.inputSchema.required, ["requestId"]);
  assert.match((await run("faucet")).stderr, /Only the playground/);
  const { cpu, gpu, noGpu } = (await run("work", "benchmark", "--threads", "1", "--json")).json.result;
  assert.ok(cpu.hashesPerSecond > 0 && !gpu === /adapter/.test(noGpu));
  await using unread = startPiped({ ...program("operations"), env: temporary.env });
  unread.stopReading();
  assert.deepEqual([(await unread.ended()).code, unread.output.stderr], [0, ""]);
  // A GPU driver may keep a cache.
  assert.deepEqual([...Deno.readDirSync(temporary.home)].filter(({ name }) => name !== ".cache"), []);
});

Deno.test("a person gets a hint, and chooses the default profile", { ignore: skipTerminal }, async () => {
  using temporary = temporaryHome();
  const command = (...args) => ({ ...program(...args), env: temporary.env });
  await using bare = await runInTerminal(command("--profile", "test"));
  await bare.sees(/waiting for an MCP client.*--help/);
  const listed = async () => (await runPiped(command("profiles", "list", "--json"))).json.result.profiles;
  await bare.sees(/There is no profile test/);
  assert.deepEqual(await listed(), []);
  await converse(command("--profile", "test", "wallet", "configure", "--work", "local"), [YES]);
  for (const words of [["address", "list"], ["connect", "--print"], ["wallet", "configure", "--work", "local"]]) {
    assert.match((await runPiped(command("--profile", "tset", ...words))).stderr, /^PROFILE_NOT_FOUND/);
  }
  await bare.press("C-c");
  await bare.ended();

  assert.match((await runPiped(command("profiles", "default", "test"))).stderr, /TERMINAL_REQUIRED/);
  await using chosen = await runInTerminal(command("profiles", "default", "Test"));
  assert.equal((await chosen.ended()).code, 0);
  assert.deepEqual((await listed()).map(({ name, isDefault }) => [name, isDefault]), [["test", true]]);
});

Deno.test("bash completes commands and their flags", { ignore: Deno.build.os === "windows" }, async () => {
  using temporary = temporaryHome();
  const script = join(temporary.home, "script");
  Deno.writeTextFileSync(script, (await runPiped({ ...program("completions", "bash"), env: temporary.env })).stdout);
  const complete = async (...typed) => {
    const line = '. "$0"; COMP_WORDS=(atto-mcp "$@"); COMP_CWORD=$#; _atto_mcp; echo "${COMPREPLY[*]}"';
    return (await runPiped({ command: "bash", args: ["-c", line, script, ...typed], env: temporary.env })).stdout
      .trim();
  };
  assert.equal(await complete("bal"), "balances");
  assert.equal(await complete("--profile", "a", "journal", "sh"), "show");
  assert.equal(await complete("send", "x", "--to"), "--to-index --to-label");
});
