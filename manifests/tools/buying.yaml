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
