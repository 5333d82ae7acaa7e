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
    notes: |
      The method is GET, or POST if there is a `body`. A free answer is simply returned. If the site answers 402, the
      wallet takes the lowest exact x402 version 2 price on its own network, and pays it if it is at most `maxAmount`
      and passes every rule that `send` must. The owner's approval of a purchase pays nothing until the call is
      repeated.

      `requestId` is bound to the method, URL, body, payee and price. A retry returns the stored answer or sends the
      same signed payment again, and never signs a second one. Headers are not bound or stored, so a retry may carry a
      new token. Reviews, the journal and statements show the method and the URL without its query.

      | Outcome | Meaning |
      | --- | --- |
      | No `payment` | The site did not ask to be paid |
      | `payment.status` is `paid` | The node has confirmed the payment. The seller's word alone is never enough |
      | `payment.status` is `unconfirmed` | The seller answered, but the node does not have the payment. It is voided at its deadline unless it appears |
      | `payment.status` is `voided` | The seller answered and never took the payment |
      | `PRICE_NOT_ACCEPTED` | The price is above `maxAmount`, or is not an exact price on this network. Nothing was signed |
      | `REQUEST_FAILED` | The seller refused, failed or ran out of time, and nothing was paid. A new request ID tries again |
      | `PAID_NO_ANSWER` | The seller took the payment and gave no answer. `details.hash` is the proof, and a retry asks again for free |
      | `PUBLICATION_UNCERTAIN` | The seller is still working, or the voiding is not confirmed yet. Repeat the call |

      The tool refuses these requests:

      - One to a site that the owner has not approved. A site is a scheme, a host and a port, and needs HTTPS except on
        loopback.
      - One to a name that resolves to a private address, unless the site was approved as `localhost` or by its IP
        address.
      - One whose URL has a user name or password, or a GET or HEAD with a body.
      - One with a header that is not a single line of ASCII, or that the wallet sets itself, such as `Host` or
        `Payment-Signature`.

      Redirects are followed only within the site, and any other redirect is returned as the answer. If a result has
      `nextOffset`, repeat the call with that as `offset` to read on, which sends the site nothing. Cookies are left out
      of the answer, and if the site echoes the credential in your `Authorization` header, it is replaced with
      `[hidden]`. See also the [size and time limits](sizes.md#buying).
    hints: [destructive, idempotent, openWorld]
    access: spend
    sets: [core]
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
      summary: Fetch a URL from an approved site, and pay its x402 price if it has one
      help:
        url: What to fetch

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
