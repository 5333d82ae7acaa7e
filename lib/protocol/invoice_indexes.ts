/** Invoices take their addresses from these indexes, in order. Changing any figure here can strand funds. */
export const FIRST_INVOICE_INDEX = 2_000_000_000;
export const LAST_INVOICE_INDEX = 2_099_999_999;

export function isInvoiceIndex(index: number): boolean {
  return index >= FIRST_INVOICE_INDEX && index <= LAST_INVOICE_INDEX;
}
