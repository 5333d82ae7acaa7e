// A facilitator's three operations. It reads what strangers and the node say, so it holds no key and no file: the
// claims are kept by whoever calls it.

import type { SettleResponse, SupportedResponse, VerifyResponse } from "@x402/core/types";
import { deadline, delay } from "../core/clock.ts";
import { plainText } from "../core/plain_text.ts";
import { type Endpoint, MIB, NDJSON_TYPE, open, readText } from "../network/http.ts";
import { createNode } from "../network/node.ts";
import { PUBLISH_FAULTS } from "../network/node_faults.ts";
import { toAddress } from "../protocol/address.ts";
import { hashBlock } from "../protocol/block.ts";
import { parseExactJson } from "../protocol/exact_json.ts";
import type { Hex } from "../protocol/hex.ts";
import type { Network } from "../protocol/network.ts";
import { readTransaction, transactionJson } from "../protocol/transaction.ts";
import {
  broadcastDeadline,
  chainProblem,
  networkId,
  type Payment,
  PUBLISH_PATH,
  readPayment,
  type Reason,
  REASONS,
  SCHEME,
  SERVED_RESOURCE,
  X402_VERSION,
} from "./scheme.ts";

/** A vote takes well under a second. x402's middleware asks once more after `settlement_pending`. */
export const PUBLISH_WAIT_MS = 20_000;
/** After a publication without a clear answer, the block is looked for this long. */
export const LOOK_FOR_MS = 3000;
const LOOK_EVERY_MS = 900;
export const MAX_RESOURCE_CHARACTERS = 512;

/** `payer` and `payTo` are public keys. */
export type Sale = { hash: Hex; payer: Hex; payTo: Hex; amountRaw: bigint; resource?: string };
/** A claim is "undecided" from just before the first broadcast until one caller has been told of its success. */
export type ClaimState = "undecided" | "settled";

/** The record of claims, as one request sees it. */
export type Claims = {
  stateOf(hash: Hex): Promise<ClaimState | null>;
  /** False while another request is settling this payment. The hold ends with the request, or with its process. */
  hold(hash: Hex): Promise<boolean>;
  /** Durable once it resolves. Repeating it changes nothing. */
  record(sale: Sale): Promise<void>;
  /** True once for each claim, for ever. It throws if the caller has left, so that a retry can still succeed. */
  settle(hash: Hex): Promise<boolean>;
};

/** A request is the parsed body of `/verify` or `/settle`, and may be anything. */
export type Facilitator = {
  supported(): SupportedResponse;
  verify(request: unknown, claims: Claims): Promise<VerifyResponse>;
  settle(request: unknown, claims: Claims): Promise<SettleResponse>;
};

