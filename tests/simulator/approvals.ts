import { AttoError, toFailure } from "../../lib/core/errors.ts";
import { carryOutApproval, decidePayment } from "../../lib/vault/profile/decisions.ts";
import { payApproved } from "../../lib/workflows/payments/approved.ts";
import { principalOf } from "./agent.ts";
import { APPROVER, IDENTITIES, ownId } from "./cast.ts";
import { answerWaiting, ownerOf } from "./owner.ts";
import { type Machine, Process } from "./process.ts";
import type { World } from "./world.ts";

// Approved payments that are made without their agent, and questions that are taken back.

/** Runs in a sandbox that pays nothing but what was approved, whoever asked for it. */
async function asApprover(machine: Machine, agent: string, numbersOf: (process: Process) => Promise<number[]>) {
  const process = new Process(machine, APPROVER, principalOf(agent, APPROVER));
  const { signer, closed } = process.wallet;
  const paying = numbersOf(process)
    .then((numbers) => Promise.all(numbers.map((number) => payApproved(signer, number, closed))))
    .then(() => ({}), (error) => ({ error: toFailure(error) }));
  await process.attend("pay approved", "", paying);
  process.kill();
}

/** The owner answers what waits, and the approving command tries each approved payment at once. */
export function answerAndPay(machine: Machine): Promise<void> {
  const { world } = machine;
  const attempt = (number: number) => asApprover(machine, "default", () => Promise.resolve([number]));
  return answerWaiting(world, (requestId) => carryOutApproval(ownerOf(world), requestId, attempt));
}

/** One round of what any agent's running server does. */
export function payWhatIsDue(machine: Machine): Promise<void> {
  const { random, setting } = machine.world;
  const agent = setting.named ? random.pick(IDENTITIES) : "default";
  return asApprover(
    machine,
    agent,
    async ({ wallet }) => (await wallet.signer.parts.vault.situation()).approved.payable,
  );
}

/** The owner or the agent takes back a recent payment, which may be waiting, approved or already signed. */
export async function takeBack(world: World, process: Process, agent: string): Promise<void> {
  const { model, random } = world;
  const recent = [...model.orders.values()].filter((order) => order.actor === "agent" && order.agent === agent).slice(
    -2,
  );
  if (recent.length === 0) return;
  const order = random.pick(recent);
  const isTakenBack = random.chance(0.5)
    ? !!(await process.call("send_cancel", { requestId: ownId(order) })).result
    : await decidePayment(ownerOf(world), order.requestId, "rejected").then(() => true, (error) => {
      if (!(error instanceof AttoError)) throw error;
    });
  if (!isTakenBack) return;
  world.note("question taken back", order.requestId);
  model.grant.answer(order.requestId, "rejected");
  const isDead = model.isDead(order);
  model.demandUnlessDeceived(isDead, order, "calls", `${order.requestId} was taken back, but is or may be paid`);
}
