import { type Client, findClient, knownClients, looksInstalled } from "../../connect/clients.ts";
import { applyEdit, type Edit, listEntries, planEdit } from "../../connect/config_file.ts";
import type { Table } from "../../connect/format.ts";
import { flagIn, type Launch, launchWith, passphraseEnvironment, playgroundEnvironment } from "../../connect/launch.ts";
import { findOriginalEntries, isSameDirectory, originalCommand, type OriginalEntry } from "../../connect/original.ts";
import { remoteEntry } from "../../connect/remote.ts";
import { AttoError, fromFailure } from "../../core/errors.ts";
import { ownerCommand, quoteForShell } from "../../core/owner_command.ts";
import { plainText } from "../../core/plain_text.ts";
import { serviceUrl } from "../../network/service_client.ts";
import { parseToolSet } from "../../tools/tool_sets.ts";
import { budgetName } from "../../vault/owner_api.ts";
import { parseProfileName, requireProfile, resolveProfile } from "../../storage/profile_paths.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { green, red } from "../layout.ts";
import { askChoice, confirmTyped, say } from "../prompts.ts";
import { askToken, ensureAgent, newToken, tokenFromEnvironment } from "../review/identity.ts";
import { prose } from "../review/prose.ts";

const SHOWN_TOKEN = "TOKEN";
const NAME_OPTION = { value: "NAME", help: "The entry's name (default atto, atto-PROFILE or atto-playground)" };

export const commands: Command[] = [
  {
    words: "connect",
    ownerOnly: true,
    summary: "Add this wallet to claude-desktop, claude-code, cursor, vscode, codex or gemini",
    details: [
      "It shows the change and waits for a typed `yes`. Close the client first, because a running one may write " +
      "its own copy of the file back. `--print` needs no terminal, and without CLIENT it prints an entry for " +
      "any other client. CLIENT chooses the file:",
      {
        "`claude-desktop`": "`SETTINGS/Claude/claude_desktop_config.json`, or the Windows Store build's own copy " +
          "if there is one",
        "`claude-code`": "`~/.claude.json`, or in `CLAUDE_CONFIG_DIR`",
        "`cursor`": "`~/.cursor/mcp.json`",
        "`vscode`": "`SETTINGS/Code/User/mcp.json`",
        "`codex`": "`~/.codex/config.toml`, or in `CODEX_HOME`",
        "`gemini`": "`~/.gemini/settings.json`, or under `GEMINI_CLI_HOME`",
      },
      "SETTINGS is `~/Library/Application Support` on macOS, `%APPDATA%` on Windows, and `~/.config` or " +
      "`XDG_CONFIG_HOME` on Linux.",
      "The entry holds absolute paths to the program and the profile, so run `connect` again after you move " +
      "either, or clear the npm cache that holds your Deno. A new entry gets `ATTO_PASSPHRASE_FILE` if that is " +
      "set, and typing `own` in place of `yes` makes the client an agent of its own. An existing entry keeps " +
      "its agent, budget, tools and other settings, unless you give others.",
      "Other entries, comments, indents, line endings, a symlink and the file's mode stay as they were. The " +
      "file is replaced in one step, and its last version is kept as `FILE.atto-mcp-backup`. A file that does " +
      "not parse, is not UTF-8, is over 32 MiB or lists its servers in an inline TOML table is left alone, with " +
      "`CLIENT_CONFIG_INVALID`.",
      "An entry that runs @attocash/mcp is replaced in place, and keeps its name, variables, tools and " +
      "`--data-dir`. That includes Claude Code's entries for single projects, but not a project's own " +
      "`.mcp.json`. If you name a wallet, only an entry for that wallet is replaced.",
      "With `--url`, the token is written into the client's file, which only you can then read. `--agent` " +
      "issues a new token, which ends that agent's old one. Otherwise the token is read from `ATTO_TOKEN` or " +
      "`ATTO_TOKEN_FILE`, or asked for, and no profile is needed. `--print` never issues one. Claude Desktop " +
      "has no HTTP, so its entry runs `bridge`.",
    ],
    operands: ["[CLIENT]"],
    options: {
      print: { help: "Print the entry and change nothing" },
      name: NAME_OPTION,
      budget: { value: "NAME", multiple: true, help: "Hold this client's payments to one of your budgets" },
      tools: { value: "core|all", help: "The tools that the client gets. A new entry gets core" },
      agent: {
        value: "NAME",
        help: "The agent that this client is. A new one is added, and may do all that the wallet's limits allow",
      },
      url: { value: "URL", help: "Connect the client to the running service at this URL" },
      "allow-http": { help: "Allow an http:// URL beyond loopback, because the network between is private" },
    },
    examples: [
      "connect",
      "connect cursor --agent cursor",
      "connect codex --print",
      "connect claude-code --url http://127.0.0.1:2886/mcp",
      "--playground connect claude-code",
    ],
    async run(context) {
      if (context.choice.profile !== undefined) requireProfile(context.choice.profile);
      const url = urlOf(context);
      if (context.options.print) return print(context, url);
      if (!context.isTerminal) {
        throw new AttoError("TERMINAL_REQUIRED", "Run connect in a terminal, or add --print to see the entry.");
      }
      const { dataDir, profile, playground } = context.choice;
      const client = await chosenClient(context, "Which client should get this wallet?");
      if (url !== undefined) return await connectToService(context, client, url);
      return await connect(context, client, Boolean(dataDir ?? profile ?? playground));
    },
  },
  {
    words: "disconnect",
    ownerOnly: true,
    summary: "Take this wallet out of an MCP client",
    details: "The client keeps the wallet until it is restarted, and an agent's token goes on working until it " +
      "is replaced.",
    operands: ["[CLIENT]"],
    options: { name: NAME_OPTION },
    examples: ["disconnect cursor"],
    async run(context) {
      context.requireTerminal();
      return await disconnect(context, await chosenClient(context, "Which client should lose this wallet?"));
    },
  },
];

