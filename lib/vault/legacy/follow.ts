import { AttoError } from "../../core/errors.ts";
import { currentProfile, type Vault } from "../context.ts";
import { readBookkeeping } from "./bookkeeping.ts";
import { stampOf } from "./stamp.ts";

export type Follower = {
  /** Throws if there is a wallet to import and that fails. Once there is one here, trouble only stops payments. */
  open(): Promise<void>;
  catchUp(): Promise<void>;
};

/** Keeps the vault up with the original's files in its directory. While they stay the same, it only looks at them. */
export function followOriginal(vault: Vault, notify: (message: string) => void): Follower {
  let taken: string | null = null;
  let queue: Promise<unknown> = Promise.resolve();
  const refresh = async () => {
    const { text } = stampOf(vault.directory);
    if (text === taken) return;
    const books = await vault.database.read(readBookkeeping);
    taken = books?.stamp === text ? text : await (await import("./take_in.ts")).takeIn(vault, notify);
    // Its payments and receives have moved accounts whose heads this process took as checked.
    vault.checked.clear();
  };
  // In turn, so that each caller looks at the files after it asked, and never while they are being read here.
  const catchUp = () => {
    const result = queue.then(refresh);
    queue = result.catch(() => {});
    return result;
  };
  return {
    catchUp,
    async open() {
      try {
        await catchUp();
      } catch (error) {
        if (!(error instanceof AttoError) || !(await currentProfile(vault)).wallet) throw error;
        notify(`Payments are refused for now. ${error.message}`);
      }
    },
  };
}
