// Messages over a pipe: four bytes of length, then JSON in which each array starts with the kind of value that it
// stands for. node:v8's serializer would do the same, but Deno 2.7 never frees the 5 KB that each use of it takes, and
// later releases let some 45 MiB pile up.

import { Buffer } from "node:buffer";

const HEADER_BYTES = 4;
/** Parsing a longer number would hold up the thread. */
const MAX_BIGINT_DIGITS = 1000;
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;

export function toFrame(message: unknown): Uint8Array {
  const frame = new TextEncoder().encode(" ".repeat(HEADER_BYTES) + JSON.stringify(encode(message)));
  new DataView(frame.buffer).setUint32(0, frame.length - HEADER_BYTES, true);
  return frame;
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
      yield decode(JSON.parse(held.toString("utf8", HEADER_BYTES, neededBytes))) as Message;
      held = held.subarray(neededBytes);
    }
    [chunks, heldBytes] = [[held], held.length];
  }
}

function encode(value: unknown): unknown {
  if (value === undefined) return ["undefined"];
  if (typeof value === "bigint") return ["bigint", `${value}`];
  if (typeof value === "number" && !Number.isFinite(value)) return ["number", `${value}`];
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return ["array", Array.from(value, encode)];
  if (value instanceof Uint8Array) return ["bytes", Buffer.from(value).toString("base64")];
  if (value instanceof Set) return ["set", Array.from(value, encode)];
  if (value instanceof Map) return ["map", Array.from(value, encode)];
  return mapValues(value, encode);
}

function decode(json: unknown): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (!Array.isArray(json)) return mapValues(json, decode);
  const [kind, content] = json;
  if (kind === "undefined") return undefined;
  if (kind === "array") return content.map(decode);
  if (kind === "set") return new Set(content.map(decode));
  if (kind === "map") return new Map(content.map(decode));
  if (typeof content === "string") {
    if (kind === "bigint" && content.length <= MAX_BIGINT_DIGITS) return BigInt(content);
    if (kind === "number") return Number(content);
    if (kind === "bytes") return new Uint8Array(Buffer.from(content, "base64"));
  }
  throw new TypeError("The frame is malformed");
}

/** A key named `__proto__` stays a key, since the copy already has it as its own. */
function mapValues(object: object, change: (value: unknown) => unknown): object {
  const copy: Record<string, unknown> = { ...object };
  for (const key of Object.keys(copy)) copy[key] = change(copy[key]);
  return copy;
}
