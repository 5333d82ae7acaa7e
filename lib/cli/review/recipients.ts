// The allowlist as the owner gives it: addresses and labels, in a flag or a file.

import { AttoError } from "../../core/errors.ts";
import { quoted } from "../../presenters/quoting.ts";
import { canonicalAddress } from "../../protocol/address.ts";
import { type Label, labelKey } from "../../vault/owner_api.ts";
import { LineErrors } from "../../core/line_errors.ts";
import { fromTextCell } from "../../presenters/csv.ts";
import {
  ADDRESS_HEADINGS,
  headingsOf,
  LABEL_HEADINGS,
  looksLikeAddress,
  readText,
} from "../spreadsheets/sheet_file.ts";

/** Makes the function that gives an entry's addresses. A label is looked up once, so moving it later changes nothing. */
export function recipientReader(labels: Label[]): (entry: string) => string[] {
  // An agent could otherwise get an address of its choice on the list, under a name that the owner trusts.
  const byKey = Map.groupBy(labels.filter(({ setBy }) => setBy === "owner"), ({ label }) => labelKey(label));
  return (entry) => {
    if (looksLikeAddress(entry)) return entry.trim().split(/\s+/).map(canonicalAddress);
    const [match, other] = byKey.get(labelKey(entry)) ?? [];
    if (match && !other) return [match.address];
    const message = `${quoted(entry.trim())} is neither an address nor the name of one label that you set yourself.`;
    throw new AttoError("INVALID_ADDRESS", message);
  };
}

/** Each line has one address, beside whatever else, or is one label. The first may be a header. */
export function readRecipientFile(path: string, labels: Label[]): string[] {
  const rows = readText(path).split(/\r\n?|\n/).map((text, at) => ({
    line: at + 1,
    text,
    cells: text.split(/[,;|"\t]/),
  }))
    .filter(({ cells }) => cells.some((cell) => cell.trim()));
  const first = rows[0]?.cells ?? [];
  const hasHeader = !first.some(looksLikeAddress) &&
    headingsOf({ cells: first }).some((heading) => [...ADDRESS_HEADINGS, ...LABEL_HEADINGS].includes(heading));
  const [addressesOf, errors] = [recipientReader(labels), new LineErrors("Line")];
  const addresses = rows.slice(hasHeader ? 1 : 0).flatMap(({ line, text, cells }) =>
    errors.attempt(line, () => {
      const [address, other] = cells.filter((cell) => /atto:\/\/|[a-z2-7]{40}/i.test(cell));
      if (other) throw new AttoError("INVALID_INPUT", "It has two addresses. Put each on a line of its own.");
      return addressesOf(address ?? fromTextCell(text.trim().replace(/^"(.*)"$/, "$1")));
    }).flat()
  );
  errors.throwIfAny("Nothing was changed.");
  if (addresses.length === 0) {
    throw new AttoError("INVALID_INPUT", "The file lists nobody. If you mean that, use --allow nobody.");
  }
  return addresses;
}