/** The end of `setup`. Enter changes nothing, and a refusal or a fault here is told, not thrown. */
export async function offerConnect(context: Context): Promise<void> {
  const later = { value: "later", label: "Not now", hint: "atto-mcp connect does this at any time" };
  try {
    const id = await askChoice("Add this wallet to an MCP client?", [later, ...clientChoices()]);
    if (id !== later.value) return say((await connect(context, findClient(id), true)).text);
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    say(error.code === "CANCELLED" ? "No client was changed." : error.message);
  }
  for (const line of whatIsLeftOfOriginal(resolveProfile(context.choice))) say(line);
}

function clientChoices() {
  const hintOf = (client: Client) =>
    findOriginalEntries([client]).length > 0 ? "runs @attocash/mcp" : looksInstalled(client) ? "found" : undefined;
  return knownClients()
    .map((client) => ({ value: client.id, label: client.title, hint: hintOf(client) }))
    .sort((one, other) => Number(!one.hint) - Number(!other.hint));
}

async function chosenClient({ operands }: Context, question: string): Promise<Client> {
  return findClient(operands[0] ?? await askChoice(question, clientChoices()));
}

export function serverName(context: Context): string {
  const { playground, profile } = context.choice;
  const suffix = playground ? "-playground" : profile === undefined ? "" : `-${parseProfileName(profile)}`;
  const name = context.text("name")?.trim() ?? `atto${suffix}`;
  if (/^[a-z0-9][\w-]{0,63}$/i.test(name)) return name;
  throw new AttoError("INVALID_INPUT", "--name is up to 64 letters, digits, - and _, starting with a letter or digit.");
}

/**
 * An existing entry keeps its variables, and its agent, budget and tools unless others are given. `dataDir` is the
 * spelling in an entry of the original that is being replaced.
 */
function launchOf(context: Context, entry?: Table, dataDir?: string, agent = context.agent): Launch {
  const { choice, options } = context;
  const [asked] = [options.budget ?? []].flat();
  const budget = asked === undefined ? flagIn(entry, "--budget") : budgetName(`${asked}`);
  agent ??= flagIn(entry, "--agent");
  const toolSet = parseToolSet(context.text("tools") ?? (entry ? flagIn(entry, "--tools") : "core"));
  const launch = launchWith([
    ...(toolSet === "all" ? [] : ["--tools", toolSet]),
    // Only this flag makes the play wallet, if there is none yet.
    ...(choice.playground ? ["--playground"] : ["--data-dir", dataDir ?? resolveProfile(choice)]),
    ...(agent === undefined ? [] : ["--agent", agent]),
    ...(budget === undefined ? [] : ["--budget", budget]),
  ]);
  return { ...launch, ...(!entry && (choice.playground ? playgroundEnvironment() : passphraseEnvironment())) };
}

