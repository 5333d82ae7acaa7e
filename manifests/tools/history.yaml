title: History

types:
  HistoryItem: Entry | Tx

tools:
  history_list:
    title: List history
    description: >-
      Money in and out on the chain (default the active addresses), oldest by address or newest by time. Heights are
      inclusive.
    hints: [readOnly, idempotent, openWorld]
    access: read-only
    capabilities: [vault, node]
    handler: history#historyList
    names: fetch
    pageSize: 15
    sets: [core]
    input:
      event: enum(entry, transaction) = entry
      index?: Index
      addresses?: Addrs
      order: enum(oldest, newest) = oldest
      fromHeight?: Height
      toHeight?: Height
      limit: Limit = 100
      last?: Limit -- The newest N
      timeoutMs: TimeoutMs = 3000
      cursor?: Cursor
    rules:
      - atMostOne: [index, addresses]
    result:
      items: HistoryItem[]
      timedOut: bool
      nextCursor?: Cursor
    errors: [INVALID_HEIGHT, INVALID_CURSOR, HISTORY_GAP, NODE_STREAM_ERROR, node]
    command: { words: history, example: --order newest --limit 10 }
