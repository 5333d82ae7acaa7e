import { parsePeriod } from "../../core/period.ts";
import type { Handler } from "../types.ts";

export const spendingSummary: Handler<"spending_summary"> = async ({ by, ...period }, { vault }) =>
  await vault.summarize({ by, ...parsePeriod(period) });
