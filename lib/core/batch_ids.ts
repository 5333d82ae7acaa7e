export const MAX_BATCH_ROWS = 10_000;

/** The payee that a batch's own ID is pinned to. It is no address, so that ID can never be paid. */
export const BATCH_PAYEE = "(batch)";

/** The request ID that a row is paid under. Rows are numbered from 1. */
export function rowId(batchId: string, number: number): string {
  return `${batchId}#${number}`;
}

export function parseRowId(requestId: string): { batchId: string; number: number } | undefined {
  const match = /^(.+)#([1-9]\d{0,4})$/s.exec(requestId);
  return match ? { batchId: match[1]!, number: Number(match[2]) } : undefined;
}
