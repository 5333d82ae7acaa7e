import { type Clock, HOUR_MS, MINUTE_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { derivePrivateKey, phraseToSeed, publicKeyOf } from "../../protocol/keys.ts";
import { type Profile, requireWallet, type Wallet } from "../db/profile_row.ts";

export const IDLE_LOCK_MS = 30 * MINUTE_MS;
export const UNLOCK_LIMIT_MS = 4 * HOUR_MS;

/** Where the phrase is kept. */
export type PhraseSource = {
  hasPassphraseFile: boolean;
  /** True when only the owner's `unlock` can supply it. */
  needsUnlock(wallet: Wallet): boolean;
  read(wallet: Wallet): Promise<string>;
};

/** The seed, in memory only: fetched on first need, or handed over by `unlock` for a limited time. */
export type KeyHolder = {
  source: PhraseSource;
  /** The seed if it is at hand. Also forgets one whose time is up. */
  peek(profile: Profile): Uint8Array | null;
  /** May wait for a key store, so never call it inside a transaction. */
  load(profile: Profile): Promise<Uint8Array>;
  isLocked(profile: Profile): boolean;
  unlock(profile: Profile, phrase: string): Promise<void>;
  /** Puts off the idle lock. */
  touch(): void;
  forget(): void;
  /** Called whenever the wallet is found locked, so that a server can start listening for `unlock`. */
  whenLocked?: () => void;
  /** Called after each attempt to read the key from its store, with the error if it failed. */
  onRead?: (error?: unknown) => void;
};

type Held = { seed: Uint8Array; publicKey: string; unlock?: { at: number; lockCount: number } };

export function createKeyHolder(source: PhraseSource, clock: Clock): KeyHolder {
  let held: Held | null = null;
  let loading: Promise<void> | null = null;
  let usedAt = 0;

  const hold = async (wallet: Wallet, phrase: string, unlock?: Held["unlock"]) => {
    held = { seed: await seedOf(wallet, phrase), publicKey: wallet.publicKey, unlock };
    usedAt = clock.now();
  };
  const read = async (wallet: Wallet) => {
    try {
      await hold(wallet, await source.read(wallet));
      keys.onRead?.();
    } catch (error) {
      keys.onRead?.(error);
      throw error;
    }
  };
  const isOver = ({ publicKey, unlock }: Held, { wallet, flags }: Profile) => {
    if (publicKey !== wallet?.publicKey) return true;
    // The owner may have moved the key into a file since it was read.
    if (!unlock) return source.needsUnlock(wallet);
    const now = clock.now();
    return unlock.lockCount !== flags.lockCount || now - usedAt >= IDLE_LOCK_MS || now - unlock.at >= UNLOCK_LIMIT_MS;
  };

  const keys: KeyHolder = {
    source,
    peek(profile) {
      if (held && isOver(held, profile)) keys.forget();
      return held?.seed ?? null;
    },
    async load(profile) {
      const wallet = requireWallet(profile);
      if (!keys.peek(profile) && !source.needsUnlock(wallet)) {
        await (loading ??= read(wallet).finally(() => loading = null));
      }
      const seed = keys.peek(profile);
      if (seed) return seed;
      throw walletLocked();
    },
    isLocked(profile) {
      const locked = !keys.peek(profile) && profile.wallet !== null && source.needsUnlock(profile.wallet);
      if (locked) keys.whenLocked?.();
      return locked;
    },
    unlock: (profile, phrase) =>
      hold(requireWallet(profile), phrase, { at: clock.now(), lockCount: profile.flags.lockCount }),
    touch: () => void (usedAt = clock.now()),
    // Not zeroed: a signature in progress may still hold the array, and would then sign with the wrong key.
    forget: () => void (held = null),
  };
  return keys;
}

/** The phrase's seed, if it is this wallet's. */
export async function seedOf(wallet: Wallet, phrase: string): Promise<Uint8Array> {
  const seed = await phraseToSeed(phrase);
  if (publicKeyOf(derivePrivateKey(seed, 0)) === wallet.publicKey) return seed;
  // What is stored may be no phrase at all.
  (await import("../../protocol/phrase.ts")).parsePhrase(phrase);
  throw new AttoError("WALLET_MISMATCH", "The stored phrase belongs to another wallet. Run `atto-mcp doctor`.");
}

export function walletLocked(): AttoError {
  return new AttoError("WALLET_LOCKED", "The wallet is locked. Ask the owner to run `atto-mcp unlock`, then retry.");
}
