import { encodingOf } from "../../core/text_encoding.ts";
import { readSmallFile } from "../../storage/private_file.ts";
import { resolveTypedPath } from "../../storage/profile_paths.ts";
import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import { grammarOf, specOf } from "../tool_input.ts";
import { outputOf } from "../views/result.ts";

const MAX_ANCHOR_BYTES = 4096;
const ANCHOR_TEXT = /atto-audit-v\d+:/i;

export const commands: Command[] = [{
  ...grammarOf(specOf("audit verify")),
  options: { anchor: { value: "TEXT|FILE", help: "What `audit anchor` printed, or a file that holds it" } },
  examples: ["audit verify", "audit verify --anchor anchor.txt"],
  async run(context) {
    const given = context.text("anchor");
    const anchor = given === undefined || ANCHOR_TEXT.test(given) ? given : readAnchorFile(given);
    const verification = await context.call("audit_verify", { anchor });
    const output = outputOf("audit_verify", verification);
    const isAnchored = anchor !== undefined && verification.valid;
    return isAnchored
      ? { ...output, text: `${output.text}\nIt still holds every receipt that the anchor signed.` }
      : output;
  },
}];

function readAnchorFile(path: string): string {
  try {
    const bytes = readSmallFile(resolveTypedPath(path, "--anchor"), MAX_ANCHOR_BYTES)!;
    return new TextDecoder(encodingOf(bytes)).decode(bytes);
  } catch {
    throw usageError("--anchor is neither the line that `audit anchor` printed nor a readable file of at most 4 KiB.");
  }
}
