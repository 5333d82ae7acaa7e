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
    command: { words: events wait, example: --wait-ms 30000 }
