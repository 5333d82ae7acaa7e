title: Watches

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
    command: { words: watch, arguments: [event], example: entry --index 0 }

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
