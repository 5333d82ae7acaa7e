title: Invoices

types:
  InvoiceStatus: enum(open, partial, paid, overpaid, expired, cancelled)
  InvoiceQuote: { usd: Dec, priceUsd: string, priceDate: string }
  InvoicePayment:
    payer: Addr
    hash: Hash -- Of the payer's send
    receiveHash: Hash
    amount: Amount
    receivedAt: EpochMs
    late: bool -- The payer dated it after the expiry or the cancellation
  Refund: { requestId: Id, destination: Addr, amount: Amount, hash: Hash }
  Invoice:
    id: Id
    index: Index
    address: Addr
    uri: string
    link?: string -- On LIVE
    status: InvoiceStatus
    amount?: Amount
    quote?: InvoiceQuote -- Of an invoice priced in USD
    received: Amount
    refunded?: Amount
    pending?: Amount -- Seen at the node, and not yet received
    withdrawn?: Amount -- Counted earlier, but the node no longer bears it out
    mayBeBehind?: true -- The node may hold a payment that is not shown
    memo?: string
    createdAt: EpochMs
    expiresAt?: EpochMs
    cancelledAt?: EpochMs
    payments: InvoicePayment[] -- The 100 largest, oldest first
    unlistedPayments?: integer

tools:
  invoice_create:
    title: Create an invoice
    description: Bill someone with a fresh address, payment URI and QR code. The same id gives the same invoice.
    hints: [idempotent]
    access: receive
    capabilities: [signer, receiver, vault, market]
    handler: invoices#invoiceCreate
    sets: [core]
    permit: invoice
    paging: none
    names: cached
    input:
      id: Id -- You choose it
      amount?: Dec -- Omit for any amount
      unit: Currency = ATTO
      memo?: string(0..500)
      expiresInSeconds?: integer(1..315360000)
    result:
      invoice: Invoice
      problem?: Err -- The recovery phrase needs a wider scan to find this invoice
    errors: [INVALID_AMOUNT, REQUEST_CONFLICT, INVOICE_LIMIT, WALLET_BUSY, USD_NETWORK, price, key, node]
    command: { words: invoice create, arguments: [id, amount], example: order-17 2 --memo "Two coffees" }

  invoice_get:
    title: Get an invoice
    description: Status and payments. waitMs waits for a new status; repeat until paid.
    hints: [idempotent, openWorld]
    access: read-only
    capabilities: [signer, receiver]
    handler: invoices#invoiceGet
    sets: [core]
    permit: receive
    names: cached
    input: { id: Id, waitMs?: WaitMs }
    result:
      invoice: Invoice
      problem?: Err -- Why the status may be behind, or the funds not forwarded
    errors: [INVOICE_NOT_FOUND]
    command: { words: invoice show, arguments: [id], example: order-17 --wait-ms 30000 }

  invoice_list:
    title: List invoices
    description: List invoices, newest first.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [receiver]
    handler: invoices#invoiceList
    sets: [core]
    names: cached
    input: { limit: PageSize = 50, cursor?: Cursor, status?: InvoiceStatus }
    result:
      items: Invoice[]
      nextCursor?: Cursor
      problem?: Err -- Why the statuses may be behind
    errors: [INVALID_CURSOR]
    command: { words: invoice list, example: --status open }

  invoice_cancel:
    title: Cancel an invoice
    description: Cancel an unpaid invoice.
    hints: [idempotent]
    access: receive
    capabilities: [vault]
    handler: invoices#invoiceCancel
    paging: none
    names: cached
    input: { id: Id }
    result: { invoice: Invoice }
    errors: [INVOICE_NOT_FOUND, REQUEST_CONFLICT]
    command: { words: invoice cancel, arguments: [id], example: order-17 }

  invoice_refund:
    title: Refund an invoice
    description: Return an overpayment, or a cancelled invoice's payments, once, to the payer. An exchange may not credit it.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [signer, vault]
    handler: invoices#invoiceRefund
    names: cached
    input: { id: Id }
    result:
      invoice: Invoice
      refunds: Refund[] -- Made by this call, which makes at most 10
      more?: integer -- Refunds that are left for another call
      warning?: string
    errors: [INVOICE_NOT_FOUND, SPENDING_LIMIT, RECIPIENT_NOT_APPROVED, APPROVAL_REQUIRED, PUBLICATION_UNCERTAIN, block]
    command: { words: invoice refund, arguments: [id], example: order-17 }
