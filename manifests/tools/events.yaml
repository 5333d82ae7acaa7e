title: Events

types:
  EventType: enum(payment.waiting, payment.approved, payment.rejected, payment.confirmed, payment.failed, proposal.waiting, proposal.decided, funds.received, invoice.paid, sale.settled, wallet.paused, wallet.frozen, node.down, node.up)
  WalletEvent:
    id: string -- The same wherever this event is delivered
    type: EventType
    at: EpochMs
    data: object

tools:
  events_wait:
    title: Wait for events
    description: Your events in order, once each, from now or the last result's cursor, which survives restarts.
    notes: |
      [Events](events.md) lists the types, and which agent sees each.

      Call it once with no `cursor` before you do what you will wait for. That gives no events, and a cursor that stands
      for now. Pass each result's `cursor` to the next call, and store it once you have handled its events. `waitMs`
      waits for the first event, and without it the call returns at once. The cursor moves past the events that `types`
      leaves out, so keep one cursor for each filter.

      A cursor works in any process on the profile, and never expires. If the profile has been restored or put back to a
      time before the cursor, the result has `rewound: true`, and the events from when that was done or noticed. Events
      in the lost part of the history cannot be read any more. A cursor that is damaged, or from a profile that was
      reset, gives `INVALID_CURSOR`.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: events#eventsWait
    names: none
    paging: none
    sets: [core]
    input:
      cursor?: string(1..64)
      types?: EventType[]
      waitMs?: WaitMs
    result:
      events: WalletEvent[]
      cursor: string
      rewound?: true -- The profile was restored or put back, and these events start from then
    errors: [INVALID_CURSOR]
    command:
      words: events wait
      example: --wait-ms 30000
      summary: Wait for the wallet's next events, such as a payment or a decision
      details: Each result ends with a cursor. Pass it to the next run to get every event once, in order.
      help:
        cursor: From the last result. Without it, start from now
        types: Only these event types
        waitMs: Wait up to this long for the first event. At most 40000
