export const EDGE_BYTES = 256;
const NEWLINE = 0x0a;

/**
 * `unterminated` marks what followed the last newline. Of a line that is too long only the two ends are kept, which
 * is usually enough to tell whose it was.
 */
export type Line = { text: string; unterminated?: true } | { head: string; tail: string };

const decoder = new TextDecoder();

/**
 * Splits a stream into lines, wherever its chunks divide them, and never holds more than `maxBytes`. `onOverflow` is
 * called as soon as a line passes that limit, so that a reader can throw instead of waiting for the line's end.
 */
export async function* splitLines(
  chunks: AsyncIterable<Uint8Array>,
  maxBytes: number,
  onOverflow?: () => void,
): AsyncGenerator<Line> {
  // Pages that are never written cost no memory.
  const buffer = new Uint8Array(maxBytes);
  let sizeBytes = 0;
  let tail = "";
  const append = (part: Uint8Array) => {
    if (sizeBytes < maxBytes) buffer.set(part.subarray(0, maxBytes - sizeBytes), sizeBytes);
    sizeBytes += part.length;
    if (sizeBytes > maxBytes) onOverflow?.();
    if (sizeBytes > maxBytes - EDGE_BYTES) {
      tail = (tail + decoder.decode(part.subarray(-EDGE_BYTES))).slice(-EDGE_BYTES);
    }
  };
  const take = (): Line => {
    const line = sizeBytes > maxBytes
      ? { head: decoder.decode(buffer.subarray(0, EDGE_BYTES)), tail }
      : { text: decoder.decode(buffer.subarray(0, sizeBytes)) };
    [sizeBytes, tail] = [0, ""];
    return line;
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      append(chunk.subarray(start, end));
      yield take();
    }
    append(chunk.subarray(start));
  }
  if (sizeBytes > 0) yield { ...take(), unterminated: true };
}
