title: History

types:
  HistoryItem: Entry | Tx

tools:
  history_list:
    title: List history
    description: >-
      Money in and out on the chain (default the active addresses), oldest by address or newest by time. Heights are
      inclusive.
    notes: |
      | `order` | Result |
      | --- | --- |
      | `oldest` | One address after another, each from its lowest height up to the newest block that it had when the scan reached it |
      | `newest` | All addresses merged by time, starting from their newest blocks at the first page |

      `fromHeight` and `toHeight` apply to each address. Following `nextCursor` gives each block once. A cursor survives
      a restart, but works only with the same node, addresses, `event`, `order` and heights.

      `timedOut: true` means that the page is short because `timeoutMs` ran out. Go on with its cursor, and if the page
      was empty, use a larger `timeoutMs` or a smaller `limit`.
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
    command:
      words: history
      example: --order newest --limit 10
      summary: List money in and out, as the chain records it
      details: >-
        Without `--index` or `--addresses`, it reads the active addresses. It takes up to 100. A page that is not the
        last ends with the `--cursor` for the next, which is valid only with the same node, addresses, event, order and
        heights.
      help:
        event: Brief entries, or whole transactions
        order: oldest lists one address after another, and newest merges them by time
        last: Only this many of the newest, newest first
