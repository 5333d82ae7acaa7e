// Messages over a pipe: four bytes of length, then the value as `structuredClone` would copy it.

import { Buffer } from "node:buffer";
import { deserialize, serialize } from "node:v8";

const HEADER_BYTES = 4;
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;

export function toFrame(message: unknown): Uint8Array {
  const body = serialize(message);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(body.length);
  return Buffer.concat([header, body]);
}

/** Throws at a frame that is too long or malformed. */
export async function* readFrames<Message>(stream: AsyncIterable<Uint8Array>): AsyncGenerator<Message> {
  let chunks: Uint8Array[] = [];
  let [heldBytes, neededBytes] = [0, HEADER_BYTES];
  for await (const chunk of stream) {
    chunks.push(chunk);
    if ((heldBytes += chunk.length) < neededBytes) continue;
    let held = Buffer.concat(chunks);
    for (;;) {
      neededBytes = HEADER_BYTES + (held.length < HEADER_BYTES ? 0 : held.readUInt32LE());
      if (neededBytes > MAX_FRAME_BYTES) throw new RangeError("The frame is too long");
      if (held.length < neededBytes) break;
      // The copy keeps a typed array in the message from being a view of other messages.
      yield deserialize(new Uint8Array(held.subarray(HEADER_BYTES, neededBytes)));
      held = held.subarray(neededBytes);
    }
    [chunks, heldBytes] = [[held], held.length];
  }
}
