title: Receiving

types:
  Receivable:
    network: Network
    hash: Hash
    version: integer
    algorithm: string
    publicKey: string -- The sender's
    timestamp: EpochMs
    receiverAlgorithm: string
    receiverPublicKey: string
    amount: U64
  Received:
    status: enum(received)
    hash: Hash -- Of the new block, not of the send
    transaction: Tx
    index: Index
    amount: Amount

tools:
  receivables_list:
    title: List pending payments
    description: Incoming payments not yet received (default the active addresses).
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, node, listing]
    handler: receiving#receivablesList
    names: fetch
    input:
      index?: Index
      addresses?: Addrs
      minAmountRaw: Dec = 0
      limit: Limit = 100
      timeoutMs?: TimeoutMs
    rules:
      - atMostOne: [index, addresses]
    result:
      items: Receivable[]
      timedOut: bool
      limitReached?: true
    errors: [INVALID_AMOUNT, NODE_STREAM_ERROR, node]
    command:
      words: receivables
      example: --index 0
      summary: List payments that were sent to the wallet and are not yet received
      details: Without `--index` or `--addresses`, it reads the active addresses.

  receive:
    title: Receive a payment
    description: Receive one hash from receivables_list. autoReceive does this itself.
    hints: [openWorld]
    access: receive
    capabilities: [signer, listing]
    handler: receiving#receive
    permit: receive
    names: cached
    input: { index: Index = 0, hash: Hash, representative?: Addr }
    result: Received
    errors: [
      ACCOUNT_RESERVED,
      WRONG_RECEIVER,
      RECEIVABLE_NOT_PENDING,
      RECEIVABLE_LOOKUP_TIMEOUT,
      NODE_STREAM_ERROR,
      block,
    ]
    command:
      words: receive
      arguments: [hash]
      example: HASH --index 1
      summary: Receive one pending payment
      help:
        hash: The payment's hash, from `receivables`
        representative: The representative, if this opens the account

  receive_all:
    title: Receive all payments
    description: Receive an index's pending payments. A failure lists those received.
    hints: [openWorld]
    access: receive
    capabilities: [signer]
    handler: receiving#receiveAll
    sets: [core]
    permit: receive
    names: cached
    input: { index: Index = 0, limit: Limit = 100, timeoutMs?: TimeoutMs, representative?: Addr }
    result:
      results: Received[]
      timedOut: bool
      limitReached?: true
      error?: Err
    errors: [ACCOUNT_RESERVED, NODE_STREAM_ERROR, block]
    command:
      words: receive-all
      example: --index 1
      summary: Receive all of one address's pending payments
      details: If one fails, it stops and lists those that it has received.
      help:
        limit: The most to receive
        representative: The representative, if this opens the account
