import type { Hex } from "../../protocol/hex.ts";
import type { Head } from "../../protocol/next_block.ts";
import type { Outline } from "../../protocol/outline.ts";
import type { Price, Quote } from "../../protocol/quote.ts";
import type { Transaction } from "../../protocol/transaction.ts";
import type { WorkOrder } from "../../protocol/work.ts";
import type { Payee } from "../accounts/payees.ts";
import type { Tx } from "../context.ts";
import type { Waiting } from "../grant/approvals.ts";
import type { OwnBlock } from "../journal/blocks.ts";
import type { Payment } from "../journal/payments.ts";

// The sandbox says what it wants, and the vault answers with the next thing to fetch or publish. Each answer is one
// transaction and nothing is held between two, so any process can carry on from where another died.

/** An account to ask the node about. */
export type AccountQuery = {
  index: number;
  publicKey: Hex;
  head: Head | null;
  /** The lowest height at which one of our blocks is undecided. */
  undecidedFrom?: bigint;
  /** Payments that failed on the node's word. */
  doubted: Hex[];
  /** Ask after those even if the head has not moved: the node may have shown a false rival under a true head. */
  recheck?: true;
};

/** Consecutive blocks of an account, by height, that the vault has yet to examine. */
export type BlockRange = { index: number; publicKey: Hex; fromHeight: bigint; toHeight: bigint };

/** What the sandbox has learnt during this call. */
export type Observations = {
  /** Indexes that it has asked the node about. */
  read: number[];
  /** Blocks of its own that it has offered. */
  offered: Hex[];
  /** Blocks that it has offered in vain. */
  gaveUp: Hex[];
  /** The call was cancelled or is out of time, so it wants an answer but no new block. */
  isOver?: boolean;
  /** The last reading of the node's clock is old, or may be why a block was refused. */
  doubtsClock?: boolean;
  /** The node has been asked for the time, whether or not it answered. */
  clockTried?: boolean;
  quote?: Quote;
  /** A block that the node has just confirmed. */
  confirmed?: Hex;
  /** The dates of drafted blocks, by the work target that each follows. */
  dates?: Record<Hex, number>;
};

/** `outlines` are the blocks that this call is likely to need next, so that their work can be found together. */
export type Effect = { outlines?: Outline[] } & Request;

/** `queueOn` is the account for which calls queue, so that only the first of them keeps asking the vault. */
type Request =
  | { next: "read"; queueOn?: number; accounts: AccountQuery[]; optional?: true }
  | { next: "work"; queueOn: number; publicKey: Hex; order: WorkOrder }
  | { next: "wait"; queueOn: number }
  /** A seller holds the block that comes next on the account, and nobody here may publish it. */
  | { next: "held" }
  | { next: "clock"; optional?: true }
  | { next: "quote"; usd: string }
  | {
    next: "approval";
    rule: string;
    waiting: Waiting;
    payee: Payee;
    price?: Price;
    command: string;
    confirmInClient: boolean;
  }
  | Publish;

/** `helping` means that the block is another call's, and stands in this one's way. */
export type Publish = {
  next: "publish";
  account: AccountQuery;
  hash: Hex;
  transaction: Transaction;
  purpose: OwnBlock["purpose"];
  helping?: true;
  /** It was confirmed before, and the node has to be reminded. */
  replay?: true;
};

export type Step<Result> = Effect | { next: "done"; result: Result };

/** Steps that the vault takes by itself: fetching the key, or looking again after a change. */
export type InnerEffect = Effect | { next: "key" } | { next: "again" };
export type InnerStep<Result> = InnerEffect | { next: "done"; result: Result };

/** A transaction, with everything that is in flight on its network. */
export type SigningState = Tx & { observations: Observations; signed: OwnBlock[]; unfinished: Payment[] };
