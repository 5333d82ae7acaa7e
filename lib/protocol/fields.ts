import { MAX_RAW } from "./amount.ts";
import { AttoError } from "../core/errors.ts";
import { fromHex, type Hex, isHex } from "./hex.ts";
import { NETWORKS } from "./network.ts";

/** One kind of field in the node's objects: how it is read from JSON and laid out in a block's bytes. */
export type Field<T> = {
  /** Undefined when the value is not of this kind. */
  read(value: unknown): T | undefined;
  bytes(value: T): Uint8Array;
};
export type Fields = Record<string, Field<unknown>>;
export type Values<F extends Fields> = { [K in keyof F]: F[K] extends Field<infer T> ? T : never };

export const MAX_U64 = 2n ** 64n - 1n;

function wideInteger(max: bigint, byteLength = 8): Field<bigint> {
  return {
    read(value) {
      const isExact = typeof value === "string"
        ? /^\d{1,20}$/.test(value)
        : typeof value === "bigint" || Number.isSafeInteger(value);
      const whole = isExact ? BigInt(value as string | number | bigint) : -1n;
      return whole >= 0n && whole <= max ? whole : undefined;
    },
    bytes(value) {
      // DataView would wrap round, turning an overdrawn balance into a vast one.
      if (BigInt.asUintN(8 * byteLength, value) !== value) throw new RangeError("The value does not fit its field");
      const bytes = new Uint8Array(8);
      new DataView(bytes.buffer).setBigUint64(0, value, true);
      return bytes.subarray(0, byteLength);
    },
  };
}

function integer(max: number, byteLength: number): Field<number> {
  const wide = wideInteger(BigInt(max), byteLength);
  return {
    read: (value) => wide.read(value) === undefined ? undefined : Number(value),
    bytes: (value) => wide.bytes(BigInt(value)),
  };
}

/** A name whose code in a block's bytes is its position in the list. */
export function named<const T extends string>(names: readonly T[]): Field<T> {
  return {
    read: (value) => names.find((name) => name === value),
    bytes: (value) => Uint8Array.of(names.indexOf(value)),
  };
}

export function hex(byteLength: number): Field<Hex> {
  return { read: (value) => isHex(value, byteLength) ? value.toUpperCase() : undefined, bytes: fromHex };
}

export const network = named(NETWORKS);
export const algorithm = named(["V1"]);
export const version = integer(0xffff, 2);
/** Up to the last instant that a `Date` can hold. */
export const timestamp = integer(8.64e15, 8);
export const height = wideInteger(MAX_U64);
export const amount = wideInteger(MAX_RAW);
export const key = hex(32);

/** Reads exactly these fields, in this order. Anything else in the input, derived addresses included, is dropped. */
export function readFields<F extends Fields>(fields: F, input: unknown): Values<F> {
  const values: Record<string, unknown> = {};
  for (const [name, field] of Object.entries(fields)) {
    values[name] = field.read((input as Record<string, unknown> | null | undefined)?.[name]);
    if (values[name] === undefined) {
      throw new AttoError(
        "INVALID_NODE_RESPONSE",
        `The node's reply has no valid "${name}". Try again, or run doctor.`,
      );
    }
  }
  return values as Values<F>;
}
