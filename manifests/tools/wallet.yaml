title: Wallet and addresses

types:
  Saved: { index: Index, address: Addr, publicKey: string, active: bool }
  Identity: { address: Addr, fingerprint: string }
  WorkSource: enum(auto, remote, local)
  Settings:
    network: Network
    nodeUrl: Url
    workerUrl: Url
    representative: Addr
    autoReceive: bool
    minReceiveRaw: U64
    nodeBatchSize?: integer(1..1000) | null
    work: WorkSource
  PendingSend: { requestId: Id, hash?: Hash, status: PaymentStatus }

tools:
  wallet_status:
    title: Wallet status
    description: Your access, settings, addresses, unfinished payments, and if frozen, locked or play money.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault, receiver]
    handler: wallet#walletStatus
    names: cached
    sets: [core]
    duringReset: true
    result:
      directory: string
      initialized: bool
      identity: Identity | null
      settings: Settings
      effectiveNodeBatchSize: integer
      addresses: Saved[]
      autoReceive:
        running: bool
        lastError: Err | null
      backgroundReceive:
        state: enum(running, stopping, stopped)
        lastError: Err | null
      mcpAccess: Access
      pool: Pool
      messageSigningIndexes: Index[]
      pendingSends: PendingSend[]
      resetPending: bool
      frozen: bool
      paused: bool -- Spending waits for the owner, after a rollback or a send that this profile did not sign.
      locked: bool
      playground: bool
      agent?: string -- Absent for the default agent
      budget?: BudgetName -- The budget that this server is held to
    command:
      words: wallet status
      summary: Show the settings, addresses, unfinished payments and pending money
      details: It also says if the wallet is frozen or paused, and if running servers are locked.

  wallet_configure:
    title: Change settings
    description: Change the given settings. Only the owner can change network or a URL.
    hints: [destructive, idempotent]
    access: spend
    capabilities: [vault, receiver]
    handler: wallet#walletConfigure
    names: cached
    input:
      network?: Network
      nodeUrl?: Url
      workerUrl?: Url
      representative?: Addr -- For new accounts
      autoReceive?: bool
      minReceiveRaw?: Dec
      nodeBatchSize?: integer(1..1000) | null -- Accounts per request
      work?: WorkSource -- Proof of work
    rules:
      - atLeastOne: [network, nodeUrl, workerUrl, representative, autoReceive, minReceiveRaw, nodeBatchSize, work]
    result: Settings
    errors: [LOCAL_APPROVAL_REQUIRED, INVALID_AMOUNT]
    command: { words: wallet configure, example: --min-receive-raw 1000000 }

  address_add:
    title: Add an address
    description: Save and activate the next address.
    access: receive
    capabilities: [vault]
    handler: wallet#addressAdd
    names: cached
    result: Saved
    errors: [ACTIVE_ADDRESS_LIMIT, INDEX_LIMIT, key]
    command:
      words: address add
      summary: Save the next address, and activate it

  address_derive:
    title: Derive an address
    description: Save an index's address, inactive.
    hints: [idempotent]
    access: receive
    capabilities: [vault]
    handler: wallet#addressDerive
    names: cached
    input: { index: Index = 0 }
    result: Saved
    errors: [INDEX_LIMIT, key]
    command:
      words: address derive
      arguments: [index]
      example: "3"
      summary: Save the address at an index, without activating it
      details: >-
        An agent can save only the indexes that `wallet recover` would reach, which is up to 100 past the last opened
        account. On a terminal you can save any.

  address_list:
    title: List addresses
    description: List saved addresses.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault]
    handler: wallet#addressList
    names: fetch
    result:
      addresses: Saved[]
    command:
      words: address list
      summary: List the saved addresses

  address_activate:
    title: Activate an address
    description: Add to auto-receiving and default reads (100 at most).
    hints: [idempotent]
    access: receive
    capabilities: [vault]
    handler: wallet#addressActivate
    names: cached
    input: { index: Index }
    result: Saved
    errors: [ACTIVE_ADDRESS_LIMIT, INDEX_LIMIT, key]
    command:
      words: address activate
      arguments: [index]
      example: "3"
      summary: Include an address in automatic receiving and in default reads
      details: Up to 100 addresses can be active.

  address_deactivate:
    title: Deactivate an address
    description: Undo address_activate. Funds stay.
    hints: [idempotent]
    access: receive
    capabilities: [vault]
    handler: wallet#addressDeactivate
    names: cached
    input: { index: Index }
    result: Saved
    command:
      words: address deactivate
      arguments: [index]
      example: "3"
      summary: Leave an address out of automatic receiving and of default reads
      details: Its funds stay where they are.
