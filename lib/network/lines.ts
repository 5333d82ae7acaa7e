import { AttoError } from "../core/errors.ts";
import { decodeChunks, KIB } from "./http.ts";

/** The longest real line, a SEND, is under 1 KiB. */
export const MAX_LINE_BYTES = 16 * KIB;
const NEWLINE = 0x0a;

/** The lines of an NDJSON stream, wherever its chunks split them. Blank lines are dropped. */
export async function* splitLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let parts: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      sizeBytes += end - start;
      if (sizeBytes > MAX_LINE_BYTES) {
        throw new AttoError("INVALID_NODE_RESPONSE", "The node sent an overlong line. Try again, or run doctor.");
      }
      parts.push(chunk.subarray(start, end));
      if (newline < 0) break;
      const line = decodeChunks(parts, sizeBytes).trim();
      [parts, sizeBytes, start] = [[], 0, newline + 1];
      if (line) yield line;
    }
  }
  if (decodeChunks(parts, sizeBytes).trim()) {
    throw new AttoError("NODE_STREAM_ERROR", "The node's stream ended in the middle of an item. Try again.");
  }
}