/** The service's endpoint, if the entry is to lead to one. */
function urlOf(context: Context): string | undefined {
  const [text, allowsHttp] = [context.text("url"), !!context.options["allow-http"]];
  if (text === undefined) {
    if (allowsHttp) throw usageError("--allow-http goes with --url.");
    return undefined;
  }
  const local = ["budget", "tools"].find((flag) => context.options[flag] !== undefined);
  if (local) throw usageError(`--${local} is for a server that the client starts, and cannot go with --url.`);
  const url = serviceUrl(text, allowsHttp, "add --allow-http if the network between is private");
  if (url instanceof URL) return url.href;
  throw fromFailure(url);
}

function print(context: Context, url?: string): Output {
  const client = context.operands[0] === undefined ? undefined : findClient(context.operands[0]);
  const [name, shape] = [serverName(context), client ?? findClient("claude-desktop")];
  const token = url === undefined ? undefined : tokenFromEnvironment();
  const launch = url === undefined
    ? launchOf(context)
    : remoteEntry(shape, url, token ?? SHOWN_TOKEN, !!context.options["allow-http"]).remote;
  const text = shape.format.put("", name, launch).trimEnd();
  if (url !== undefined && !token) say(`Put the agent's token in place of ${SHOWN_TOKEN}.`);
  if (client && !context.json) say(`This goes in ${client.path}`);
  return { result: { client: client?.id, path: client?.path, name, ...launch, text }, text };
}

/** The original's entry for this wallet. When no wallet was chosen, its entry for any wallet, which is then kept. */
function entryToReplace(context: Context, client: Client, isChosen: boolean): OriginalEntry | undefined {
  const asked = context.text("name")?.trim();
  const found = findOriginalEntries([client]).filter(({ name }) => name === (asked ?? name));
  const directory = resolveProfile(context.choice);
  return found.find((entry) => isSameDirectory(entry.directory, directory)) ?? (isChosen ? undefined : found[0]);
}

async function connect(context: Context, given: Client, isChosen: boolean): Promise<Output> {
  const original = entryToReplace(context, given, isChosen);
  const { client, name } = original ?? { client: given, name: serverName(context) };
  const { entry } = planEdit(client, name);
  let launch = launchOf(context, entry, original?.dataDir);
  const edit = planEdit(client, name, launch);
  const directory = original?.directory ?? resolveProfile(context.choice);
  const isThisProfile = isSameDirectory(directory, resolveProfile(context.choice));
  if (context.agent !== undefined) {
    if (!isThisProfile) throw usageError(`The entry's wallet is in ${plainText(directory)}. Give that as --data-dir.`);
    await ensureAgent(context, context.agent);
  }
  const about = { client: client.id, path: client.path, name };
  if (!edit.after) {
    return { result: { ...about, ...launch, changed: false }, text: `${client.title} already has this wallet.` };
  }
  if (original) say(`"${plainText(name)}" runs @attocash/mcp. Its wallet, in ${plainText(directory)}, is kept.`);
  else if (entry && findOriginalEntries([client]).some((found) => found.name === name)) {
    say(`"${name}" runs @attocash/mcp on ANOTHER wallet. To keep that entry too, answer no and give a --name.`);
  }
  showEdit(client, name, edit, launch);
  // An entry that is in use keeps its identity, because its payments' request IDs belong to that agent.
  const offersOwn = !entry && context.agent === undefined;
  if (offersOwn) say(prose(ownIdentityOffer(client)));
  if (await confirmTyped(`Give ${client.title} this wallet?`, "yes", offersOwn ? "own" : undefined) === "own") {
    await ensureAgent(context, client.id);
    launch = launchOf(context, entry, undefined, client.id);
  }
  const backup = applyEdit(client, name, launch);
  const next = [`Restart ${client.title} to use the wallet.`, ...whatIsLeftOfOriginal(directory)];
  if (!isThisProfile) {
    next.push(`In a terminal, give every command for this wallet: --data-dir ${quoteForShell(plainText(directory))}`);
  }
  return finished(client, { ...about, ...launch }, backup, next.join("\n"));
}

