title: Accounts and the network

types:
  AccountLookup:
    address: Addr
    account: Account | null
  Balance: { address: Addr, index?: Index, active?: bool, found: bool, balance: Amount, pending?: Amount }
  VoteWeight: { address: Addr, weight: U64, lastVotedAt?: any }

tools:
  account_get:
    title: Get an account
    description: State on the chain (default index 0); null if it never received.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, node]
    handler: network#accountGet
    names: fetch
    input: { address?: Addr, index?: Index, addresses?: Addrs }
    rules:
      - atMostOne: [address, index, addresses]
    result:
      account?: Account | null -- Unless addresses was given
      accounts?: AccountLookup[] -- If addresses was given, in that order
    errors: [node]
    command:
      words: account
      arguments: [address]
      example: --index 1
      summary: Show an account's state on the chain
      details: Without an address or an index, it shows index 0.

  balances_get:
    title: Get balances
    description: Balances and total (default the active addresses).
    notes: |
      `pending`, here and in `pool_get`, is money that has been sent to the wallet's own addresses and not yet received.
      While a server is listening to the node, that figure is current and costs no request. Otherwise the call takes a
      brief look, and sets `pendingMayBeBehind`. `totalUsd` uses the [price](#prices-and-terms) that the profile saw
      last.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, node, receiver, market]
    handler: network#balancesGet
    sets: [core]
    names: fetch
    input:
      index?: Index
      addresses?: Addrs
      all?: bool -- Every saved address
    rules:
      - atMostOne: [index, addresses, all]
    result:
      balances: Balance[]
      total: Amount
      totalUsd?: string -- Approximate; absent if no price is known
      price?: Price
      pending?: Amount -- Sent to these addresses of ours, but not yet received, so not in the total
      pendingMayBeBehind?: true -- More may be pending; receivables_list looks for longer
    errors: [node]
    command:
      words: balances
      example: --all
      summary: Show balances, their total and what is pending
      details: >-
        Without a flag, it reads the active addresses. Pending money has been sent to the wallet, and joins the balance
        once it is received.

  transaction_get:
    title: Get a transaction
    description: A confirmed transaction, or null.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [node]
    handler: network#transactionGet
    names: fetch
    input: { hash: Hash }
    result:
      transaction: Tx | null
    errors: [node]
    command:
      words: transaction
      arguments: [hash]
      example: HASH
      summary: Show a confirmed block in full

  entry_get:
    title: Get an entry
    description: A confirmed block's parties and amount, or null.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [node]
    handler: network#entryGet
    names: fetch
    input: { hash: Hash }
    result:
      entry: Entry | null
    errors: [node]
    command:
      words: entry
      arguments: [hash]
      example: HASH
      summary: Show a confirmed block's parties and amount

  representative_weight:
    title: Get voting weight
    description: Voting weight in RAW, or null.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [node]
    handler: network#representativeWeight
    names: fetch
    input: { address: Addr }
    result: VoteWeight | null
    errors: [node]
    command:
      words: representative weight
      arguments: [address]
      example: ADDRESS
      summary: Show a representative's voting weight

  representative_change:
    title: Change representative
    description: Set who votes for an open account. Moves no funds.
    hints: [destructive, openWorld]
    access: spend
    capabilities: [signer]
    handler: network#representativeChange
    permit: represent
    names: cached
    input: { index: Index = 0, representative: Addr }
    result:
      status: enum(representative_changed)
      hash: Hash
      transaction: Tx
    errors: [
      ACCOUNT_NOT_OPEN,
      ACCOUNT_RESERVED,
      REPRESENTATIVE_UNCHANGED,
      POOL_APPROVAL_REQUIRED,
      APPROVAL_REQUIRED,
      RATE_LIMITED,
      WALLET_PAUSED,
      block,
    ]
    command:
      words: representative change
      arguments: [representative]
      example: ADDRESS --index 1
      summary: Change who votes with an account's balance
      details: >-
        It moves no funds, and on a terminal it asks first. An agent can change only an account of the pool, and only
        while that holds no more than the ask-above amount.
      help:
        representative: The new representative's address
