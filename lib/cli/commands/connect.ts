import { type Client, findClient, knownClients, looksInstalled } from "../../connect/clients.ts";
import { applyEdit, planEdit } from "../../connect/config_file.ts";
import type { Table } from "../../connect/format.ts";
import { type Launch, passphraseEnvironment, playgroundEnvironment, serverLaunch } from "../../connect/launch.ts";
import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { budgetName } from "../../vault/grant/budgets.ts";
import { parseProfileName, requireProfile, resolveProfile } from "../../storage/profile_paths.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { green, red } from "../layout.ts";
import { askChoice, confirmTyped, say } from "../prompts.ts";

const NAME_OPTION = { value: "NAME", help: "The server's name in the client: atto, or atto-PROFILE, unless given" };

export const commands: Command[] = [
  {
    words: "connect",
    summary: "Add this wallet to claude-desktop, claude-code, cursor, vscode or codex",
    operands: ["[CLIENT]"],
    options: {
      print: { help: "Print the entry and change nothing" },
      name: NAME_OPTION,
      budget: { value: "NAME", multiple: true, help: "Hold this client's payments to one of your budgets" },
    },
    examples: ["connect", "connect cursor", "connect codex --print", "--playground connect claude-code"],
    async run(context) {
      if (context.choice.profile !== undefined) requireProfile(context.choice.profile);
      if (context.options.print) return print(context);
      if (!context.isTerminal) {
        throw new AttoError("TERMINAL_REQUIRED", "Run connect in a terminal, or add --print to see the entry.");
      }
      return await connect(context, await chosenClient(context, "Which client should get this wallet?"));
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
    if (id !== later.value) say((await connect(context, findClient(id))).text);
  } catch (error) {
    if (!(error instanceof AttoError)) throw error;
    say(error.code === "CANCELLED" ? "No client was changed." : error.message);
  }
}

function clientChoices() {
  return knownClients()
    .map((client) => ({ value: client.id, label: client.title, hint: looksInstalled(client) ? "found" : undefined }))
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

/** An existing entry keeps its variables, and its budget unless another is given. */
function launchOf({ choice, options }: Context, entry?: Table): Launch {
  const { command, args } = serverLaunch(resolveProfile(choice));
  // Only this flag makes the play wallet, if there is none yet.
  if (choice.playground) args.splice(-2, 2, "--playground");
  const [asked] = [options.budget ?? []].flat();
  const earlier = /(?:^|\n)--budget[\n=](.+)/.exec([entry?.args].flat().join("\n"))?.[1];
  const budget = asked === undefined ? earlier : budgetName(`${asked}`);
  if (budget !== undefined) args.push("--budget", budget);
  return { command, args, ...(!entry && (choice.playground ? playgroundEnvironment() : passphraseEnvironment())) };
}

function print(context: Context): Output {
  const client = context.operands[0] === undefined ? undefined : findClient(context.operands[0]);
  const [name, launch] = [serverName(context), launchOf(context)];
  const text = (client ?? findClient("claude-desktop")).format.put("", name, launch).trimEnd();
  if (client && !context.json) say(`This goes in ${client.path}`);
  return { result: { client: client?.id, path: client?.path, name, ...launch, text }, text };
}

async function connect(context: Context, client: Client): Promise<Output> {
  const name = serverName(context);
  const launch = launchOf(context, planEdit(client, name).entry);
  const { entry, before, after } = planEdit(client, name, launch);
  const result = { client: client.id, path: client.path, name, ...launch };
  if (!after) return { result: { ...result, changed: false }, text: `${client.title} already has this wallet.` };
  const effect = entry ? `change the command of "${name}" in` : before === undefined ? "create" : `add "${name}" to`;
  say(`This will ${effect} ${client.path}\n`);
  if (entry) say(red(`- ${commandLine(entry)}`));
  say(green(entry ? `+ ${commandLine(launch)}\n` : client.format.put("", name, launch).replace(/^(?=.)/gm, "+ ")));
  await confirmTyped(`Give ${client.title} this wallet?`);
  return finished(client, result, applyEdit(client, name, launch), `Restart ${client.title} to use the wallet.`);
}

async function disconnect(context: Context, client: Client): Promise<Output> {
  const name = serverName(context);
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
