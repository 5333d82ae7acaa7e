# The rows of docs/reference/sizes.md, by topic. manifests/README.md says how a constant's value gets into the text.

MCP calls:
  One message from a client: lib/mcp/limits.ts#MAX_MESSAGE_BYTES. A longer one is skipped, with the JSON-RPC error `-32600`
  Requests of any kind in flight: lib/mcp/limits.ts#MAX_REQUESTS_IN_FLIGHT. More get the JSON-RPC error `-32000`, or HTTP 429 from the service, which counts them for each agent
  Tool calls in flight: lib/tools/throttle.ts#MAX_CALLS_IN_FLIGHT for each server, or each agent of the service. More get `RATE_LIMITED`
  Rate of tool calls: A burst of lib/tools/throttle.ts#CALL_BURST, then lib/tools/throttle.ts#CALLS_PER_SECOND a second. `wallet_freeze` is always answered
  Time for one tool call: lib/tools/runtime.ts#CALL_LIMIT_MS. It then answers `CALL_TIMEOUT`
  One result: lib/tools/fit.ts#MAX_REPLY_BYTES. A [longer one](tools.md#long-results) is split or shortened
  Split results kept for reading on: The lib/tools/paging.ts#MAX_KEPT_RESULTS that were read last, until the server stops
  Events in one result of `events_wait`: lib/vault/audit/event_cursor.ts#MAX_EVENTS, or fewer if they are long
  Watches: lib/workflows/watches/watches.ts#MAX_WATCHES for each server, each keeping its latest lib/workflows/watches/event_log.ts#MAX_EVENTS events

Agents and their limits:
  Agents: lib/vault/profile/agents.ts#MAX_AGENTS for each wallet
  An agent's name: lib/vault/grant/agent_grants.ts#MAX_NAME_LENGTH characters
  Rolling caps: lib/vault/db/grant_terms.ts#MAX_LIST_LENGTH, each over 1 to lib/vault/db/grant_terms.ts#MAX_WINDOW_DAYS days
  Addresses on an allowlist: lib/vault/db/grant_terms.ts#MAX_RECIPIENTS. Results and receipts give a list of over lib/vault/db/allowlists.ts#MAX_INLINE_RECIPIENTS as a count and a digest
  Sites, accounts in the pool, or indexes that may sign messages: lib/vault/db/grant_terms.ts#MAX_LIST_LENGTH of each
  Budgets: lib/vault/grant/budgets.ts#MAX_BUDGETS, with names of up to lib/tools/rules.ts#BUDGETS.maxNameLength characters
  Payments a minute: lib/vault/db/grant_terms.ts#STARTING_GRANT.paymentsPerMinute at first. The owner can choose from 1 to lib/vault/db/grant_terms.ts#MAX_PAYMENTS_PER_MINUTE
  An agent's changes that move no money: lib/vault/audit/receipts.ts#AGENT_CHANGES_PER_DAY in a UTC day for each subject, such as labels, invoices, addresses or proposals

Approvals:
  A payment waits for the owner: lib/vault/grant/approvals.ts#WAITING_LIFE_MS
  Payments waiting at once: lib/vault/grant/approvals.ts#MAX_WAITING for each agent. More get `RATE_LIMITED`
  An approval lasts: lib/vault/grant/approvals.ts#APPROVAL_LIFE_MS. For a batch, each row that is signed starts that time again
  A server retries an approved payment that is held up: At least every lib/workflows/payments/approved.ts#LAST_RETRY_MS
  A question in the MCP client stays open: lib/mcp/confirm.ts#HELD_ANSWER_MS, or lib/mcp/confirm.ts#ROUND_TRIP_ANSWER_MS under protocol 2026-07-28
  A proposal of new limits lasts: lib/vault/grant/proposals.ts#PROPOSAL_LIFE_MS

