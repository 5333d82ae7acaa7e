// The pages of docs/reference/ that are tables. Each follows the opening that has its name in manifests/reference/.

import { z } from "zod";
import { ERROR_TRAITS, type ErrorCode, type ErrorTraits } from "../../lib/core/error_codes.ts";
import { REASONS } from "../../lib/x402/scheme.ts";
import { type EventEntry, EVENTS, WARNINGS } from "../../manifests/reference/events.ts";
import { readYaml } from "./manifests.ts";
import { code, table } from "./markdown.ts";

export function errorsPage(): string {
  const codes = (Object.keys(ERROR_TRAITS) as ErrorCode[]).toSorted();
  // A record with these keys refuses both a missing code and an unknown one.
  const meanings = readYaml("reference/errors.yaml", z.record(z.enum(codes), z.string()));
  const rows = codes.map((name) => {
    const { signed, retry, mustAct, audited }: ErrorTraits = ERROR_TRAITS[name];
    return [`${code(name)}${audited ? " †" : ""}`, signed, retry, mustAct, meanings[name]];
  });
  return [
    table(["Code", "Signed", "Retry", "Who acts", "What it means, and what to do"], rows),
    "## The facilitator's reasons",
    "The x402 facilitator refuses a payment with HTTP 200, and one of these reasons in `invalidReason` (from `/verify`) " +
    "or `errorReason` (from `/settle`). They are listed in the order of its checks, which `/settle` repeats before it " +
    "publishes. A body that is not a JSON object gets HTTP 400.",
    table(["Reason", "Meaning"], Object.entries(REASONS).map(([name, meaning]) => [code(name), meaning])),
  ].join("\n\n");
}

export function eventsPage(): string {
  const section = ([type, { when, seenBy, data }]: [string, EventEntry]) => [
    `### ${type}`,
    `${when} ${seenBy ?? ""}`,
    table(["Field of `data`", "Meaning"], Object.entries(data).map(([name, meaning]) => [code(name), meaning])),
  ];
  return [
    "## Types",
    ...Object.entries(EVENTS).flatMap(section),
    "## Warnings for webhooks",
    "These are not in the audit, so `events_wait` does not give them. Each is sent once while it lasts, and at most " +
    "once in lib/vault/notify/outbox.ts#REPEAT_MS if it comes and goes. `atto-mcp notify test` sends one more type, " +
    "`notify.test`, with empty `data`.",
    ...Object.entries(WARNINGS).flatMap(section),
  ].join("\n\n");
}

export function sizesPage(): string {
  const topics = readYaml("reference/sizes.yaml", z.record(z.string(), z.record(z.string(), z.string())));
  return Object.entries(topics)
    .map(([topic, rows]) => `## ${topic}\n\n${table(["What", "Limit"], Object.entries(rows))}`)
    .join("\n\n");
}
