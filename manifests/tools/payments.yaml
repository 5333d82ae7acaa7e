title: Payments

types:
  Metadata: object @metadata
  PaymentOrder:
    destination?: string(1..512) -- Address, or payment URI or link
    destinationIndex?: Index
    destinationLabel?: Label
    amount?: Dec -- Optional if the link has one
    unit?: enum(ATTO, RAW, USD) -- Default ATTO
    index?: Index -- Source; default from the pool
    budget?: BudgetName
    reason?: string(0..500) -- Shown to the owner
    metadata?: Metadata -- Private notes, 4 KiB
  Binding: { network: Network, address: Addr, label?: string }
  StepKind: enum(send, receive)
  Consolidation: { id: string, kind: StepKind, index: Index, hash: Hash, raw: U64 }
  Published: { status: enum(published), hash: Hash, transaction: Tx }
  Payment:
    ...: Published
    requestId: Id
    index: Index
    sourceAddress: Addr
    destination: Addr
    destinationBinding: Binding
    amount: Amount
    replayed?: true -- An earlier call paid it, and this one paid nothing
    budget?: BudgetName
    reason?: string
    quote?: Quote
    metadata?: Metadata
    consolidation?: Consolidation[]
  Step:
    id: string
    kind: StepKind
    index: Index
    sourceAddress: Addr
    destination: Addr
    raw: U64
    status: enum(planned, signed, published, unknown, failed)
    sourceStepId?: string
    hash?: Hash
    blockJson?: string
    publishedAt?: EpochMs
    result?: Published
  JournalRecord:
    id: Id -- The request ID
    index: Index
    destination: Addr
    raw: U64
    amount: Amount
    createdAt: EpochMs
    status: PaymentStatus
    sourceAddress?: Addr
    network?: Network
    destinationBinding?: Binding
    selection?: enum(automatic, explicit)
    plan?:
      indexes: Index[]
      steps: Step[]
    budget?: BudgetName
    reason?: string
    metadata?: Metadata
    quote?: Quote
    hash?: Hash
    blockJson?: string
    result?: Payment
    publishedAt?: EpochMs
    failure?: enum(displaced, paid-elsewhere, cancelled, rejected)
    cancelRequested?: true
    recovered?: true -- Found on the chain after a restore, without its request ID
  Donation: { index: Index, raw: U64 }
  Allowance: { days: integer, remainingRaw: U64 }
  PoolAccount:
    index: Index
    address: Addr | null
    opened: bool
    balance: Amount
    pending?: Amount
    workReady: bool
    busy: bool

tools:
  send:
    title: Send a payment
    description: >-
      Pay, irreversibly, within the owner's limits. A requestId pays at most once, so retry with the same one; replayed means
      that an earlier call paid.
      On APPROVAL_REQUIRED, give the owner the command and repeat the call with waitMs. USD needs terms_accept.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [signer]
    handler: payments#send
    names: cached
    payment: true
    sets: [core]
    input:
      ...: PaymentOrder
      requestId: Id -- You choose it; unique per payment
      waitMs?: WaitMs -- Wait for the owner's decision
    rules:
      - exactlyOne: [destination, destinationIndex, destinationLabel]
    result: Payment
    errors:
      - INVALID_AMOUNT
      - LABEL_NOT_FOUND
      - REQUEST_CONFLICT
      - REQUEST_FAILED
      - SPENDING_LIMIT
      - RECIPIENT_NOT_APPROVED
      - APPROVAL_REQUIRED
      - RATE_LIMITED
      - POOL_APPROVAL_REQUIRED
      - CONSOLIDATION_REQUIRED
      - POOL_BUSY
      - SELF_SEND
      - ACCOUNT_NOT_OPEN
      - INSUFFICIENT_BALANCE
      - PUBLICATION_UNCERTAIN
      - USD_NETWORK
      - TERMS_REQUIRED
      - block
      - price
    command:
      words: send
      arguments: [destination, amount]
      flags: { destinationIndex: to-index, destinationLabel: to-label }
      example: ADDRESS 1.5 --request-id rent-march

  send_preview:
    title: Preview a payment
    description: Show whether send would allow, ask or deny and why, the resolved address and amount, and the allowance left. Changes nothing.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [signer, vault]
    handler: payments#sendPreview
    names: cached
    paging: none
    sets: [core]
    input:
      ...: PaymentOrder
      requestId?: Id
    rules:
      - exactlyOne: [destination, destinationIndex, destinationLabel]
    result:
      decision: enum(allow, ask, deny)
      rule: string -- The rule that decided
      reason?: Err -- What send would answer
      destination: Addr
      label?: string
      amount: Amount
      quote?: Quote
      source?: { index: Index, address: Addr }
      consolidation?: Donation[]
      remaining:
        rolling: Allowance[]
        budgetRaw?: U64
    errors: [INVALID_AMOUNT, LABEL_NOT_FOUND, node, price]
    command:
      words: preview
      arguments: [destination, amount]
      flags: { destinationIndex: to-index, destinationLabel: to-label }
      example: --to-label Landlord --amount 1.5

  pool_get:
    title: Get the payment pool
    description: Show the accounts that send may pay from, and how much is available.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [signer, receiver]
    handler: payments#poolGet
    names: cached
    result:
      pool: Pool
      accounts: PoolAccount[]
      total: Amount
      available: Amount
      pending?: Amount -- Sent to the pool but not yet received, so not in the total
      pendingMayBeBehind?: true
    errors: [node]
    command: { words: pool status }

  journal_list:
    title: List payments
    description: List payments made here, newest first. Status published means paid, and spent is their total on this page. Refused ones are in audit_list.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: payments#journalList
    names: cached
    sets: [core]
    input:
      limit: PageSize = 50
      cursor?: Cursor
      status?: PaymentStatus
      recipient?: string(1..1024) -- Address or label
      budget?: BudgetName
      since?: string(1..40) -- ISO date or instant
      until?: string(1..40) -- ISO date or instant
      brief?: bool -- No blocks or plans; default unless limit is given
    result:
      items: JournalRecord[]
      spent: Amount
      nextCursor?: Cursor
    errors: [INVALID_CURSOR, LABEL_NOT_FOUND]
    command: { words: journal list, example: --since 2027-01-01 --status published }

  journal_get:
    title: Get a payment
    description: Get one payment's record by requestId.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: payments#journalGet
    names: cached
    sets: [core]
    input: { requestId: Id }
    result: { record: JournalRecord }
    errors: [JOURNAL_NOT_FOUND]
    command: { words: journal show, arguments: [requestId], example: rent-march }
