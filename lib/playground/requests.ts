import { JSON_TYPE, KIB, readText } from "../network/http.ts";
import { parseAddress } from "../protocol/address.ts";
import { parseExactJson } from "../protocol/exact_json.ts";
import * as field from "../protocol/fields.ts";
import type { Hex } from "../protocol/hex.ts";
import type { HeightRange } from "./feeds.ts";

export const MAX_BODY_BYTES = 256 * KIB;

/** Ends a request with this status. A node keeps the message to itself unless it is set to tell. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Whatever goes wrong in reading a request is a 400. */
export function decode<T>(name: string, read: () => T | undefined): T {
  try {
    const value = read();
    if (value !== undefined) return value;
  } catch (error) {
    if (error instanceof Refusal) throw error;
  }
  throw new Refusal(400, `Invalid ${name}`);
}

export async function readBody<T>(request: Request, read: (body: Record<string, unknown>) => T): Promise<T> {
  const text = await readText(request, MAX_BODY_BYTES, request.signal);
  if (text === null) throw new Refusal(413, "The body is too large");
  return decode("request body", () => read(parseExactJson(text) as Record<string, unknown>));
}

export function readJsonBody<T>(request: Request, read: (body: Record<string, unknown>) => T): Promise<T> {
  if (!request.headers.get("content-type")?.startsWith(JSON_TYPE)) throw new Refusal(415, `Send ${JSON_TYPE}`);
  return readBody(request, read);
}

export function readKey(text: string): Hex {
  return decode("key or hash", () => field.key.read(text));
}

/** Stricter than the wallet: no capitals and no spaces. */
export function readAddress(text: unknown): Hex {
  return decode("address", () => typeof text === "string" && !/[A-Z\s]/.test(text) ? parseAddress(text) : undefined);
}

export function readAddresses(request: Request): Promise<Hex[]> {
  return readJsonBody(request, ({ addresses }) => (addresses as unknown[]).map(readAddress));
}

export function readMinAmount(query: URLSearchParams): bigint {
  return decode("minAmount", () => field.amount.read(query.get("minAmount") ?? 1));
}

export function readRange(publicKey: Hex, fromHeight: unknown, toHeight: unknown = field.MAX_U64): HeightRange {
  const from = decode("fromHeight", () => field.height.read(fromHeight));
  const to = decode("toHeight", () => field.height.read(toHeight));
  if (from === 0n || from > to) throw new Refusal(400, "fromHeight must be from 1 to toHeight");
  // Only heights that no chain will reach are rounded.
  return { publicKey, from: Number(from), to: Number(to) };
}

export function readRanges(request: Request): Promise<HeightRange[]> {
  return readJsonBody(
    request,
    ({ search }) =>
      (search as Record<string, unknown>[]).map(({ address, fromHeight, toHeight }) =>
        readRange(readAddress(address), fromHeight, toHeight)
      ),
  );
}
