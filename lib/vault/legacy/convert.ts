import { DEFAULT_AGENT } from "../../core/principal.ts";
import { parseAddress, toAddress } from "../../protocol/address.ts";
import { type Block, hashBlock, readBlock } from "../../protocol/block.ts";
import { parseExactJson } from "../../protocol/exact_json.ts";
import type { Hex } from "../../protocol/hex.ts";
import { derivePrivateKey, publicKeyOf } from "../../protocol/keys.ts";
import { readTransaction } from "../../protocol/transaction.ts";
import type { OwnBlock, Role } from "../journal/blocks.ts";
import type { Payment, PlanStep } from "../journal/payments.ts";
import { checking, damaged, type OriginalState } from "./read_original.ts";
import type { OriginalRecord, OriginalStep, StoredBlock } from "./shapes.ts";

// The vault will sign an imported block, or build one from an imported plan, so each must be just what its record says.

/** One of the original's records in our terms. */
type Imported = { payment: Payment; blocks: OwnBlock[] };
/** The public key of each index, derived from the wallet's own seed. */
type Keys = Map<number, Hex>;
type Found = Pick<OwnBlock, "hash" | "block" | "signature" | "work">;

function demand(holds: boolean, what: string): asserts holds {
  if (!holds) throw damaged(what);
}

/** The original's journal in our terms, checked against the wallet's keys. It is slow, so keep it out of transactions. */
export function convertJournal(state: OriginalState, seed: Uint8Array) {
  const keys: Keys = new Map(indexesIn(state).map((index) => [index, publicKeyOf(derivePrivateKey(seed, index))]));
  demand(
    state.addresses.every(({ index, publicKey }) => keys.get(index) === publicKey),
    "an address is not this wallet's",
  );
  return checking(() => {
    const imported = state.records.map((record) => convertRecord(record, state, keys));
    const blocks = imported.flatMap((item) => item.blocks);
    demand(new Set(blocks.map(({ hash }) => hash)).size === blocks.length, "two payments share a block");
    return {
      indexes: [...keys.keys()],
      payments: imported.map(({ payment }) => payment),
      blocks: [...blocks, ...convertReceives(state, keys, blocks)],
    };
  });
}

export function isOpen({ status }: OriginalRecord): boolean {
  return status !== "published" && status !== "failed";
}

function indexesIn({ addresses, grant, records, receives }: OriginalState): number[] {
  const named = new Set([0, ...grant.pool.indexes, ...grant.messageSigningIndexes]);
  for (const { index } of [...addresses, ...receives, ...records]) named.add(index);
  for (const { plan } of records) plan?.indexes.forEach((index) => named.add(index));
  return [...named];
}

/** A receive that kept no block, or whose amount cannot be worked out, is left out: the node decides what it was. */
function convertReceives({ receives }: OriginalState, keys: Keys, known: OwnBlock[]): OwnBlock[] {
  const balances = new Map(known.map(({ hash, block }) => [hash, block.balance]));
  const claims = receives.flatMap(({ hash, index, result }) => {
    if (!result || balances.has(result.hash)) return [];
    const found = storedBlock({ result });
    demand(
      !!found && "sendHash" in found.block && found.block.sendHash === hash &&
        found.block.publicKey === keys.get(index),
      "a receive's block does not match its record",
    );
    balances.set(found.hash, found.block.balance);
    return [{ found, index, raw: result.amount?.raw }];
  });
  return claims.flatMap(({ found, index, raw }) => {
    const { block } = found;
    const before = raw ? block.balance - BigInt(raw) : block.type === "OPEN" ? 0n : balances.get(block.previous);
    if (before === undefined) return [];
    const state = { state: "confirmed", publishLeaseUntil: 0, refused: false, decidedAt: block.timestamp } as const;
    return [{ ...found, ...state, index, purpose: "receive", amountRaw: block.balance - before }];
  });
}

