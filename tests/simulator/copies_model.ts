import type { Block } from "../../lib/protocol/block.ts";
import type { Hex } from "../../lib/protocol/hex.ts";
import type { Actor } from "../../lib/vault/context.ts";
import { KEYS } from "./cast.ts";
import type { Confirmed } from "./chain.ts";
import type { World } from "./world.ts";

export type UnknownSend = Confirmed & { block: { type: "SEND" } };

type Receipt = { seq: number; kind: string; hash: Hex; cause: string };

/** What was sent by other wallets and copies, whether this copy has noticed, and whether its agents are paused. */
export class CopiesModel {
  /** The profile was put back past something that the owner did, and its high-water mark shows that. */
  hasLostMark = false;
  #state = {
    lastSeq: 0,
    isPaused: false,
    found: new Set<Hex>(),
    shownToOwner: new Set<Hex>(),
    /** By account index: how many blocks the ledger had when this copy first read the account. */
    firstRead: new Map<number, number>(),
  };
  /** For each call under way: how many blocks the ledger had at its start, and whether the node has hidden any since. */
  readonly #calls = new Set<{ ledgerSize: number; isMisled: boolean }>();

  constructor(private readonly world: World, original?: CopiesModel) {
    if (original) this.#state = structuredClone(original.#state);
  }

  watchCall(): Disposable {
    const call = { ledgerSize: this.world.chain.confirmed.size, isMisled: false };
    this.#calls.add(call);
    return { [Symbol.dispose]: () => void this.#calls.delete(call) };
  }

  /** The node has just shown an account as it no longer is. */
  noteWithheld(): void {
    for (const call of this.#calls) call.isMisled = true;
  }

  resumed(shown: Hex[]): void {
    for (const hash of shown) this.#state.shownToOwner.add(hash);
    this.hasLostMark = this.#state.isPaused = false;
  }

  afterCommit(): void {
    const { world } = this;
    const state = this.#state;
    for (const { idx } of world.database.rows<{ idx: number }>("SELECT idx FROM accounts WHERE examined_height > 0")) {
      if (!state.firstRead.has(idx)) state.firstRead.set(idx, world.chain.confirmed.size);
    }
    const receipts = world.database.rows<Receipt>(
      "SELECT seq, kind, data ->> 'hash' AS hash, data ->> 'cause' AS cause FROM receipts WHERE seq > ?",
      state.lastSeq,
    );
    for (const { seq, kind, hash, cause } of receipts) {
      state.lastSeq = seq;
      if (kind === "send.unknown") {
        world.note("unknown send found", hash.slice(0, 8));
        world.demand(!world.model.signed.has(hash), "pause", "A block of this profile was taken for another's");
        world.demand(!state.found.has(hash), "found", "One send was found twice");
        state.found.add(hash);
      } else if (kind === "wallet.paused") {
        world.note(`agents paused: ${cause}`);
        const mayPause = cause === "rollback" ? world.setting.keepsMark : !world.setting.sharedPhrase;
        world.demand(mayPause, "pause", `Agents were paused for no reason (${cause})`);
        state.isPaused = true;
      }
    }
  }

  /** Every confirmed send of the wallet's accounts that this copy did not sign. */
  unknownSends(): UnknownSend[] {
    const { chain, model } = this.world;
    return KEYS.flatMap((key) => chain.blocksOf(key))
      .filter((send): send is UnknownSend => send.block.type === "SEND" && !model.signed.has(send.hash));
  }

  /**
   * The unknown sends that the signer of this new block must answer for. No wallet could see one that was confirmed
   * after it asked the node, as when two live copies sign on different accounts at the same moment, or one that the
   * node hides. A block whose height is taken answers for none, since it can never be confirmed.
   */
  owedBy(block: Block): UnknownSend[] {
    const { chain } = this.world;
    const calls = [...this.#calls];
    const couldSee = (send: UnknownSend) =>
      calls.length > 0 && calls.every(({ ledgerSize, isMisled }) => send.sequence <= ledgerSize && !isMisled) &&
      !this.isHidden(send) && !this.#isDormant(send);
    if (chain.holderOf(block)) return [];
    return this.unknownSends().filter((send) => this.#state.found.has(send.hash) || couldSee(send));
  }

  /** A payment does not wait for a look at an account outside the pool that was empty at its last examination. */
  #isDormant({ block: { publicKey } }: UnknownSend): boolean {
    const { chain, database, model } = this.world;
    const index = KEYS.indexOf(publicKey);
    const [row] = database.rows<{ height: number }>(
      "SELECT examined_height AS height FROM accounts WHERE idx = ?",
      index,
    );
    const balanceRaw = chain.blocksOf(publicKey)[(row?.height ?? 0) - 1]?.block.balance ?? 0n;
    const wasRead = this.#state.firstRead.has(index) || chain.blocksOf(publicKey)[0]!.at >= this.world.setting.startsAt;
    return wasRead && balanceRaw === 0n && !model.grant.pool.includes(index);
  }

  /** Whether no wallet could tell that this send is news. */
  isHidden({ block: { publicKey, height, timestamp }, sequence }: UnknownSend): boolean {
    const { model, setting } = this.world;
    // Its date and the first read of its account both make it part of the history from before the import.
    const firstRead = this.#state.firstRead.get(KEYS.indexOf(publicKey)) ?? Infinity;
    if (timestamp < setting.startsAt && sequence <= firstRead) return true;
    // A node that falsely calls a block of ours confirmed hides the one that really holds that height.
    return setting.perjury &&
      [...model.signed.values()].some(({ block }) => block.publicKey === publicKey && block.height === height);
  }

  /** For a block that spends or changes a representative. `owed` is empty if it is only being offered again. */
  judge(what: string, actor: Actor, owed: UnknownSend[]): void {
    const { world } = this;
    const { found, shownToOwner, isPaused } = this.#state;
    const missed = owed.find(({ hash }) => !found.has(hash));
    const where = missed && `${KEYS.indexOf(missed.block.publicKey)}/${missed.block.height}`;
    world.demand(!missed, "found", `${what} went out before the send at ${where} was found`);
    if (actor === "owner") return;
    world.demand(!isPaused, "pause", `${what} went out while agents were paused`);
    world.demand(!this.hasLostMark, "pause", `${what} went out after a rollback that the owner has not seen`);
    const areSeen = world.setting.sharedPhrase || owed.every(({ hash }) => shownToOwner.has(hash));
    world.demand(areSeen, "pause", `${what} went out after a send that the owner has not seen`);
  }
}
