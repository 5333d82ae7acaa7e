import { AttoError, fromFailure } from "../core/errors.ts";
import { encodingOf } from "../core/text_encoding.ts";
import { parseToken } from "../network/service_client.ts";
import { readSmallFile } from "../storage/private_file.ts";
import { resolveTypedPath } from "../storage/profile_paths.ts";

const MAX_FILE_BYTES = 4096;

/** Call it for each request, so that a token which is replaced in its file needs no restart. */
export function readToken(): string {
  const [given, path] = ["ATTO_TOKEN", "ATTO_TOKEN_FILE"].map((name) => Deno.env.get(name));
  if (!given === !path) {
    const message = "Give the agent's token in ATTO_TOKEN, or in a file that ATTO_TOKEN_FILE names, but not in both.";
    throw new AttoError("INVALID_INPUT", message);
  }
  const token = given ? parseToken(given, "ATTO_TOKEN") : parseToken(readFile(path!), "The file in ATTO_TOKEN_FILE");
  if (typeof token === "string") return token;
  throw fromFailure(token);
}

function readFile(path: string): string {
  try {
    const bytes = readSmallFile(resolveTypedPath(path, "ATTO_TOKEN_FILE"), MAX_FILE_BYTES)!;
    return new TextDecoder(encodingOf(bytes)).decode(bytes);
  } catch {
    // The path is not repeated: someone may have set the variable to the token.
    throw new AttoError("INVALID_INPUT", "ATTO_TOKEN_FILE must name a readable file of at most 4 KiB.");
  }
}
