import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { AttoError } from "../../core/errors.ts";
import { plainText } from "../../core/plain_text.ts";
import { cannotWrite, discard } from "../../storage/private_file.ts";
import { usageError } from "../arguments.ts";
import type { Option } from "../command.ts";
import type { Context } from "../context.ts";
import { outputPath } from "../output_path.ts";
import { BYTE_ORDER_MARK } from "../../presenters/csv.ts";

export const DESTINATION_OPTIONS: Record<string, Option> = {
  to: { value: "FILE", help: "Write this file, which only you can read, instead of stdout" },
  force: { help: "Replace the file if it exists" },
};

type Chunks = AsyncIterable<string> | Iterable<string>;

/** The file that `--to` names, checked before any work is done. */
export function chosenFile(context: Context): string | undefined {
  const to = context.text("to");
  if (to === undefined || to === "-") return undefined;
  const path = outputPath(to, "to");
  if (!existsSync(path) || context.options.force) return path;
  throw usageError(`${plainText(path)} exists. Name another file, or add --force to replace it.`, "to");
}

export async function deliver(
  path: string | undefined,
  format: "csv" | "json" | "koinly",
  chunks: Chunks,
): Promise<void> {
  const opening = format === "csv" && (path || !Deno.stdout.isTerminal()) ? BYTE_ORDER_MARK : "";
  if (path) return await writeWhole(path, opening, chunks);
  try {
    await pour(Deno.stdout, opening, chunks);
  } catch (error) {
    // A reader such as `head` has had enough.
    if (error instanceof Deno.errors.BrokenPipe) return;
    throw error instanceof AttoError ? error : cannotWrite("standard output", error);
  }
}

/** The file appears complete or not at all, for the current user alone. */
async function writeWhole(path: string, opening: string, chunks: Chunks): Promise<void> {
  const staged = join(dirname(path), `.${crypto.randomUUID()}.tmp`);
  try {
    {
      using file = Deno.openSync(staged, { createNew: true, write: true, mode: 0o600 });
      await pour(file, opening, chunks);
      file.syncSync();
    }
    Deno.renameSync(staged, path);
  } catch (error) {
    discard(staged);
    throw error instanceof AttoError ? error : cannotWrite(plainText(path), error);
  }
}

async function pour(sink: Pick<Deno.FsFile, "write">, opening: string, chunks: Chunks): Promise<void> {
  const write = async (text: string) => {
    const bytes = new TextEncoder().encode(text);
    for (let written = 0; written < bytes.length;) written += await sink.write(bytes.subarray(written));
  };
  await write(opening);
  for await (const chunk of chunks) await write(chunk);
}
