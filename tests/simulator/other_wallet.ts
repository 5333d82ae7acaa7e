import { type Block, hashBlock, workOrderOf } from "../../lib/protocol/block.ts";
import { derivePrivateKey } from "../../lib/protocol/keys.ts";
import { changeBlock, claimBlock, type OpenPosition, sendBlock } from "../../lib/protocol/next_block.ts";
import { signBlock, type Transaction } from "../../lib/protocol/transaction.ts";
import { KEYS, memo, SEED, STRANGER_KEYS, workFor } from "./cast.ts";
import { parseAddress } from "../../lib/protocol/address.ts";
import type { World } from "./world.ts";

// Another program that has the same phrase, and a sound node.

const signatures = memo<Transaction>();

export function signElsewhere({ everSigned }: World, block: Block): Transaction {
  const hash = hashBlock(block);
  everSigned.set(hash, { block });
  const key = () => derivePrivateKey(SEED, KEYS.indexOf(block.publicKey));
  return signatures(hash, () => signBlock(block, key(), workFor(workOrderOf(block))));
}

/** A CHANGE to a representative that the account has never had. */
export function idleBlock({ random, time }: World, at: OpenPosition): Block {
  return changeBlock(at, `${random.between(1e7, 1e8 - 1)}`.repeat(8), time.now());
}

export async function receiveElsewhere(world: World, index: number): Promise<void> {
  const { chain, time } = world;
  const [receivable] = chain.receivables(KEYS[index]!);
  if (!receivable || receivable.timestamp > time.now()) return;
  const block = claimBlock(chain.positionOf(KEYS[index]!), receivable, STRANGER_KEYS[0]!, time.now());
  await chain.submit(signElsewhere(world, block));
}

export async function actElsewhere(world: World): Promise<void> {
  const { chain, model, random, time } = world;
  const index = random.pick([0, 0, 1, 2]);
  const deed = random.pick(["receives", "receives", "changes", "pays", "pays the same"]);
  world.note(`other wallet ${deed}`, `${index}`);
  if (deed === "receives") return void await Promise.all(KEYS.map((_key, index) => receiveElsewhere(world, index)));
  const { head, ...account } = chain.positionOf(KEYS[index]!);
  if (!head) return;
  if (deed === "changes") return await chain.submit(signElsewhere(world, idleBlock(world, { ...account, head })));
  // A copy of the wallet may make the very payment that an agent is about to ask for.
  const twin = deed === "pays the same" ? model.upcoming : undefined;
  const receiver = twin ? parseAddress(twin.destination) : random.pick(STRANGER_KEYS);
  const amountRaw = twin?.amountRaw ?? head.balance / BigInt(random.between(1, 8));
  if (amountRaw === 0n || amountRaw > head.balance || receiver === account.publicKey) return;
  await chain.submit(signElsewhere(world, sendBlock({ ...account, head }, receiver, amountRaw, time.now())));
}