function ownIdentityOffer({ id, title }: Client): string {
  return `With yes, ${title} is the agent default, and shares limits and records with other such clients. ` +
    `With own, it is the agent ${id}, and its limits and records are kept apart.\n`;
}

/** Nothing is issued or written before the owner's yes, and the token is never shown. */
async function connectToService(context: Context, client: Client, url: string): Promise<Output> {
  const name = serverName(context);
  const entryWith = (token: string) => remoteEntry(client, url, token, !!context.options["allow-http"]);
  const shown = entryWith(SHOWN_TOKEN);
  showEdit(client, name, planEdit(client, name, shown), shown.remote);
  // People come with the token ready to paste, and the confirmation would echo it, so that comes second.
  const given = context.agent === undefined ? tokenFromEnvironment() ?? await askToken() : undefined;
  await confirmTyped(`Give ${client.title} the wallet at that URL?`);
  const backup = applyEdit(client, name, entryWith(given ?? await newToken(context, context.agent!)));
  const next = `The file holds the agent's token, so only you can read it.\nRestart ${client.title} to use the wallet.`;
  return finished(client, { client: client.id, path: client.path, name, url, agent: context.agent }, backup, next);
}

function showEdit(client: Client, name: string, { entry, before }: Edit, wanted: Table): void {
  const effect = entry
    ? `change the command of "${plainText(name)}" in`
    : before === undefined
    ? "create"
    : `add "${name}" to`;
  say(`This will ${effect} ${client.path}\n`);
  if (entry) say(red(`- ${commandLine(entry)}`));
  say(green(entry ? `+ ${commandLine(wanted)}\n` : client.format.put("", name, wanted).replace(/^(?=.)/gm, "+ ")));
}

/** Two programs on one wallet do not see each other's payments, and the original's command would run in place of ours. */
function whatIsLeftOfOriginal(directory: string): string[] {
  const entries = findOriginalEntries(knownClients()).filter((entry) => isSameDirectory(entry.directory, directory));
  const lines = entries.map(({ client, name }) =>
    `"${plainText(name)}" in ${client.title} still runs @attocash/mcp on this wallet. Replace it with:\n  ` +
    ownerCommand(directory, ["connect", client.id])
  );
  const command = originalCommand();
  if (command === undefined) return lines;
  const advice = "Remove it with:\n  npm uninstall --global @attocash/mcp";
  return [...lines, `The command ${plainText(command)} is @attocash/mcp's, not this program. ${advice}`];
}

async function disconnect(context: Context, given: Client): Promise<Output> {
  const name = serverName(context);
  // An entry that replaced the original's may be one project's.
  const client = listEntries(given).find((found) => found.name === name)?.client ?? given;
  const { entry } = planEdit(client, name);
  const result = { client: client.id, path: client.path, name };
  if (!entry) return { result: { ...result, changed: false }, text: `${client.path} has no server named "${name}".` };
  say(`This will take "${name}" out of ${client.path}\n\n${red(`- ${commandLine(entry)}`)}\n`);
  await confirmTyped(`Take it out of ${client.title}?`);
  const next = `${client.title} keeps the wallet until it is restarted. To stop payments now, run \`atto-mcp freeze\`.`;
  const isRemote = "url" in entry || "httpUrl" in entry || [entry.args].flat().includes("bridge");
  const token = isRemote ? "\nIts token works until `atto-mcp agents token` replaces it or the agent is removed." : "";
  return finished(client, result, applyEdit(client, name), next + token);
}

function finished(client: Client, result: Table, backup: string | undefined, next: string): Output {
  const text = [`Wrote ${client.path}`, backup && `The earlier file is ${backup}`, next].filter(Boolean).join("\n");
  return { result: { ...result, changed: true, backup }, text };
}

function commandLine({ command, url, httpUrl, args = [] }: Table): string {
  return plainText([command ?? url ?? httpUrl, args].flat().join(" "));
}
