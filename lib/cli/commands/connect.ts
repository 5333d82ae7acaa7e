import { type Client, findClient, knownClients, looksInstalled } from "../../connect/clients.ts";
import { applyEdit, listEntries, planEdit } from "../../connect/config_file.ts";
import type { Table } from "../../connect/format.ts";
import { flagIn, type Launch, launchWith, passphraseEnvironment, playgroundEnvironment } from "../../connect/launch.ts";
import { findOriginalEntries, isSameDirectory, originalCommand, type OriginalEntry } from "../../connect/original.ts";
import { AttoError } from "../../core/errors.ts";
import { ownerCommand, quoteForShell } from "../../core/owner_command.ts";
import { plainText } from "../../core/plain_text.ts";
import { parseToolSet } from "../../tools/tool_sets.ts";
import { budgetName } from "../../vault/owner_api.ts";
import { parseProfileName, requireProfile, resolveProfile } from "../../storage/profile_paths.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { green, red } from "../layout.ts";
import { askChoice, confirmTyped, say } from "../prompts.ts";

const NAME_OPTION = { value: "NAME", help: "The server's name in the client: atto, or atto-PROFILE, unless given" };

export const commands: Command[] = [
  {
    words: "connect",
    summary: "Add this wallet to claude-desktop, claude-code, cursor, vscode, codex or gemini",
    operands: ["[CLIENT]"],
    options: {
      print: { help: "Print the entry and change nothing" },
      name: NAME_OPTION,
      budget: { value: "NAME", multiple: true, help: "Hold this client's payments to one of your budgets" },
      tools: { value: "SET", help: "core or all. A new entry gets core, and an existing one keeps what it has" },
    },
    examples: ["connect", "connect cursor", "connect codex --print", "--playground connect claude-code"],
    async run(context) {
      if (context.choice.profile !== undefined) requireProfile(context.choice.profile);
      if (context.options.print) return print(context);
      if (!context.isTerminal) {
        throw new AttoError("TERMINAL_REQUIRED", "Run connect in a terminal, or add --print to see the entry.");
      }
      const { dataDir, profile, playground } = context.choice;
      const client = await chosenClient(context, "Which client should get this wallet?");
      return await connect(context, client, Boolean(dataDir ?? profile ?? playground));
    },
  },
  {
    words: "disconnect",
    summary: "Take this wallet out of an MCP client",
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
 * An existing entry keeps its variables, and its budget and tools unless others are given. `dataDir` is the spelling in
 * an entry of the original that is being replaced.
 */
function launchOf(context: Context, entry?: Table, dataDir?: string): Launch {
  const { choice, options } = context;
  const [asked] = [options.budget ?? []].flat();
  const budget = asked === undefined ? flagIn(entry, "--budget") : budgetName(`${asked}`);
  const toolSet = parseToolSet(context.text("tools") ?? (entry ? flagIn(entry, "--tools") : "core"));
  const launch = launchWith([
    ...(toolSet === "all" ? [] : ["--tools", toolSet]),
    // Only this flag makes the play wallet, if there is none yet.
    ...(choice.playground ? ["--playground"] : ["--data-dir", dataDir ?? resolveProfile(choice)]),
    ...(budget === undefined ? [] : ["--budget", budget]),
  ]);
  return { ...launch, ...(!entry && (choice.playground ? playgroundEnvironment() : passphraseEnvironment())) };
}

function print(context: Context): Output {
  const client = context.operands[0] === undefined ? undefined : findClient(context.operands[0]);
  const [name, launch] = [serverName(context), launchOf(context)];
  const text = (client ?? findClient("claude-desktop")).format.put("", name, launch).trimEnd();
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
  const launch = launchOf(context, planEdit(client, name).entry, original?.dataDir);
  const { entry, before, after } = planEdit(client, name, launch);
  const result = { client: client.id, path: client.path, name, ...launch };
  if (!after) return { result: { ...result, changed: false }, text: `${client.title} already has this wallet.` };
  const directory = original?.directory ?? resolveProfile(context.choice);
  const shownName = plainText(name);
  if (original) say(`"${shownName}" runs @attocash/mcp. Its wallet, in ${plainText(directory)}, is kept.`);
  else if (entry && findOriginalEntries([client]).some((found) => found.name === name)) {
    say(`"${name}" runs @attocash/mcp on ANOTHER wallet. To keep that entry too, answer no and give a --name.`);
  }
  const effect = entry
    ? `change the command of "${shownName}" in`
    : before === undefined
    ? "create"
    : `add "${name}" to`;
  say(`This will ${effect} ${client.path}\n`);
  if (entry) say(red(`- ${commandLine(entry)}`));
  say(green(entry ? `+ ${commandLine(launch)}\n` : client.format.put("", name, launch).replace(/^(?=.)/gm, "+ ")));
  await confirmTyped(`Give ${client.title} this wallet?`);
  const backup = applyEdit(client, name, launch);
  const next = [`Restart ${client.title} to use the wallet.`, ...whatIsLeftOfOriginal(directory)];
  if (!isSameDirectory(directory, resolveProfile(context.choice))) {
    next.push(`In a terminal, give every command for this wallet: --data-dir ${quoteForShell(plainText(directory))}`);
  }
  return finished(client, result, backup, next.join("\n"));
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
  return finished(client, result, applyEdit(client, name), next);
}

function finished(client: Client, result: Table, backup: string | undefined, next: string): Output {
  const text = [`Wrote ${client.path}`, backup && `The earlier file is ${backup}`, next].filter(Boolean).join("\n");
  return { result: { ...result, changed: true, backup }, text };
}

function commandLine({ command, url, args = [] }: Table): string {
  return plainText([command ?? url, args].flat().join(" "));
}
