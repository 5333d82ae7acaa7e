import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { AttoError } from "../core/errors.ts";

/** Null if it is over the limit. The rest is then discarded as it comes, so that the client gets to read the refusal. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<Uint8Array<ArrayBuffer> | null> {
  return new Promise((resolve, reject) => {
    let [chunks, size] = [[] as Uint8Array[], 0];
    const giveUp = () => reject(new AttoError("SESSION_CLOSED", "The client has gone."));
    if (request.destroyed) return giveUp();
    if (Number(request.headers["content-length"]) > maxBytes) resolve(null);
    request.on("data", (chunk: Uint8Array) => {
      if ((size += chunk.length) <= maxBytes) return void chunks.push(chunk);
      chunks = [];
      resolve(null);
    });
    request.once("end", () => resolve(new Uint8Array(Buffer.concat(chunks))));
    request.once("error", giveUp);
  });
}