export function createFacilitator(endpoint: Endpoint, network: Network): Facilitator {
  const { clock } = endpoint;
  const node = createNode({ ...endpoint, network, batchSize: 1 });

  const checkChain = async (payment: Payment) =>
    chainProblem(payment, await node.account(payment.transaction.block.publicKey), clock.now());

  async function verify(payment: Payment, claims: Claims): Promise<Reason | null> {
    const problem = await checkChain(payment);
    if (problem) return problem;
    const state = await claims.stateOf(payment.hash);
    return state && (state === "settled" ? "duplicate_settlement" : "unexpected_verify_error");
  }

  async function settle(payment: Payment, resource: string | undefined, claims: Claims): Promise<Reason | null> {
    const { hash, transaction: { block } } = payment;
    if (!await claims.hold(hash)) return "duplicate_settlement";
    const state = await claims.stateOf(hash);
    if (state === "settled") return "duplicate_settlement";
    if (!state) {
      // Nothing lasting is written before the checks pass, so a node that is down does not use the payment up.
      const problem = await checkChain(payment);
      if (problem) return problem;
      const { publicKey: payer, receiverPublicKey: payTo, amount: amountRaw } = block;
      await claims.record({ hash, payer, payTo, amountRaw, resource });
    }
    // From here on the block may be on the network, so no failure may say that it is not.
    const fate = (state && await lookUpFate(payment)) ?? await publishAndWait(payment);
    if (fate !== "confirmed") return fate === "displaced" ? "invalid_exact_atto_chain_state" : "settlement_pending";
    return await claims.settle(hash).then(
      (isFirst) => isFirst ? null : "duplicate_settlement",
      () => "settlement_pending",
    );
  }

  /** Null while the block's height is still free, or the node cannot say. */
  async function lookUpFate({ hash, transaction: { block } }: Payment, signal?: AbortSignal) {
    try {
      const account = await node.account(block.publicKey, signal);
      if (!account || account.height < block.height) return null;
      return account.lastTransactionHash === hash || await node.transaction(hash, signal) ? "confirmed" : "displaced";
    } catch {
      return null;
    }
  }

  /** A node leaves a block that lost to a rival unanswered, so the chain is watched while the request is open. */
  async function publishAndWait(payment: Payment) {
    using wait = deadline(clock, PUBLISH_WAIT_MS);
    const watch = async () => {
      for (;;) {
        await delay(clock, LOOK_EVERY_MS, wait.signal);
        const fate = await lookUpFate(payment, wait.signal);
        if (fate || wait.signal.aborted) return fate;
      }
    };
    const broadcast = async () => {
      // An earlier attempt may have died before its broadcast, so a retry keeps to the deadline too.
      const isInTime = clock.now() <= broadcastDeadline(payment.transaction.block, payment.offer);
      if (isInTime && await publish(payment, wait.signal).catch(() => false)) return "confirmed";
      const fate = await lookUpFate(payment, wait.signal);
      if (!fate) await delay(clock, LOOK_FOR_MS, wait.signal);
      return fate;
    };
    return await Promise.race([broadcast(), watch()]);
  }

  /** True if the node's reply holds this very block. */
  async function publish({ transaction, hash }: Payment, signal: AbortSignal): Promise<boolean> {
    const call = { path: PUBLISH_PATH, body: transactionJson(transaction) };
    const text = await readText(await open(endpoint, call, NDJSON_TYPE, PUBLISH_FAULTS, signal), MIB, signal);
    return hashBlock(readTransaction(parseExactJson(text ?? "")).block) === hash;
  }

  return {
    supported: () => ({
      kinds: [{ x402Version: X402_VERSION, scheme: SCHEME, network: networkId(network) }],
      extensions: [],
      signers: {},
    }),

    async verify(request, claims) {
      const payment = readPayment(request, network);
      if (typeof payment === "string") return notValid(payment);
      const reason = await verify(payment, claims).catch(() => "unexpected_verify_error" as const);
      return {
        ...reason ? notValid(reason) : { isValid: true },
        payer: toAddress(payment.transaction.block.publicKey),
      };
    },

    async settle(request, claims) {
      const payment = readPayment(request, network);
      if (typeof payment === "string") return notSettled(payment, network);
      const reason = await settle(payment, resourceOf(request), claims).catch(() => "unexpected_settle_error" as const);
      return {
        ...reason ? notSettled(reason, network) : { success: true, network: networkId(network) },
        transaction: !reason || reason === "settlement_pending" ? payment.hash : "",
        payer: toAddress(payment.transaction.block.publicKey),
      };
    },
  };
}

function notValid(reason: Reason): VerifyResponse {
  return { isValid: false, invalidReason: reason, invalidMessage: REASONS[reason] };
}

function notSettled(reason: Reason, network: Network): SettleResponse {
  const failure = { errorReason: reason, errorMessage: REASONS[reason] };
  return { success: false, ...failure, transaction: "", network: networkId(network) };
}

/** What was sold: the seller's word if it gave one, or else the buyer's. A query or a login may be secret, and is cut. */
function resourceOf(request: unknown): string | undefined {
  const { payload, resource } = Object(request).paymentPayload;
  const text = payload[SERVED_RESOURCE] ?? resource?.url;
  if (typeof text !== "string") return undefined;
  const url = URL.parse(text);
  if (url) url.username = url.password = "";
  return plainText((url?.href ?? text).replace(/[?#].*/s, "")).slice(0, MAX_RESOURCE_CHARACTERS).toWellFormed();
}
