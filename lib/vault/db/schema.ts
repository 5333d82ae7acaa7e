import { FORMAT_1 } from "./format_1.ts";
import { FORMAT_2 } from "./format_2.ts";

/**
 * The profile's format. Entry N takes a database from version N to N + 1; a released entry never changes.
 * Amounts are decimal text, because the supply does not fit SQLite's integers. Times are epoch milliseconds.
 */
export const MIGRATIONS: readonly string[] = [FORMAT_1, FORMAT_2];
