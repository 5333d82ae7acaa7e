title: Prices and terms

notes: |
  The wallet holds ATTO, and its limits are in ATTO. The dollar price is a reference figure that Atto publishes once a
  day, and nobody offers to trade at it. Dollars are converted by rounding down to 1 RAW, and only at a [recent
  price](sizes.md#dollar-prices).

  | Network | Price for payments and invoices in USD |
  | --- | --- |
  | LIVE | The published price |
  | The playground | A fixed play price |
  | BETA, DEV or LOCAL | None, so they give `USD_NETWORK` |

  Paying an amount in USD needs the terms to be accepted once for the whole wallet, which only the owner or the agent
  `default` can do. Invoices and quotes do not need that.

types:
  Currency: enum(USD, ATTO, RAW)
  Metric: { name: string, date: string, value: string }

tools:
  metrics_get:
    title: Get market metrics
    description: Atto's daily metrics and price.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [market]
    handler: market#metricsGet
    names: none
    result:
      metrics: Metric[]
      source: Url
      fetchedAt: Instant
    errors: [MARKET_DATA_UNAVAILABLE, MARKET_DATA_INVALID]
    command:
      words: metrics
      summary: Show Atto's daily public metrics and price

  price_quote:
    title: Convert between USD and ATTO
    description: Convert USD to ATTO (default) or back at the daily price. Not an offer.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [market]
    handler: market#priceQuote
    names: none
    input: { amount: Dec, from?: Currency, to?: Currency }
    result: Quote
    errors: [price]
    command:
      words: quote
      arguments: [amount]
      flags: { amount: usd }
      example: --usd 2.50
      summary: Convert between dollars and ATTO at the daily reference price
      details: Nobody offers to trade at that price.
      help:
        amount: The amount, in dollars unless --from says otherwise
        from: The amount's unit
        to: The unit of the answer

  terms_get:
    title: Get the USD terms
    description: The terms for paying in USD.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: market#termsGet
    names: none
    result: { version: string, title: string, text: string, accepted: bool }
    command:
      words: terms show
      summary: Show the terms that must be accepted before paying in dollars

  terms_accept:
    title: Accept the USD terms
    description: Record that the user accepted terms_get's version. Ask them first.
    access: spend
    capabilities: [vault]
    handler: market#termsAccept
    names: none
    input: { version: Id, accepted: true }
    result: { version: string, acceptedAt: Instant, accepted: true }
    errors: [TERMS_VERSION]
    command:
      words: terms accept
      arguments: [version]
      flags: { version: terms-version }
      example: VERSION --accepted
      summary: Accept the terms for paying in dollars
      help:
        version: The version that `terms show` gives
        accepted: Confirms that you accept them
