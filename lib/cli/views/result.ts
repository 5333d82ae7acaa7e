import { plainText } from "../../core/plain_text.ts";
import type { Result, ToolName } from "../../tools/types.ts";
import type { Output } from "../command.ts";
import { batchViews } from "./batches.ts";
import { chainViews } from "./chain.ts";
import { eventViews } from "./events.ts";
import { paymentViews } from "./payments.ts";
import { recordViews } from "./records.ts";
import { spendingViews } from "./spending.ts";
import type { View, Views } from "./values.ts";
import { walletViews } from "./wallet.ts";

/** Doctor, fetch, the status and the watches have commands that show their results. Any other tool without a view is a type error. */
type Viewed = Exclude<ToolName, "doctor" | "paid_fetch" | "wallet_status" | `${"watch" | "x402"}_${string}`>;
const VIEWS: Views = {
  ...walletViews,
  ...chainViews,
  ...paymentViews,
  ...batchViews,
  ...recordViews,
  ...spendingViews,
  ...eventViews,
} satisfies Record<
  Viewed,
  unknown
>;

/** Results that a script must not take for success. */
const FAILED: { [Name in ToolName]?: (result: Result<Name>) => boolean } = {
  audit_verify: ({ valid }) => !valid,
  message_verify: ({ valid }) => !valid,
  receive_all: ({ error }) => error !== undefined,
  send_batch: ({ status }) => status !== "paid",
  doctor: ({ status }) => status === "fail",
};

export function indentedJson(value: unknown): string {
  // JSON leaves some invisible characters as they are. Its own escapes keep the text parseable.
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, 2).replace(
    /[^\n -~]/gu,
    (character) =>
      /[^⟦⟧]/.test(character) && plainText(character) === character
        ? character
        : character.split("").map(escape).join(""),
  );
}

/** A tool's result as a command's output. The text is made only if it is read. */
export function outputOf<Name extends ToolName>(name: Name, result: Result<Name>): Output {
  const view = (VIEWS[name] ?? indentedJson) as View<Name>;
  return {
    result,
    exitCode: FAILED[name]?.(result) ? 1 : 0,
    get text() {
      return view(result as Parameters<View<Name>>[0]);
    },
  };
}
