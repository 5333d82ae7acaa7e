title: Invoices

notes: |
  An Atto block carries no memo, so each invoice gets an address of its own. The wallet receives what is paid there, and
  forwards it to the first account of the pool. An invoice belongs to the network that it was made on.

  ### An invoice's status

  Only payments that the wallet has received in a confirmed block count, including those that another copy of the wallet
  received.

  | `status` | Meaning |
  | --- | --- |
  | `open` | Nothing has been received |
  | `partial` | Less than the amount has been received |
  | `paid` | Exactly the amount has been received, or anything at all if the invoice names no amount |
  | `overpaid` | More than the amount has been received |
  | `expired` | The node was asked after `expiresAt`, and what was received or sent in time is less than the amount |
  | `cancelled` | It was cancelled, and less than the amount has been received |

  - An expired or cancelled invoice's address is still watched and is never used again, so the invoice can still become
    `paid`. Such a payment has `late: true`. That goes by the date in the payer's block, which the payer chooses, while
    `receivedAt` is the wallet's own time.
  - A payment below `minReceiveRaw` stays `pending`, unless it completes the invoice's amount.
  - `withdrawn` is money that was counted, but whose blocks the node, or the one that replaced it, no longer has.
  - `mayBeBehind` is set if nothing has been listening to the node, or the invoice has only just expired.
  - A node shows that nothing is pending only by staying silent. The wallet therefore listens for
    lib/workflows/receiving/check.ts#BELIEVED_QUIET_MS before it first calls an invoice `expired`, which delays the call
    that finds it so.

  ### Forwarding

  Forwarding takes three blocks: the invoice's account receives the payment, sends its whole balance to the pool's first
  account, and that account receives it. The wallet chooses the amount and the destination, so no spending limit applies
  and `receive` access is enough. It happens even if `autoReceive` is off, and waits while the wallet is frozen, locked
  or read-only. After a crash, any process on the profile carries on. An address that the owner has saved is never
  emptied this way.

  ### How payments are noticed

  One server on the profile, or `atto-mcp wallet receive`, listens to the node for all of them, and another takes over
  within seconds when it ends. It starts once automatic receiving is on, an invoice exists, or a balance has been asked
  for. Any process that may sign then receives what it finds, the largest payment first.

  One stream from the node covers a [batch of addresses](sizes.md#nodes-and-work-servers). A wallet with up to two
  batches listens to every address, and a larger one listens to the whole network, so both notice a payment at once. If
  the node refuses the whole network's stream, only the two batches likeliest to be paid are noticed at once, along with
  any invoice that `invoice_get` is waiting on. The rest are [checked in
  turn](sizes.md#addresses-invoices-and-receiving), which also finds what arrived while nothing was listening.

  Streams are reopened when a gateway drops them, and after the computer has slept. If the node refuses them,
  `wallet_status` gives the reason in `autoReceive.lastError`, and `invoice_list` in `problem`.

  ### Invoice addresses

  Invoices use a range of indexes of their own, in order, and agents cannot save an address in it. An unpaid invoice
  leaves no trace on the chain, and a recovery from the phrase stops after lib/vault/invoices/numbering.ts#INVOICE_GAP
  unused indexes. So after every lib/vault/invoices/numbering.ts#MARKER_SPACING unpaid invoices in a row, the wallet
  sends 1 RAW from the pool to the next index and forwards it back. That uses no allowance, and a recovery shows it as
  an invoice that was paid 1 RAW. If the pool is empty, this waits until it has funds.

  One profile never gives out an address twice. After an import, a restore or a rollback, or on finding that a coming
  address has been paid, it skips the lib/vault/invoices/numbering.ts#INVOICE_WINDOW indexes that another copy could
  have used, and a random number below lib/vault/invoices/numbering.ts#INVOICE_SPREAD. Two copies of a wallet can still
  give out the same address in the cases below. The funds then reach the wallet, but may be counted for the wrong
  invoice.

  | Case | What can happen |
  | --- | --- |
  | One backup is restored twice, or one phrase is imported twice, and both copies issue invoices | They share addresses with a chance of about 2 in 1,000 for each unpaid invoice that the first issued |
  | The wallet is imported or restored three times with no invoice paid in between | The third copy is likely to reuse unpaid addresses |
  | The earlier copy issued more invoices than are skipped, all unpaid, while its pool was empty | The new copy is likely to reuse them |
  | The profile's folder is copied, and both copies issue invoices | They give out the same addresses until one is paid. Use `wallet backup --to` and `wallet restore` instead |
  | The node hides paid invoices from the search | Their addresses can be given out again |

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
    withdrawn?: Amount -- Counted earlier, but the node no longer has those blocks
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
    notes: |
      The result comes with a PNG of the QR code, which holds `uri`: `atto://ADDRESS?amount=RAW`. On LIVE, `link` opens
      the same request in Atto's web wallet. The memo stays in the profile, and the payer never sees it. Repeating an
      `id` with another amount, memo or expiry gives `REQUEST_CONFLICT`.

      With `unit: "USD"`, the amount in ATTO is fixed when the invoice is made, and `quote` records the dollars and the
      price. The same `id` and dollars give the same invoice at any later price, even while the price service is down.
      Use `expiresInSeconds` to limit how long the rate is on offer.

      The call needs the key, and asks the node whether the new address is unused, so it fails while the wallet is
      locked or the node is down. After an import, a restore or a rollback it first searches for addresses that another
      copy may have given out. If that answers `WALLET_BUSY`, repeat the call and the search goes on.

      A `problem` in the result is a warning, and the invoice is good. It means that so many invoices in a row are
      unpaid, while the pool is empty, that a recovery from the phrase would need the `--gap` that it names. Any funds
      in the pool end that.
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
    command:
      words: invoice create
      arguments: [id, amount]
      example: order-17 2 --memo "Two coffees"
      summary: Bill someone, with a fresh address and a QR code
      details: >-
        The same ID gives the same invoice, and with another amount, memo or expiry it fails with `REQUEST_CONFLICT`. An
        amount in dollars is converted once, when the invoice is made. It needs the key and the node. The QR code is
        drawn only on a terminal, and under `NO_COLOR` it suits a dark theme.
      help:
        id: A name that you choose for it
        amount: Leave it out to accept any amount
        unit: The amount's unit
        memo: A note of up to 500 characters, which the payer never sees
        expiresInSeconds: How long the payer has. Without it the invoice never expires

  invoice_get:
    title: Get an invoice
    description: Status and payments. waitMs waits for a new status; repeat until paid.
    notes: |
      This always asks the node, so it works with no other server running. It does not wait if the invoice is already
      `paid` or `overpaid`.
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
    command:
      words: invoice show
      arguments: [id]
      example: order-17 --wait-ms 30000
      summary: Show an invoice's status and payments
      details: It always asks the node, so it works while no server runs.
      help:
        id: The invoice
        waitMs: Wait up to this long for the status to change, unless it is paid. At most 40000

  invoice_list:
    title: List invoices
    description: List invoices, newest first.
    notes: |
      This first asks the node about the newest invoices that have passed their expiry, or have not been checked since a
      restore or a change of node. The terminal's command also asks about the newest open ones.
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
    command:
      words: invoice list
      example: --status open
      summary: List the invoices, newest first
      details: It first asks the node about the newest invoices that are open or have just expired.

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
    command:
      words: invoice cancel
      arguments: [id]
      example: order-17
      summary: Cancel an unpaid invoice
      details: Its address is still watched and is never used again, so a late payment is still received.
      help:
        id: The invoice

  invoice_refund:
    title: Refund an invoice
    description: Return an overpayment, or a cancelled invoice's payments, once, to the payer. An exchange may not credit it.
    notes: |
      Each part goes back to the address that sent it, at most once, whoever asks and however often. A refund is an
      ordinary payment, so the limits, the allowlist and approvals apply. The invoice then shows `refunded`, and a
      statement gives "Refund of invoice ID" as the reason. An invoice with nothing to refund gives `INVALID_INPUT`.

      If the payer sent from an exchange, the address is the exchange's. Ask them for an address, and use `send`
      instead.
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
    command:
      words: invoice refund
      arguments: [id]
      example: order-17
      summary: Return an overpayment, or a cancelled invoice's payments, to the payer
      help:
        id: The invoice
