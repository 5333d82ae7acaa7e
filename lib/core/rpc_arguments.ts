import type * as z from "zod/v4";
import { AttoError } from "./errors.ts";

/** A schema for each parameter. It is a function, so that only the schemas of what is called are ever built. */
export type Schemas<Args extends unknown[]> = () => { [Position in keyof Args]: z.ZodType<Args[Position]> };

const built = new WeakMap<object, z.ZodType[]>();

/** Fresh copies of the arguments that came over the RPC. The error never repeats a value. */
export function parseArguments(name: string, schemas: () => z.ZodType[], args: unknown[]): unknown[] {
  if (!built.has(schemas)) built.set(schemas, schemas());
  const expected = built.get(schemas)!;
  const parsed = expected.map((schema, position) => schema.safeParse(args[position]));
  if (args.length <= expected.length && parsed.every(({ success }) => success)) return parsed.map(({ data }) => data);
  throw new AttoError("INVALID_INPUT", `The arguments of ${name} are malformed. Nothing was done.`);
}
