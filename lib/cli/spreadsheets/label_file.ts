import { canonicalAddress } from "../../protocol/address.ts";
import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { readSmallFile } from "../../storage/private_file.ts";
import { resolveTypedPath } from "../../storage/profile_paths.ts";
import { atLine, labelKey, type LabelLine, MAX_LABELS, parseLabel } from "../../vault/owner_api.ts";
import { type CsvRow, csvRows, fromTextCell } from "../../presenters/csv.ts";

/** Enough for the most labels that a wallet keeps, each as long as it can be. */
export const MAX_FILE_MIB = 32;
export const DELIMITERS = [",", ";", "\t", "|"];
/** The header and the first label are looked for within this much of the start. */
export const OPENING_LENGTH = 16_384;
export const ADDRESS_HEADINGS = ["address", "attoaddress", "walletaddress", "account", "attoaccount", "wallet"];
export const LABEL_HEADINGS = ["label", "name", "payee", "contact", "alias", "nickname"];

/** Column numbers. `line` is the header's, or 0 if there is none. */
type Layout = { line: number; address: number; label: number; width: number };

const invalid = (message: string) => new AttoError("INVALID_INPUT", message);

export function readLabelFile(path: string): LabelLine[] {
  const text = readText(path);
  for (const findLayout of [headedLayout, bareLayout]) {
    for (const delimiter of DELIMITERS) {
      const layout = findLayout(csvRows(text.slice(0, OPENING_LENGTH), delimiter));
      if (layout) return labelsIn(csvRows(text, delimiter), layout);
    }
  }
  throw invalid("The file has no header that names an address and a label column. Start it with: address,label");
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

function headedLayout(rows: CsvRow[]): Layout | undefined {
  for (const row of rows) {
    // A label above the header would be passed over unseen.
    if (row.cells.some(hasAddress)) return undefined;
    const headings = headingsOf(row);
    const [address, label] = [ADDRESS_HEADINGS, LABEL_HEADINGS].map((names) =>
      names.find((name) => headings.includes(name))
    );
    if (!address || !label) continue;
    const twice = [address, label].find((name) => headings.indexOf(name) !== headings.lastIndexOf(name));
    if (twice) throw atLine(row.line, invalid(`Two columns are called ${twice}. Remove or rename one.`));
    const width = row.cells.findLastIndex(Boolean) + 1;
    return { line: row.line, address: headings.indexOf(address), label: headings.indexOf(label), width };
  }
}

/** Two columns need no header, since only one of them can be the addresses. */
function bareLayout([first]: CsvRow[]): Layout | undefined {
  const address = first?.cells.findIndex(hasAddress) ?? -1;
  if (first?.cells.findLastIndex(Boolean) !== 1 || address < 0) return undefined;
  return { line: 0, address, label: 1 - address, width: 2 };
}

function labelsIn(rows: CsvRow[], layout: Layout): LabelLine[] {
  const header = rows.find(({ line }) => line === layout.line)?.cells.join();
  const body = rows.filter(({ line, cells }) => line > layout.line && cells.join() !== header);
  if (body.length > MAX_LABELS) throw invalid(`A file may have ${MAX_LABELS} labels. A wallet keeps no more.`);
  const [byAddress, byKey] = [new Map<string, LabelLine>(), new Map<string, LabelLine>()];
  for (const row of body) {
    try {
      const found = labelIn(row, layout);
      const [sameAddress, sameName] = [byAddress.get(found.address), byKey.get(labelKey(found.label))];
      if (sameAddress?.label === found.label) continue;
      if (sameAddress) throw invalid(`Line ${sameAddress.line} gives this address another label. Keep one.`);
      if (sameName) throw invalid(`Line ${sameName.line} gives this label to another address. Rename one.`);
      byAddress.set(found.address, found);
      byKey.set(labelKey(found.label), found);
    } catch (error) {
      throw atLine(row.line, error);
    }
  }
  return [...byAddress.values()];
}

function labelIn({ line, cells, isMisquoted }: CsvRow, layout: Layout): LabelLine {
  if (isMisquoted) throw invalid('A quoted cell is not closed properly. Write a quote inside one as "".');
  if (cells.slice(layout.width).some(Boolean)) {
    throw invalid("There are more cells than columns. Put quotes round a label that contains the separator.");
  }
  const address = canonicalAddress(cells[layout.address] ?? "");
  return { line, address, label: parseLabel(fromTextCell(cells[layout.label] ?? "")) };
}