function convertRecord(record: OriginalRecord, state: OriginalState, keys: Keys): Imported {
  const { id: requestId, index, destination, createdAt, status } = record;
  const found = storedBlock(record);
  const binding = state.bindings.get(requestId) ?? record.destinationBinding;
  const payment: Payment = {
    requestId,
    network: record.network ?? found?.block.network ?? binding?.network ?? state.settings?.network ?? "LIVE",
    destination,
    label: binding?.label,
    amountRaw: BigInt(record.raw),
    status: status === "reserved" && found ? "unknown" : status,
    createdAt,
    index,
    sourceAddress: toAddress(keys.get(index)!),
    selection: record.selection ?? "explicit",
    plan: { indexes: record.plan?.indexes ?? [index], steps: record.plan?.steps.map(toPlanStep) ?? [] },
    // The original does not say who asked, so finishing it takes no more rights than an agent has.
    actor: "agent",
    agent: DEFAULT_AGENT,
    approved: false,
    imported: true,
    metadata: record.metadata,
    quote: record.quote ?? state.quotes.get(requestId),
    hash: found?.hash ?? record.hash,
    publishedAt: status === "published" ? record.publishedAt ?? found?.block.timestamp ?? createdAt : undefined,
  };
  const isBound = !binding || (binding.address === destination && binding.network === payment.network);
  demand(isBound, "a payment contradicts the destination of its request ID");
  const isSourced = (record.sourceAddress ?? payment.sourceAddress) === payment.sourceAddress;
  demand(isSourced && payment.plan.indexes.includes(index), "a payment contradicts its source");

  const blocks = (record.plan?.steps ?? []).flatMap((step) => stepBlock(step, record, payment, keys) ?? []);
  const receiver = parseAddress(destination);
  if (found) {
    demand(isSend(found.block, receiver, payment.amountRaw), "a payment's block does not match its record");
    const role = { purpose: "payment", requestId, amountRaw: payment.amountRaw } as const;
    blocks.push(ownBlock(found, role, record, payment, keys));
  }
  // Without the block that may be on the chain, finishing the payment could pay twice.
  const needsBlock = record.hash !== undefined || status === "signed" || (status === "unknown" && blocks.length === 0);
  demand(!isOpen(record) || !needsBlock || !!found, "an unfinished payment has lost its block");
  return { payment, blocks };
}

function toPlanStep({ id, kind, index, sourceAddress, destination, raw, sourceStepId }: OriginalStep): PlanStep {
  return { id, kind, index, sourceAddress, destination, raw, ...(sourceStepId !== undefined && { sourceStepId }) };
}

function stepBlock(step: OriginalStep, record: OriginalRecord, payment: Payment, keys: Keys): OwnBlock | undefined {
  const { steps } = record.plan!;
  const source = steps.slice(0, steps.indexOf(step)).find(({ id, kind }) =>
    id === step.sourceStepId && kind === "send"
  );
  const gathers = step.kind === "send"
    ? step.destination === payment.sourceAddress && payment.plan.indexes.includes(step.index)
    : step.index === payment.index && source?.raw === step.raw;
  demand(gathers && steps.find(({ id }) => id === step.id) === step, "a payment's plan is inconsistent");
  const found = storedBlock(step);
  if (!found) {
    const isUnmade = step.hash === undefined && (step.status === "planned" || step.status === "failed");
    demand(isUnmade || !isOpen(record), "an unfinished payment has lost a block of its plan");
    return undefined;
  }
  const amountRaw = BigInt(step.raw);
  const matches = step.kind === "send"
    ? isSend(found.block, keys.get(payment.index)!, amountRaw)
    : "sendHash" in found.block && found.block.sendHash === storedBlock(source!)?.hash;
  demand(matches, "a block of a payment's plan does not match its step");
  const role = { purpose: "gather", requestId: payment.requestId, stepId: step.id, amountRaw } as const;
  return ownBlock(found, role, step, payment, keys);
}

function isSend(block: Block, receiver: Hex, amountRaw: bigint): boolean {
  return block.type === "SEND" && block.receiverPublicKey === receiver && block.amount === amountRaw;
}

function ownBlock(found: Found, role: Role, of: OriginalRecord | OriginalStep, payment: Payment, keys: Keys): OwnBlock {
  const { publicKey, network } = found.block;
  demand(publicKey === keys.get(of.index) && network === payment.network, "a payment's block is another account's");
  const isConfirmed = of.status === "published" || payment.status === "published";
  const state = isConfirmed ? "confirmed" : payment.status === "failed" ? "displaced" : "signed";
  const decidedAt = state === "signed" ? undefined : of.publishedAt ?? found.block.timestamp;
  return { ...found, ...role, index: of.index, state, publishLeaseUntil: 0, refused: false, decidedAt };
}

/** The block, with its signature and work if they were kept. Every copy of it and of its hash must agree. */
function storedBlock({ hash, blockJson, transactionJson, result }: StoredBlock): Found | undefined {
  const signed = result?.transaction ?? (transactionJson && parseExactJson(transactionJson));
  const transaction = signed ? readTransaction(signed) : undefined;
  const unsigned = blockJson === undefined ? undefined : readBlock(parseExactJson(blockJson));
  const block = unsigned ?? transaction?.block;
  if (!block) return undefined;
  const actual = hashBlock(block);
  const isSame = Object.entries(transaction?.block ?? {}).every(([name, value]) =>
    block[name as keyof Block] === value
  );
  demand(
    isSame && (hash ?? actual) === actual && (result?.hash ?? actual) === actual,
    "a block does not match its hash",
  );
  return { ...transaction, block, hash: actual };
}
