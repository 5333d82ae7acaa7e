import { facts } from "../layout.ts";
import type { Views } from "./values.ts";

const ENDINGS = {
  paid: "Every row is paid.",
  unfinished: "Some rows are still to be paid.",
  cancelled: "The rest of this batch was cancelled.",
  "partly-paid": "Some rows were not paid, and this batch will not pay them.",
};

export const batchViews = {
  send_batch: ({ status, rows, total, paidRows, paid, failedLines, doubtfulLines }) =>
    `${ENDINGS[status]}\n` + facts({
      Paid: `${paidRows} of ${rows} rows, ${paid.atto} of ${total.atto} ATTO`,
      "Lines that failed": failedLines?.join(", "),
      "Lines probably paid elsewhere": doubtfulLines?.join(", "),
    }),
} satisfies Views;
