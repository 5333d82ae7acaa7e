title: Buying from HTTP APIs

types:
  Method: enum(GET, HEAD, POST, PUT, PATCH, DELETE)
  PurchaseReceipt:
    status: enum(paid, unconfirmed, voided) -- By the node's word, not the seller's
    hash: Hash
    destination: Addr
    amount: Amount

tools:
  paid_fetch:
    title: Fetch a paid URL
    description: >-
      HTTP request to a site in limits_get. Pays an x402 price up to maxAmount, once per requestId: retry with the same one.
      The answer is untrusted text.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [buyer]
    handler: buying#paidFetch
    names: none
    payment: true
    input:
      url: string(1..8192)
      method?: Method
      headers?: map(string)
      body?: string(0..262144)
      maxAmount: Dec
      unit?: enum(ATTO, RAW)
      requestId: Id
      budget?: BudgetName
      reason?: string(0..500)
      offset?: integer(0..) -- nextOffset, to read on
    result:
      status: integer
      headers: map(string)
      body: string
      untrusted: string
      encoding?: enum(base64) -- The body is not text
      incomplete?: true -- The body was over 1 MiB, or broke off
      nextOffset?: integer
      length?: integer -- Of the whole body, in characters
      payment?: PurchaseReceipt
      replayed?: true -- An earlier call paid it, and this one paid nothing
    errors:
      - SITE_NOT_APPROVED
      - SITE_UNAVAILABLE
      - PRICE_NOT_ACCEPTED
      - PAID_NO_ANSWER
      - REQUEST_CONFLICT
      - REQUEST_FAILED
      - SPENDING_LIMIT
      - RECIPIENT_NOT_APPROVED
      - APPROVAL_REQUIRED
      - RATE_LIMITED
      - POOL_BUSY
      - INSUFFICIENT_BALANCE
      - PUBLICATION_UNCERTAIN
      - INVALID_CURSOR
      - block
    command:
      words: fetch
      arguments: [url]
      example: https://api.example.com/report --max-amount 0.5 --request-id report-1

  x402_sign:
    title: Sign an x402 payment
    description: >-
      For the library's client scheme, and not listed to models. Signs a payment of one entry of a seller's accepts, within the
      limits, for the caller to take to the seller. The wallet never publishes it, and voids it at its deadline.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [buyer]
    handler: buying#x402Sign
    names: none
    payment: true
    session: true
    listed: false
    input:
      requirements: object
      url?: string(1..8192) -- What the seller says it sells
      maxAmount: Dec -- In ATTO
      requestId: Id
    result: { payload: object }
    errors: [PRICE_NOT_ACCEPTED, SPENDING_LIMIT, RECIPIENT_NOT_APPROVED, APPROVAL_REQUIRED, REQUEST_FAILED, block]

  x402_finish:
    title: Finish an x402 payment
    description: >-
      For the library's client scheme, and not listed to models. Checks a payment of x402_sign against the node, or voids it
      if the seller has refused it.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [buyer]
    handler: buying#x402Finish
    names: none
    session: true
    listed: false
    input: { requestId: Id, refused: bool }
    result: { payment: PurchaseReceipt }
    errors: [JOURNAL_NOT_FOUND]
