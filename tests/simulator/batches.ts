import { rowId } from "../../lib/core/batch_ids.ts";
import type { Result } from "../../lib/tools/types.ts";
import { newOrder, STEP_RAW } from "./agent.ts";
import { inFull, ownId, STRANGERS } from "./cast.ts";
import type { Terms } from "./model.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

// Payments through `send_batch`. To the model each row is one more payment.

/** Returns its full ID. */
function newBatch(world: World, terms: Pick<Terms, "agent" | "budget">): string {
  const { asked, random } = world;
  const id = inFull(terms.agent, `b${new Set(asked.filter((row) => row.agent === terms.agent).map(batchOf)).size}`);
  const steps = Array.from({ length: random.between(2, 4) }, () => BigInt(random.pick([1, 1, 2, 5])));
  const batch = { id, totalRaw: STEP_RAW * steps.reduce((total, count) => total + count) };
  for (const [at, count] of steps.entries()) {
    const row = { requestId: rowId(id, at + 1), destination: random.pick(STRANGERS), amountRaw: STEP_RAW * count };
    newOrder(world, "agent", { ...terms, ...row, batch });
  }
  return id;
}

const batchOf = ({ batch }: Terms) => batch?.id;

/** Begins or resumes a batch, and holds its summary against the ledger. */
export async function sendBatch(world: World, process: Process, id: string, signal?: AbortSignal) {
  const { asked, model } = world;
  const rows = asked.filter((row) => batchOf(row) === id).map((row) => model.orderFor(row));
  const { budget } = rows[0]!;
  // Rows that are alike need reasons that differ.
  const payments = rows.map(({ destination, amountRaw }, at) => ({
    destination,
    amount: `${amountRaw}`,
    unit: "RAW",
    reason: `row ${at}`,
  }));
  const input = { batchId: ownId({ requestId: id }), payments, ...(budget && { budget }) };
  const countPaid = () => rows.filter(({ status }) => status === "published").length;
  const paidBefore = countPaid();
  const { result, error } = await process.call<Result<"send_batch">>("send_batch", input, signal);
  if (!result) return { error };
  const { paidRows, status } = result;
  world.note(`batch ${status}`, id);
  const isTrue = paidRows >= paidBefore && paidRows <= countPaid() &&
    (status === "paid") === (paidRows === rows.length);
  world.demand(isTrue, "calls", `${id} was reported ${status}, with ${paidRows} of ${rows.length} rows paid`);
  return { result };
}

/** The agent begins a batch, and may take it back, or repeat it, while that call is still running. */
export async function playBatch(world: World, process: Process, terms: Pick<Terms, "agent" | "budget">): Promise<void> {
  const { model, random, time } = world;
  const id = newBatch(world, terms);
  const meanwhile = async (deed: string) => {
    if (deed === "waits") return;
    await time.sleep(random.between(0, 2000));
    if (deed === "repeats") return void await sendBatch(world, process, id);
    if (!(await process.call("send_cancel", { requestId: ownId({ requestId: id }) })).result) return;
    world.note("batch taken back", id);
    model.grant.takeBackBatch(id);
  };
  await Promise.all([sendBatch(world, process, id), meanwhile(random.pick(["waits", "repeats", "cancels"]))]);
}
