// What the readers of labels, batches and prices share: reading a spreadsheet's file, and finding its columns.

import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { type CsvRow, csvRows } from "../../presenters/csv.ts";
import { readSmallFile } from "../../storage/private_file.ts";
import { resolveTypedPath } from "../../storage/profile_paths.ts";

/** Enough for the most labels that a wallet keeps, each as long as it can be. */
export const MAX_FILE_MIB = 32;
export const DELIMITERS = [",", ";", "\t", "|"];
/** The header and the first row are looked for within this much of the start. */
const OPENING_LENGTH = 16_384;
export const ADDRESS_HEADINGS = ["address", "attoaddress", "walletaddress", "account", "attoaccount", "wallet"];
export const LABEL_HEADINGS = ["label", "name", "payee", "contact", "alias", "nickname"];

/** `line` is the header's, or 0 if there is none. */
type FindLayout<Layout extends { line: number }> = (openingRows: CsvRow[]) => Layout | undefined;

export const invalid = (message: string) => new AttoError("INVALID_INPUT", message);

/** Tries each finder with each delimiter. `body` is the rows below the header, without any that repeat it. */
export function findSheet<Layout extends { line: number }>(
  text: string,
  finders: FindLayout<Layout>[],
  delimiters = DELIMITERS,
): { layout: Layout; delimiter: string; body: CsvRow[] } | undefined {
  for (const findLayout of finders) {
    for (const delimiter of delimiters) {
      const layout = findLayout(csvRows(text.slice(0, OPENING_LENGTH), delimiter));
      if (!layout) continue;
      const rows = csvRows(text, delimiter);
      const header = rows.find(({ line }) => line === layout.line)?.cells.join();
      const body = rows.filter(({ line, cells }) => line > layout.line && cells.join() !== header);
      return { layout, delimiter, body };
    }
  }
}

export function readText(typedPath: string): string {
  const path = resolveTypedPath(typedPath, "The file's name");
  let bytes: Uint8Array | null;
  try {
    bytes = readSmallFile(path, MAX_FILE_MIB * 1024 * 1024);
  } catch {
    throw invalid(`${plainText(path)} is not a readable file of at most ${MAX_FILE_MIB} MiB.`);
  }
  if (!bytes) throw invalid(`There is no file ${plainText(path)}. Check the path.`);
  const text = new TextDecoder().decode(bytes);
  const damageAt = text.search(/[\uFFFD\0]/);
  if (damageAt < 0) return text;
  const line = text.slice(0, damageAt).split(/\r\n?|\n/).length;
  const message = `Line ${line}: The file is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".`;
  throw new AttoError("INVALID_INPUT", message, { details: { line } });
}

export const headingsOf = ({ cells }: Pick<CsvRow, "cells">) =>
  cells.map((cell) => cell.toLowerCase().replace(/[^a-z]/g, ""));
/** It may be mistyped, but it is not meant for a label. */
export const looksLikeAddress = (cell: string) => /:\/\/|[a-z2-7]{40}/i.test(cell);
export const hasAddress = (cell: string) => /[a-z2-7]{61}/i.test(cell);
