title: Totals

tools:
  spending_summary:
    title: Total the spending
    description: Total confirmed payments (default the last 30 days), largest group first.
    notes: |
      Totals are exact, and days are UTC. With `by: "day"` the newest day comes first. An agent's totals cover its own
      payments and those that were found on the chain, and the agent `default` also sees the owner's. The owner's cover
      all.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: spending#spendingSummary
    names: cached
    sets: [core]
    input:
      since?: string(1..40) -- ISO 8601
      until?: string(1..40)
      by: enum(payee, day, budget, agent) = payee
    result:
      since: integer
      count: integer
      total: Amount
      groups: SpendingGroup[]
      unlistedGroups?: integer -- Groups past the first 1,000, which the total includes
    command:
      words: spending
      example: --since 2027-01-01 --by budget
      summary: Total the confirmed payments of a period
      details: >-
        The period is the last 30 days unless you give one, and days are UTC. The 1,000 largest groups are listed. Off a
        terminal it counts the agent's own payments, and those that were found on the chain.
      help:
        since: From this day or instant, in UTC unless it has an offset
        until: Up to and including this day or instant
        by: How to group them

types:
  SpendingGroup:
    key: string | null -- An address, a UTC date, a budget or an agent. Null for payments that have none
    count: integer
    total: Amount