Payments and batches:
  A payment's reason: lib/vault/grant/approvals.ts#MAX_REASON_LENGTH characters
  A payment's `metadata`: lib/tools/rules.ts#METADATA.maxBytes of JSON, lib/tools/rules.ts#METADATA.maxValues values and lib/tools/rules.ts#METADATA.maxDepth levels, with top-level keys of up to lib/tools/rules.ts#METADATA.maxKeyLength characters
  A request ID that was only ever refused stays bound to its payee: Until lib/vault/journal/requests.ts#UNUSED_PINS_KEPT newer request IDs have been used
  Repeating a send that this profile did not sign needs approval: For lib/vault/grant/decide.ts#REPEAT_MS after that send was found
  Rows in a batch: lib/core/batch_ids.ts#MAX_BATCH_ROWS. Over MCP they must also fit in one message
  Rows in all of an agent's batches: lib/vault/signing/batch_order.ts#MAX_ROWS_A_DAY in any 24 hours
  A batch's ID: lib/vault/signing/batch_order.ts#MAX_ID_LENGTH characters
  One call of `send_batch` starts new rows for: lib/workflows/payments/batch.ts#LAST_START_MS
  Faulty rows that an error names: lib/core/line_errors.ts#SHOWN in its message, and lib/core/line_errors.ts#LISTED in `details.lines`
  Pending payments that `withdraw` receives first: The largest lib/workflows/receiving/collect_funds.ts#MAX_PENDING of each account

Buying:
  Body of a site's answer: lib/workflows/buying/exchange.ts#MAX_BODY_BYTES. A longer one is cut, and marked `incomplete`
  One page of an answer: lib/workflows/buying/answers.ts#PAGE_BYTES of body, and lib/workflows/buying/answers.ts#HEADERS_BYTES of headers
  Headers in a request: lib/workflows/buying/exchange.ts#MAX_HEADERS, each with a value of up to lib/workflows/buying/exchange.ts#MAX_HEADER_LENGTH characters
  Redirects that are followed: lib/workflows/buying/exchange.ts#MAX_REDIRECTS, within the site's origin
  Time for the first, unpaid request: lib/workflows/buying/buyer.ts#FIRST_EXCHANGE_MS
  A seller may hold a signed payment for: Its `maxTimeoutSeconds`, and at most lib/protocol/sites.ts#MAX_HOLD_MS
  Paid answers kept in the profile: Each agent's newest lib/vault/journal/purchases.ts#KEPT_ANSWERS_SIZE characters
  Long free answers kept for reading on: The last lib/workflows/buying/buyer.ts#KEPT_ANSWERS, until the server stops

