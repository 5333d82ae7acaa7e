import { sendBatch as payBatch } from "../../workflows/payments/batch.ts";
import type { Handler } from "../types.ts";

export const sendBatch: Handler<"send_batch"> = async ({ waitMs = 0, ...order }, context) =>
  await payBatch(context.signer, context.vault, order, { ...context, waitMs });
