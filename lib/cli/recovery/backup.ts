import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { plainText } from "../../core/plain_text.ts";
import { type Owner, writeBackup } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Output } from "../command.ts";
import type { Context } from "../context.ts";
import { outputPath } from "../output_path.ts";
import { askNewPassphrase, confirmTyped } from "../prompts.ts";
import { paragraphs } from "../views/values.ts";
import { evenIfUnwritable } from "./rescue.ts";

/** `wallet backup --to FILE`. */
export function backupToFile(context: Context, typedPath: string): Promise<Output> {
  return evenIfUnwritable(context, (owner) => confirmAndWrite(owner, typedPath));
}

async function confirmAndWrite(owner: Owner, typedPath: string): Promise<Output> {
  const path = outputPath(typedPath, "to");
  if (Deno.realPathSync(dirname(path)) === Deno.realPathSync(owner.vault.directory)) {
    const why = "is in the profile's own folder, and would be lost with it. Name a file somewhere else.";
    throw usageError(`${plainText(path)} ${why}`, "to");
  }
  if (existsSync(path)) await confirmTyped(`${plainText(path)} exists. Replace it?`);
  const written = await writeBackup(owner, path, () => askNewPassphrase("Choose a passphrase for the backup"));
  const text = paragraphs(
    `The backup is written, and was read back: ${plainText(path)}`,
    "It holds the recovery phrase, so whoever has the file and its passphrase has the funds.\n" +
      "The command `wallet restore FILE` restores it into an empty profile.",
  );
  return { result: { file: path, ...written }, text };
}
