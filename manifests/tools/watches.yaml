title: Watches

notes: |
  A watch collects what happens on the chain, in the background, for `watch_read` to return. For the wallet's own
  payments and invoices, [`events_wait`](#events_wait) is simpler. Watches end when the server stops, or when the
  network, node or work server changes. They then give `WATCH_NOT_FOUND`, and must be started again.

  A watch reconnects by itself. One for `entry` or `transaction` on addresses is `replayable`: it goes on at the next
  height, so each block comes once and in order. Any other adds a `gap` event, since something may have been missed. If
  the reader falls lib/workflows/watches/event_log.ts#MAX_EVENTS events behind, the oldest are dropped and `gapDetected`
  says so. A replay first waits up to lib/workflows/watches/watch.ts#READER_PATIENCE_MS for a reader that is still
  making progress.

  Passing `cursor: n` to `watch_read` acknowledges the events up to `n`. For a replayable watch the profile remembers
  those heights, so that a later watch with the same node, network and filter can start after them:

  | `watch_start` is given | It starts |
  | --- | --- |
  | No `fromHeight` | After what was acknowledged, or at the first block if nothing was |
  | `fromHeight` | At that height |
  | `fromHeight` and `resume: true` | After what was acknowledged, or at that height if nothing was |

types:
  WatchEventKind: enum(account, transaction, entry, receivable)
  WatchFilter:
    event: WatchEventKind
    addresses?: Addr[]
    hash?: Hash
    fromHeight?: Height
    toHeight?: Height
    minAmountRaw?: U64
  Watch:
    id: string
    status: enum(running, reconnecting, stopped, completed)
    createdAt: Instant
    reconnects: integer
    replayable: bool
    lastError?: Err
    filter: WatchFilter
  WatchEvent:
    cursor: integer
    data: any -- An Account, Tx, Entry or Receivable, or a gap marker

tools:
  watch_start:
    title: Start a watch
    description: >-
      Collect chain events for watch_read (default the active addresses). Heights are for transaction and entry,
      minAmountRaw for receivable.
    hints: [openWorld]
    access: read-only
    # Declaring the node is what refuses it after a change of endpoint.
    capabilities: [node, watches]
    handler: watches#watchStart
    names: cached
    session: true
    input:
      event: WatchEventKind
      index?: Index
      addresses?: Addrs
      hash?: Hash
      networkWide?: bool
      fromHeight?: Height
      toHeight?: Height
      minAmountRaw?: Dec
      resume?: bool -- Skip acknowledged heights; default without fromHeight
    rules:
      - atMostOne: [index, addresses, hash, networkWide]
      - never: { event: receivable, networkWide: true }
    result: Watch
    errors: [NO_ACTIVE_ACCOUNTS, INVALID_FILTER, INVALID_HEIGHT, INVALID_AMOUNT, WATCH_LIMIT]
    command:
      words: watch
      arguments: [event]
      example: entry --index 0
      summary: Print chain events as they happen, until Ctrl+C
      help:
        event: What to watch
        hash: Wait for the block with this hash
        networkWide: Watch the whole network. Not for receivable
        resume: Go on after the last height that was read. On unless you give --from-height

  watch_list:
    title: List watches
    description: List watches.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [watches]
    handler: watches#watchList
    names: cached
    session: true
    result: Watch[]

  watch_read:
    title: Read a watch
    description: Read events after cursor, acknowledging the earlier ones. gapDetected means some were missed.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [watches]
    handler: watches#watchRead
    names: cached
    session: true
    input: { id: Id, cursor: integer(0..) = 0, limit: Limit = 100, waitMs?: WaitMs }
    result:
      ...: Watch
      events: WatchEvent[]
      nextCursor: integer
      gapDetected: bool
      oldestCursor: integer
      latestCursor: integer
    errors: [WATCH_NOT_FOUND, INVALID_WATCH_CURSOR]

  watch_stop:
    title: Stop a watch
    description: Stop a watch. It stays readable.
    hints: [idempotent]
    access: read-only
    capabilities: [watches]
    handler: watches#watchStop
    names: none
    session: true
    input: { id: Id }
    result: { stopped: true }
    errors: [WATCH_NOT_FOUND]
