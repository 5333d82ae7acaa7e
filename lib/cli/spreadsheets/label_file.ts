import { canonicalAddress } from "../../protocol/address.ts";
import { atLine, labelKey, type LabelLine, MAX_LABELS, parseLabel } from "../../vault/owner_api.ts";
import { type CsvRow, fromTextCell } from "../../presenters/csv.ts";
import {
  ADDRESS_HEADINGS,
  findSheet,
  hasAddress,
  headingsOf,
  invalid,
  LABEL_HEADINGS,
  readText,
} from "./sheet_file.ts";

/** Column numbers. `line` is the header's, or 0 if there is none. */
type Layout = { line: number; address: number; label: number; width: number };

export function readLabelFile(path: string): LabelLine[] {
  const sheet = findSheet(readText(path), [headedLayout, bareLayout]);
  if (sheet) return labelsIn(sheet.body, sheet.layout);
  throw invalid("The file has no header that names an address and a label column. Start it with: address,label");
}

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

function labelsIn(body: CsvRow[], layout: Layout): LabelLine[] {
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
