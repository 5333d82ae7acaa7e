title: Batches

types:
  BatchPayment:
    destination?: Destination
    destinationLabel?: Label
    amount: Dec
    unit?: Unit
    reason?: Reason
  LargeRow: { line: integer, address: Addr, amount: Amount }
  BatchOutline: { rows: integer, payees: integer, newPayees: integer, largest: "LargeRow[]", hasTwin: bool }

tools:
  send_batch:
    title: Send many payments
    description: Pay many, once each. While unfinished, repeat with batchId alone. send_cancel stops the rest.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [signer, vault]
    handler: batches#sendBatch
    names: none
    input:
      batchId: Id
      payments?: BatchPayment[1..10000]
      budget?: BudgetName
      waitMs?: WaitMs
    result:
      batchId: Id
      status: enum(paid, unfinished, cancelled, partly-paid)
      rows: integer
      total: Amount
      paidRows: integer
      paid: Amount
      failedLines?: integer[] -- The first 100 rows whose payment failed for good
      doubtfulLines?: integer[] -- The first 100 rows passed over, as a send not signed here has probably paid them
    errors:
      - INVALID_AMOUNT
      - LABEL_NOT_FOUND
      - JOURNAL_NOT_FOUND
      - REQUEST_CONFLICT
      - SPENDING_LIMIT
      - RECIPIENT_NOT_APPROVED
      - APPROVAL_REQUIRED
      - CONSOLIDATION_REQUIRED
      - SELF_SEND
      - WALLET_PAUSED
      - INSUFFICIENT_BALANCE
      - PUBLICATION_UNCERTAIN
      - block
    command: { words: send-batch, example: payroll.csv }
