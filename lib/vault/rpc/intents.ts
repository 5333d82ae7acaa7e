// How a sandbox asks for a signature, and reports on the blocks that it was given to publish.

import * as z from "zod/v4";
import { parseRowId } from "../../core/batch_ids.ts";
import { AttoError } from "../../core/errors.ts";
import type { Permit } from "../../core/principal.ts";
import { parseArguments } from "../../core/rpc_arguments.ts";
import type { Hex } from "../../protocol/hex.ts";
import type { Tx } from "../context.ts";
import { budgetName } from "../grant/budgets.ts";
import { notePublishFailure } from "../journal/publish_failures.ts";
import { advance, type IntentKind, type IntentRequest } from "../signing/advance.ts";
import type { Observations } from "../signing/effects.ts";
import { releaseBlock } from "../signing/resume_payment.ts";
import type { Call } from "./rows.ts";
import * as is from "./schemas.ts";

/** Far more than the calls that a sandbox may have in flight. */
const MAX_REMEMBERED = 10_000;

/** What a sandbox can ask to have signed, and which permit makes that the owner's request. */
export const INTENTS: {
  [Kind in IntentKind]: {
    request(): [z.ZodType<IntentRequest<Kind>>];
    permitted(permit: Permit, request: IntentRequest<Kind>): boolean;
  };
} = {
  pay: {
    request: () => [is.paymentRequest()],
    // Payee and amount are compared with the permit once the vault has resolved them.
    permitted: (permit, { requestId, index, budget }) =>
      permit.intent === "batch"
        ? parseRowId(requestId)?.batchId === permit.batchId
        : permit.intent === "pay" && permit.requestId === requestId && permit.index === index &&
          permit.budget === budget,
  },
  payApproved: { request: () => [z.strictObject({ number: z.int() })], permitted: () => false },
  preview: {
    request: () => [is.paymentRequest().partial({ requestId: true })],
    permitted: ({ intent }) => intent === "preview",
  },
  receive: {
    request: () => [z.strictObject({
      index: is.index(),
      receivable: is.receivable(),
      representative: is.text(128).optional(),
      automatic: z.boolean().optional(),
    })],
    permitted: (permit, { index, representative }) =>
      permit.intent === "receive" && (permit.index ?? index) === index && permit.representative === representative,
  },
  sweep: {
    request: () => [z.strictObject({ index: is.index() })],
    permitted: (permit) => permit.intent === "receive" && permit.index === undefined,
  },
  represent: {
    request: () => [z.strictObject({ index: is.index(), representative: is.text(128) })],
    permitted: (permit, { index, representative }) =>
      permit.intent === "represent" && permit.index === index && permit.representative === representative,
  },
  buy: { request: () => [is.purchaseRequest()], permitted: () => false },
  void: { request: () => [z.strictObject({ index: is.index() })], permitted: () => false },
  cancel: {
    // The owner gives a named agent's ID with the name in front.
    request: () => [z.strictObject({ requestId: is.text(200) })],
    permitted: (permit, { requestId }) => permit.intent === "cancel" && permit.requestId === requestId,
  },
};

export async function advanceIntent(call: Call, kind: IntentKind, given: object, seen: Observations) {
  const { started, blocks, payments } = call.sandbox;
  const [request] = parseArguments(kind, INTENTS[kind].request, [given]) as [IntentRequest<IntentKind>];
  for (const hash of [...seen.offered, ...seen.gaveUp, ...seen.confirmed ? [seen.confirmed] : []]) {
    requireOwnBlock(call, hash);
  }
  const step = await advance(call, started, kind, request, seen);
  if (step.next === "publish") remember(blocks, step.hash);
  if (kind === "pay" || kind === "buy") remember(payments, (request as IntentRequest<"pay">).requestId);
  return step;
}

export function describeIntent(
  kind: IntentKind,
  request: Partial<IntentRequest<"pay"> & IntentRequest<"buy">>,
): object {
  const budget = request.budget && budgetName(request.budget);
  if (kind === "buy") return { intent: kind, requestId: request.requestId, resource: request.resource, budget };
  const { requestId, destination, destinationLabel, destinationIndex, amount, unit } = request;
  const payee = (destination ?? destinationLabel ?? destinationIndex)?.toString().slice(0, 200);
  return { intent: kind, requestId, payee, amount, unit, budget };
}

function remember(set: Set<string>, item: string): void {
  set.delete(item);
  if (set.add(item).size > MAX_REMEMBERED) set.delete(set.values().next().value!);
}

function requireOwnBlock({ sandbox }: Call, hash: Hex): void {
  if (sandbox.blocks.has(hash)) return;
  throw new AttoError("INVALID_INPUT", "Only the sandbox that was given a block to publish may report on it.");
}

export function releaseOwnBlock(tx: Tx & Call, hash: Hex, refused: boolean): Promise<void> {
  requireOwnBlock(tx, hash);
  return releaseBlock(tx, hash, refused);
}

export function noteOwnFailure(tx: Tx & Call, hash: Hex, httpStatus: number | null): Promise<void> {
  requireOwnBlock(tx, hash);
  return notePublishFailure(tx, hash, httpStatus);
}
