title: Limits and approvals

types:
  Cap: { amount: Dec, unit: Unit }
  RollingCap: { days: integer(1..36500), amount: Dec, unit: Unit }
  Policy:
    perRequest: Cap | null
    rolling: RollingCap[0..100]
  SigningIndexes: Index[0..100] @unique
  Site: string(1..300)
  BudgetAmount: Dec | null
  Budgets: map(BudgetAmount) @budgetNames
  LongAllowlist: { count: integer, digest: string }
  GrantRules:
    recipientAllowlist?: Addr[0..100] | null -- null allows any recipient
    longAllowlist?: LongAllowlist -- In place of a list of over 100; send_preview says who is on it
    sites: string[]
    messageSigningIndexes: SigningIndexes
    askAbove: Cap | null
    accessExpiresAt: EpochMs | null
    paymentsPerMinute: integer
    confirmInClient: bool
  Proposal:
    id: string
    agent?: string -- Absent when it is about the whole wallet
    directory: string
    walletFingerprint: string | null
    network: Network
    policy: Policy
    access: Access
    pool: Pool
    ...: GrantRules
    budgets?: Budgets
    createdAt: EpochMs
    expiresAt: EpochMs
    baseRevision: integer
    status: enum(pending, approved, rejected, expired)
    decidedAt?: EpochMs
  Window:
    ...: RollingCap
    agent?: string -- Whose own cap this is. Absent for the wallet's, which is over all agents
    from: EpochMs
    until: EpochMs
    limitRaw: U64
    publishedRaw: U64
    reservedRaw: U64
    usedRaw: U64
    remainingRaw: U64
  CapUsage: { ...: Cap, limitRaw: U64 }
  BudgetUsage: { name: BudgetName, remaining: Amount, reserved: Amount }
  AwaitedPayment:
    requestId: Id
    agent?: string -- Absent for the default agent
    destination: Addr
    label?: string
    amount: Amount
    reason?: string
    resource?: string
    budget?: BudgetName
    batch?: BatchOutline -- For a batch, whose total is the amount
    paidBefore: bool
    askedAt: EpochMs
    expiresAt: EpochMs
  ApprovedPayment: { ...: AwaitedPayment, heldUp?: Err }
  Usage:
    agent?: string -- Absent for the default agent
    policy: Policy
    mcpAccess: Access
    pool: Pool
    ...: GrantRules
    frozen: bool
    paused: bool -- Spending waits for the owner, after a rollback or a send that this profile did not sign.
    proposal: Proposal | null
    pendingRaw: U64
    perRequest: CapUsage | null
    rolling: Window[]
    budgets: BudgetUsage[]
    awaitingApproval: AwaitedPayment[]
    approvedUnpaid?: ApprovedPayment[]
    price?: Price -- Only to show what the limits are worth
  Change: { from: any, to: any }
  Approval:
    method: enum(local-terminal)
    instructions: string
    changes: map(Change)
    shell: enum(posix, powershell)
    commands: { atto: string, npx: string }

tools:
  limits_get:
    title: Get limits
    description: Limits, budgets, what is left, and what awaits the owner.
    notes: |
      A rolling cap counts every payment made through the profile on the current network, including those to the
      wallet's own addresses and those made before the cap was set. An unfinished payment counts however old it is.
      Failed payments, and transfers that only gather funds for a payment, do not count. `approvedUnpaid` lists approved
      payments that are held up, each with the cause.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, signer]
    handler: limits#limitsGet
    names: cached
    sets: [core]
    result: Usage
    command:
      words: limits status
      summary: Show the limits, what is left of them, and what waits for the owner

  limits_propose:
    title: Propose limits
    description: >-
      Ask for other access or limits; the owner must run the returned command. Replaces the last proposal. Omitted
      inputs are kept; null lifts one. policy replaces all caps (see limits_get), and access then defaults to spend.
    notes: |
      A proposal is for the agent's own limits, or for the wallet's while `default` is the only agent and has none of
      its own. It can no longer be approved once those limits, the wallet, the network or the node have changed. With
      `tighten: true` the change applies at once, or is refused if any part of it would allow more.
    hints: [destructive]
    access: read-only
    capabilities: [vault]
    handler: limits#limitsPropose
    names: cached
    sets: [core]
    input:
      policy?: Policy
      access?: Access
      pool?: Pool -- Accounts that may pay
      recipientAllowlist?: Addr[0..100] | null
      sites?: Site[0..100] -- Origins for paid_fetch
      messageSigningIndexes?: SigningIndexes
      askAbove?: Cap | null -- Needs approval above
      accessExpiresAt?: integer(0..8640000000000000) | null
      paymentsPerMinute?: integer(1..1000000)
      confirmInClient?: bool
      budgets?: Budgets -- Name to ATTO
      tighten?: bool -- Apply now if nothing loosens
    result: { proposal: Proposal, approval?: Approval }
    errors: [INVALID_POLICY, LOCAL_APPROVAL_REQUIRED]
    command:
      words: limits propose
      example: --access receive
      summary: Ask the owner for other limits, as an agent would
      details: >-
        The proposal replaces that agent's last one, and the result has the command that approves it. Parts that you
        leave out are kept, except that `--policy` without `--access` asks for spend access. The owner uses `limits set`
        instead.
      help:
        policy: Every cap, as {perRequest, rolling}
        access: What the agent may do
        pool: The accounts that may pay, as {indexes, consolidate}
        recipientAllowlist: The only addresses that may be paid
        sites: The origins that may be fetched from
        messageSigningIndexes: The indexes that may sign messages
        askAbove: Larger payments need approval, as {amount, unit}
        accessExpiresAt: When access ends, in epoch milliseconds
        paymentsPerMinute: The most payments in a minute
        confirmInClient: Let payments be approved in the MCP client too
        budgets: Each budget's name and its balance in ATTO
        tighten: Apply it at once. It is refused if any part allows more

  wallet_freeze:
    title: Freeze the wallet
    description: Stop all signing everywhere if something seems wrong. Only the owner can undo it.
    notes: |
      This ignores its arguments and is never rate limited. The owner's own `withdraw`, and the blocks that cancel a
      payment or void a purchase, are still signed.
    hints: [destructive, idempotent]
    access: read-only
    capabilities: [vault]
    handler: limits#walletFreeze
    names: none
    throttled: false
    ignoresInput: true
    sets: [core]
    result: { frozen: true }
    command: { words: freeze }

  wallet_lock:
    title: Lock the key
    description: Forget a passphrase-protected key until the owner unlocks.
    notes: |
      A key in the keychain, or one that a passphrase file opens, cannot be locked. Use `wallet_freeze` instead.
    hints: [destructive, idempotent]
    access: read-only
    capabilities: [vault]
    handler: limits#walletLock
    names: none
    result: { locked: bool, message: string }
    command: { words: lock }
