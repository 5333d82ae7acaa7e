title: Payments

notes: |
  ### A payment's status

  A payment enters the journal when its first block is signed. A request that was refused, or still waits for approval,
  has no record. The first three statuses are unfinished: the payment counts against the limits, and repeating `send`
  with the same `requestId` finishes it.

  | `status` | Meaning |
  | --- | --- |
  | `reserved` | It holds its allowance and accounts, but no block that pays the payee is out yet |
  | `signed` | The block that pays the payee is stored, and is being published or is held by a seller |
  | `unknown` | A call ended before the network had decided on one of its blocks |
  | `published` | The network has confirmed it, so it is paid |
  | `failed` | It is proved that nothing was paid, and its allowance is free again |

  A failed payment becomes `published` after all if the node's proof was false and its block turns up on the chain. The
  record's `failure`, and `details.failure` of `REQUEST_FAILED`, say why a payment failed:

  | `failure` | Meaning |
  | --- | --- |
  | `displaced` | Another block took its place on the account's chain. A new request ID can pay it |
  | `paid-elsewhere` | Another copy of the wallet has just paid the same amount to the same address. Do not pay it again |
  | `cancelled` | The owner cancelled it |
  | `rejected` | The owner rejected it. `details.reason` has their reason, if they gave one |
  | `withdrawn` | Its agent withdrew it with `send_cancel`. This appears only in the error |
  | `voided` | A seller did not take it, so the wallet voided it. A new request ID can try again |

types:
  Metadata: object @metadata
  Destination: string(1..512)
  PaymentUnit: enum(ATTO, RAW, USD)
  Reason: string(0..500)
  PaymentOrder:
    destination?: Destination -- Address, URI or link
    destinationIndex?: Index
    destinationLabel?: Label
    amount?: Dec -- Optional if the link has one
    unit?: PaymentUnit -- Default ATTO
    index?: Index -- Source; default the pool
    budget?: BudgetName
    reason?: Reason -- Shown to the owner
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
    resource?: string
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
    resource?: string -- What paid_fetch bought
    metadata?: Metadata
    quote?: Quote
    hash?: Hash
    blockJson?: string
    result?: Payment
    publishedAt?: EpochMs
    failure?: enum(displaced, paid-elsewhere, cancelled, rejected, voided)
    agent?: string -- Absent for the default agent
    withdrawal?: true -- The owner's own payment, outside every limit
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
      Pay, irreversibly, within the limits. A requestId pays at most once, so retry with the same one; replayed means
      it was paid before. On APPROVAL_REQUIRED, give the owner the command, which pays; repeat with waitMs for the
      result. USD needs terms_accept.
    notes: |
      The first call binds `requestId` to its payee, even if the call is refused. A label stays bound to the address
      that it had then. Once a block is signed or the owner is asked, the ID is also bound to the amount, budget, source
      and metadata. Repeating it with other terms gives `REQUEST_CONFLICT`. Each agent has its own request IDs.

      `destination` can be an invoice's `uri` or `link`, but not that of one of this wallet's own invoices. An amount in
      USD is converted at the [daily price](#prices-and-terms), and the result's `quote` records the rate.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [signer]
    handler: payments#send
    names: cached
    payment: true
    sets: [core]
    input:
      ...: PaymentOrder
      requestId: Id -- Yours; unique per payment
      waitMs?: WaitMs -- For the owner's decision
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
      - WALLET_PAUSED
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
      summary: Pay an address, a label or a payment link
      help:
        destination: An address or a payment link
        amount: Leave it out if the link has one
        reason: Why it is paid, for reviews and the journal
        metadata: Private notes for the journal, up to 4 KiB
        waitMs: Off a terminal, wait up to this long for the owner's decision

  send_preview:
    title: Preview a payment
    description: >-
      Dry run of send, with its inputs. Shows allow, ask or deny and why, the address, amount and allowance left.
    notes: |
      The rules are checked in this order, and the first to refuse decides: access, a freeze, a pause, the allowlist,
      the cap for one payment, the rolling caps, the budget, the pool, the amount above which the owner is asked, and
      the payments allowed each minute. Nothing is signed or reserved.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [signer, vault]
    handler: payments#sendPreview
    names: cached
    paging: none
    sets: [core]
    # These are send's inputs, without the descriptions that a model has read there.
    input:
      destination?: Destination
      destinationIndex?: Index
      destinationLabel?: Label
      amount?: Dec
      unit?: PaymentUnit
      index?: Index
      budget?: BudgetName
      reason?: Reason
      metadata?: Metadata
      requestId?: Id
    rules:
      - exactlyOne: [destination, destinationIndex, destinationLabel]
    result:
      decision: enum(allow, ask, deny)
      rule: string -- The rule that decided
      reason?: Err -- What send would answer
      sameAs?: Id -- The newest other payment of this amount to this address, so this may be a repeat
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
      summary: Show whether a payment would be allowed, held for approval or refused
      details: >-
        It pays nothing. It takes the inputs of `send`, answers as it would for an agent, and names the rule that
        decides.
      help:
        destination: An address or a payment link
        amount: Leave it out if the link has one
        unit: The amount's unit. Default ATTO
        index: Pay from this index. Without it the pool chooses
        reason: Why it is paid
        metadata: Private notes, up to 4 KiB
        requestId: Also check what has become of this request ID

  send_cancel:
    title: Withdraw a request
    description: Withdraw an unpaid request for approval, for good.
    notes: |
      This works on a payment that waits for the owner, or is approved but not yet signed. Its request ID can then never
      be paid. Given a batch's ID, it cancels the rows that are not yet signed.
    hints: [destructive, idempotent]
    access: read-only
    capabilities: [vault]
    handler: payments#sendCancel
    names: none
    sets: [core]
    input: { requestId: Id }
    result: { requestId: Id, withdrawn: true }
    errors: [PROPOSAL_NOT_FOUND, PROPOSAL_APPROVED]
    command:
      words: journal withdraw
      arguments: [requestId]
      example: rent-march
      summary: Take back an agent's request for approval, or cancel the rest of a batch
      details: It also works on a payment that is approved but not paid. That request ID can then never be paid.

  pool_get:
    title: Get the payment pool
    description: The accounts that send may pay from, and their funds.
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
    command:
      words: pool status
      summary: Show the accounts that agents pay from, and their funds
      details: >-
        An account is busy while an unfinished payment holds it. One that needs work can still pay, after its proof of
        work is found.

  journal_list:
    title: List payments
    description: >-
      Payments made here, newest first; published means paid, and spent totals the page. Refusals are in audit_list.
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
      since?: string(1..40) -- ISO 8601
      until?: string(1..40) -- ISO 8601
      brief?: bool -- No blocks; default without limit
    result:
      items: JournalRecord[]
      spent: Amount
      nextCursor?: Cursor
    errors: [INVALID_CURSOR, LABEL_NOT_FOUND]
    command:
      words: journal list
      example: --since 2027-01-01 --status published
      summary: List the payments made here, newest first
      details: The status `published` means paid. A refused payment is not in the journal, but in `audit list`.
      help:
        recipient: Only payments to this address or label
        since: From this day or instant, in UTC unless it has an offset
        until: Up to and including this day or instant
        brief: Leave the blocks out of --json. On unless you give --limit

  journal_get:
    title: Get a payment
    description: One payment's record.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: payments#journalGet
    names: cached
    sets: [core]
    input: { requestId: Id }
    result: { record: JournalRecord }
    errors: [JOURNAL_NOT_FOUND]
    command:
      words: journal show
      arguments: [requestId]
      example: rent-march
      summary: Show one payment