The facilitator:
  A request's body: lib/service/facilitator.ts#MAX_BODY_BYTES. A longer one gets HTTP 413
  Requests running: lib/service/facilitator.ts#MAX_RUNNING_REQUESTS. More get HTTP 429
  Headers, connections and the time to send a request: As for [the HTTP service](#the-http-service)
  Wait for a payment to confirm: lib/x402/facilitator.ts#PUBLISH_WAIT_MS, or lib/x402/facilitator.ts#LOOK_FOR_MS after publishing has failed. It then answers `settlement_pending`
  The URL recorded for a sale: lib/x402/facilitator.ts#MAX_RESOURCE_CHARACTERS characters

Addresses, invoices and receiving:
  Active addresses: lib/vault/accounts/addresses.ts#MAX_ACTIVE_ADDRESSES for the whole wallet
  The highest index that an agent can save: Up to lib/vault/accounts/addresses.ts#DEFAULT_GAP indexes past the last opened account
  Indexes kept for invoices: lib/protocol/invoice_indexes.ts#FIRST_INVOICE_INDEX to lib/protocol/invoice_indexes.ts#LAST_INVOICE_INDEX
  Payments listed for an invoice: The largest lib/vault/invoices/queries.ts#MAX_LISTED_PAYMENTS. All of them count
  Refunds in one call: The largest lib/vault/invoices/refunds.ts#REFUNDS_AT_ONCE
  Pending payments counted and queued for receiving: The largest lib/vault/invoices/pending.ts#MAX_PENDING of each address. The rest are listed again later
  Accounts that receive at once: lib/workflows/receiving/receiver.ts#CONCURRENT_ACCOUNTS
  Addresses that no open stream covers are checked: One batch every lib/workflows/receiving/listener.ts#ROUND_SPACING_MS, open invoices first
  Other addresses are checked again: Every lib/vault/invoices/watching.ts#RECHECK_MS

Records:
  Labels: lib/vault/accounts/labels.ts#MAX_LABELS on each network, of which agents may keep lib/vault/accounts/labels.ts#MAX_AGENT_LABELS
  A label: lib/core/plain_text.ts#MAX_LABEL_CHARACTERS characters
  A file of labels: lib/cli/spreadsheets/sheet_file.ts#MAX_FILE_MIB MiB
  Groups in a summary of spending: lib/vault/journal/summary.ts#MAX_GROUPS
  Audit receipts for an agent's refused calls, and for its locks: lib/vault/audit/receipts.ts#REPEATS_PER_HOUR of each in an hour, then one that says more followed
  Outages of the node that become events: lib/vault/audit/node_outages.ts#OUTAGES_PER_HOUR in an hour
  The file `calls.log`: lib/vault/audit/call_log.ts#MAX_CALL_LOG_BYTES, and one earlier file of that size

Dollar prices:
  Age of a price that converts an amount: Up to lib/protocol/quote.ts#PRICE_LIFE_MS
  Age of a price that is only shown: Up to lib/vault/db/prices.ts#SHOWN_FOR_MS. After that, amounts are shown in ATTO alone
  A server on LIVE fetches the price: When it starts, and then at intervals of lib/workflows/market.ts#PRICE_REFRESH_MS
  A balance waits for a price: Up to lib/workflows/market.ts#PATIENCE_MS, and only if the profile has none from today or yesterday

Notifications:
  Destinations: lib/vault/notify/destinations.ts#MAX_DESTINATIONS, besides the desktop
  Messages to a desktop or phone about what waits: lib/vault/notify/outbox.ts#MAX_UNANSWERED in an hour. The rest are held until the hour has passed or the owner answers one
  An agent's words in a message: lib/presenters/notifications.ts#MAX_QUOTE_BYTES
  Time for a destination to answer: lib/notify/channel.ts#SEND_LIMIT_MS
  A failed delivery is retried: After lib/vault/notify/outbox.ts#FIRST_RETRY_MS, doubling up to lib/vault/notify/outbox.ts#LONGEST_RETRY_MS
  Undelivered events queued for a webhook: lib/vault/notify/outbox.ts#MAX_QUEUED. Newer ones wait until it takes some, and none is lost
  An ntfy button works for: lib/vault/notify/buttons.ts#BUTTON_LIFE_MS, or until its request expires
  A press that is made while no server runs: Counts if a server starts within lib/notify/ntfy.ts#PRESS_LIFE_MINUTES minutes
  A command that leaves something for the owner: Takes up to lib/runtime/notifications.ts#FLUSH_LIMIT_MS to notify them before it ends

The HTTP service:
  A request's body: lib/mcp/limits.ts#MAX_MESSAGE_BYTES. A longer one gets HTTP 413
  A request's headers: lib/service/listener.ts#LIMITS.maxHeaderSize. Longer ones get HTTP 431
  Time to send a request: lib/service/listener.ts#LIMITS.headersTimeout for the headers, and lib/service/listener.ts#LIMITS.requestTimeout in all. A slower one gets HTTP 408
  One agent's open requests and streams: lib/service/refusals.ts#MAX_OPEN_REQUESTS. More get HTTP 429
  Connections with no admitted request: lib/service/listener.ts#MAX_IDLE_CONNECTIONS, each idle for up to lib/service/listener.ts#LIMITS.keepAliveTimeout. The oldest is closed to make room
  Requests without a valid token: lib/service/agents.ts#FAILED_LOGINS_PER_MINUTE a minute in all. More get HTTP 429, but valid tokens still get in
  Output that one agent has not read: lib/service/agent_relay.ts#MAX_UNREAD_BYTES. Its connection with the most unread is then closed
  One agent's sessions under the 2025 protocols: lib/mcp/http_sessions.ts#MAX_SESSIONS in memory. The one idle longest is dropped, and opens again at its next use
  Calls and streams that are open when a token is replaced or removed: Closed within about lib/service/agents.ts#POLL_MS
  A sandbox process that hangs is replaced: After lib/runtime/sandbox_pool.ts#MAX_UNANSWERED_PINGS unanswered pings, lib/runtime/sandbox_pool.ts#PING_MS apart
  Stopping: Running calls get lib/service/service.ts#DRAIN_MS to finish, and the service exits within lib/service/service.ts#STOP_LIMIT_MS

The dashboard:
  The link that opens it: Works once, within lib/dashboard/login.ts#LINK_LIFE_MS
  A request's body: lib/dashboard/server.ts#MAX_BODY_BYTES
  The overview: Shows the last lib/vault/profile/activity.ts#SHOWN_MOVEMENTS payments, the newest lib/vault/profile/overview.ts#SHOWN_INVOICES open invoices, and lib/vault/profile/overview.ts#CHART_DAYS days of spending
  Rows in the review of a batch: The first lib/dashboard/waiting.ts#MAX_ROWS_SHOWN. `atto-mcp approve` lists them all
  Health checks run: When the page opens, and then every lib/dashboard/health.ts#REST_MS
  The node is asked while nothing changes: At intervals of lib/dashboard/chain.ts#REST_MS.quiet
  The page hides the wallet: After lib/dashboard/page/use_dashboard.ts#HIDE_AFTER_MS without an answer from the command

Keys, backups and recovery:
  A new passphrase: At least lib/cli/prompts.ts#MIN_PASSPHRASE_LENGTH characters
  An unlock lasts: Until lib/vault/keys/key_holder.ts#IDLE_LOCK_MS pass without a payment, a representative change or a signed message, and at most lib/vault/keys/key_holder.ts#UNLOCK_LIMIT_MS
  Time between scheduled backups: lib/cli/commands/backups.ts#SHORTEST_MS to lib/cli/commands/backups.ts#LONGEST_MS
  Scheduled backups kept: lib/cli/commands/backups.ts#DEFAULT_KEEP by default, and at most lib/cli/commands/backups.ts#MAX_KEEP
  A failed scheduled backup is retried: After lib/vault/backup/scheduled.ts#RETRY_MS
  A recovery stops: After lib/vault/accounts/addresses.ts#DEFAULT_GAP unused addresses in a row, and lib/vault/invoices/numbering.ts#INVOICE_GAP unused invoice addresses, unless `--gap` is larger
  Streams that a recovery holds open: lib/runtime/recover.ts#SCAN_CONNECTIONS
  Wait for a database that another process is writing to: lib/storage/database.ts#BUSY_LIMIT_MS for each write. The call then answers `WALLET_BUSY`

Nodes and work servers:
  A node's reply: lib/network/node.ts#LOOKUP_LIMITS.maxBytes, within lib/network/node.ts#LOOKUP_LIMITS.timeoutMs, or lib/network/node.ts#PUBLISH_LIMITS.timeoutMs when publishing a block
  A line of a node's stream: lib/network/node_streams.ts#MAX_LINE_BYTES
  A batch of addresses, for one request or stream: lib/network/batches.ts#GATEWAY_BATCH_SIZE on the public gateway and lib/network/batches.ts#DEFAULT_BATCH_SIZE elsewhere, unless `nodeBatchSize` is set
  The node's clock may differ from this computer's by: lib/vault/signing/sign.ts#MAX_CLOCK_OFFSET_MS. Beyond that, nothing is signed
  A new block is dated ahead of this computer's clock by: At most lib/protocol/network.ts#MAX_FUTURE_MS
  A server's `Retry-After` is obeyed for: Up to lib/network/http.ts#MAX_RETRY_AFTER_MS
  A work server's reply: lib/network/work_server.ts#WORK_LIMITS.maxBytes, within lib/network/work_server.ts#WORK_LIMITS.timeoutMs
