import { existsSync, lstatSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { AttoError } from "../core/errors.ts";
import { cannotWrite, readSmallFile, writePrivateFile } from "../storage/private_file.ts";
import type { Client } from "./clients.ts";
import { type Format, isTable, type Table } from "./format.ts";
import type { Launch } from "./launch.ts";
import { CONNECTION_FIELDS, type Remote } from "./remote.ts";

/** Claude Code keeps project history in the same file. */
const LIMIT_BYTES = 32 * 2 ** 20;
const BOM = "\uFEFF";

/** `entry` is what the file has under this name now. `after` is undefined if nothing would change. */
export type Edit = { entry?: Table; before?: string; after?: string };

/** What putting this server in the client's file would do, or with nothing `wanted`, taking it out. Nothing is written. */
export function planEdit({ path, format }: Client, name: string, wanted?: Launch | Remote): Edit {
  try {
    const before = readText(path);
    const mark = before?.startsWith(BOM) ? BOM : "";
    const text = before?.slice(mark.length) ?? "";
    const { entry, others } = takeApart(format, text, name);
    if (isWanted(entry, wanted)) return { entry, before };
    if (wanted && !("remote" in wanted) && (entry?.url ?? entry?.httpUrl) !== undefined) {
      throw new SyntaxError(`its ${name} is a remote server, so choose another --name`);
    }
    const edited = edit(format, text, name, entry, wanted);
    if (!isAsMeant(format, edited, name, { others, wanted })) {
      throw new SyntaxError(`${format.path.at(-1)} is written in a form that cannot be edited safely`);
    }
    return { entry, before, after: mark + edited };
  } catch (cause) {
    const reason = cause instanceof SyntaxError ? cause.message : "it is not a readable file of at most 32 MiB";
    const advice = "Mend it and try again, or edit it yourself with the text from `atto-mcp connect CLIENT --print`.";
    throw new AttoError("CLIENT_CONFIG_INVALID", `${path} was left alone: ${reason}. ${advice}`, { cause });
  }
}

function edit(format: Format, text: string, name: string, entry?: Table, wanted?: Launch | Remote): string {
  if (!wanted) return format.remove(text, name);
  if (!("remote" in wanted)) return format.put(text, name, wanted);
  // Clients refuse an entry that has both a command and a URL. Its other settings, such as disabled tools, are kept.
  const kept = Object.entries(entry ?? {}).filter(([field]) => !CONNECTION_FIELDS.includes(field));
  return format.put(entry ? format.remove(text, name) : text, name, { ...wanted.remote, ...Object.fromEntries(kept) });
}

/** Plans afresh, since a running client rewrites its file, and writes. Returns the backup's path, if there was a file. */
export function applyEdit(client: Client, name: string, wanted?: Launch | Remote): string | undefined {
  const { before, after } = planEdit(client, name, wanted);
  if (after === undefined) return undefined;
  const backup = before === undefined ? undefined : `${client.path}.atto-mcp-backup`;
  const encoder = new TextEncoder();
  if (backup) writePrivateFile(backup, encoder.encode(before));
  try {
    Deno.mkdirSync(dirname(client.path), { recursive: true });
    // A link into someone's dotfiles stays a link.
    const target = backup ? Deno.realPathSync(client.path) : client.path;
    const mode = backup && Deno.build.os !== "windows" ? Deno.statSync(target).mode : null;
    writePrivateFile(target, encoder.encode(after));
    // A file that gets a token is no longer for others to read.
    if (mode) Deno.chmodSync(target, mode & (wanted && "remote" in wanted ? 0o700 : 0o777));
  } catch (cause) {
    throw cannotWrite(client.path, cause);
  }
  return backup;
}

function readText(path: string): string | undefined {
  if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
  if (!existsSync(path)) throw new SyntaxError("it is a link to a file that does not exist");
  const bytes = readSmallFile(path, LIMIT_BYTES)!;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new SyntaxError("it is not saved as UTF-8");
  }
}

/** The table at the end of the keys, and everything else in the document. */
function descend(table: Table, [key, ...keys]: string[]): { servers: Table; settings: Table[] } {
  if (key === undefined) return { servers: table, settings: [] };
  const { [key]: inner = {}, ...beside } = table;
  if (!isTable(inner)) throw new SyntaxError(`${key} does not list servers by name`);
  const { servers, settings } = descend(inner, keys);
  return { servers, settings: [beside, ...settings] };
}

function takeApart(format: Format, text: string, name: string): { entry?: Table; others: unknown } {
  const { servers, settings } = descend(format.parse(text), format.path);
  const { [name]: entry, ...otherServers } = Object.assign(Object.create(null) as Table, servers);
  if (entry !== undefined && !isTable(entry)) throw new SyntaxError(`its ${name} is not a server's settings`);
  return { entry, others: [settings, otherServers] };
}

/**
 * Every server in the client's file, with those that Claude Code keeps there for single projects. A file that cannot
 * be read has none; `planEdit` says why to whoever asks to change it.
 */
export function listEntries(client: Client): { client: Client; name: string; entry: Table }[] {
  try {
    const document = client.format.parse(readText(client.path)?.replace(BOM, "") ?? "");
    const projects = Object.keys(isTable(document.projects) ? document.projects : {});
    const formats = [
      client.format,
      ...projects.flatMap((folder) => client.format.within?.(["projects", folder]) ?? []),
    ];
    return formats.flatMap((format) =>
      Object.entries(descend(document, format.path).servers)
        .flatMap(([name, entry]) => isTable(entry) ? [{ client: { ...client, format }, name, entry }] : [])
    );
  } catch {
    return [];
  }
}

function isWanted(entry: Table | undefined, wanted?: Launch | Remote): boolean {
  if (!wanted || !entry) return !wanted && !entry;
  const fields = "remote" in wanted ? wanted.remote : { command: wanted.command, args: wanted.args };
  // The parsers' tables may have no prototype, so values are compared as text.
  return Object.entries(fields).every(([field, value]) => asText(entry[field]) === asText(value));
}

function asText(value: unknown): string {
  return JSON.stringify(value, (_key, part) => typeof part === "bigint" ? Number(part) : part);
}

/** Reads the edited text back, as the client would. */
function isAsMeant(
  format: Format,
  text: string,
  name: string,
  meant: { others: unknown; wanted?: Launch | Remote },
): boolean {
  try {
    const { entry, others } = takeApart(format, text, name);
    return isDeepStrictEqual(others, meant.others) && isWanted(entry, meant.wanted);
  } catch {
    return false;
  }
}
