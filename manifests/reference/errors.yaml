# What each code of lib/core/error_codes.ts means, for docs/reference/errors.md. The generator requires one for each.

ACCOUNT_MISMATCH: The node answered about another account than the one asked for. Run `atto-mcp doctor`, or choose another node.
ACCOUNT_NOT_OPEN: The account has never received anything, so it cannot pay or change its representative. Fund it first.
ACCOUNT_RESERVED: An unfinished payment holds the account. Repeat that payment, or have the owner run `atto-mcp journal cancel`.
ACTIVE_ADDRESS_LIMIT: No more addresses can be active. Deactivate one first.
ADDRESS_INACTIVE: Automatic receiving skips an address that is not active. Activate it, or use `receive`.
ADDRESS_NOT_DERIVED: That index is not a saved address. Save it with `address_derive`, or choose another.
AGENT_EXISTS: An agent, or the start of some stored IDs, already has that name. Choose another.
AGENT_NOT_FOUND: There is no such agent, it has been removed, or the service does not know the token. See `atto-mcp agents list`.
ALREADY_PAID: "`@attocash/mcp` made this payment before its wallet was imported, and kept no block for it. Do not pay again."
AMBIGUOUS_ID: More than one record matches the ID as it was typed. Type more of it, or add `--payment` or `--proposal`.
APPROVAL_REQUIRED: The owner must approve this. Show them the command in the message, then repeat the call with the same ID.
AUTO_RECEIVE_DISABLED: Automatic receiving is turned off. Use `receive` or `receive_all`.
CALL_INTERRUPTED: The process that ran the call stopped, so the call may have taken effect. Repeat it with the same ID.
CALL_TIMEOUT: The call ran out of time, and may still finish. Repeat it with the same ID.
CANCELLED: The caller or the user stopped the call or command. Repeat it with the same ID to go on.
CHECK_FAILED: One of `doctor`'s checks could not be completed. Follow the remedy in its report.
CHECK_TIMEOUT: One of `doctor`'s checks got no answer in time. Follow the remedy in its report.
CLIENT_CONFIG_INVALID: An MCP client's configuration file cannot be edited safely, and was left alone. Mend it, or add the entry by hand.
CLOCK_SKEW: This computer's clock is too far from the node's, or the account's last block is dated in the future. Check the clock.
CONFIRMATION_PENDING: The MCP client is asking its user to approve the payment. Repeat the call once they have answered.
CONSOLIDATION_REQUIRED: No one account holds enough, and the owner has not allowed merging the pool's funds. Ask with `limits_propose`.
DEMO_FAILED: A step of `atto-mcp demo` did not go as expected. The message names the step.
DIRECTORY_UNAVAILABLE: The public directory of address names cannot be read. Try again later.
HISTORY_GAP: The node left out some of an account's blocks. Try again, or run `atto-mcp doctor`.
INDEX_LIMIT: A recovery from the phrase would not find that index, so only the owner can use it. Choose a lower one.
INSUFFICIENT_BALANCE: The account or the pool holds too little. Pay less, or add funds first.
INVALID_ADDRESS: The address or payment link is malformed, or fails its checksum. Copy it again.
INVALID_AMOUNT: The amount is malformed, ambiguous, out of range or finer than 1 RAW. Write an exact decimal, such as `"1.25"`.
INVALID_CURSOR: The cursor or offset is damaged, too old, or from a call with other filters. Start again without it.
INVALID_FILTER: One of the watch's inputs does not apply to its kind of event. Leave out the one that the message names.
INVALID_HEIGHT: A height is out of range, or `fromHeight` is above `toHeight`. An account's first block has height 1.
INVALID_INPUT: An argument, flag or file is missing or malformed. Correct what the message names.
INVALID_MNEMONIC: The words are not a valid recovery phrase. Check their number, spelling and order.
INVALID_NODE_RESPONSE: The node's reply is malformed, too large, or not about what was asked. Run `atto-mcp doctor`, or choose another node.
INVALID_POLICY: The new limits are malformed or out of range. Correct the one that the message names.
INVALID_PRICE: The market data has no usable dollar price. Try again later, or give the amount in ATTO.
INVALID_STATE: A database, key file or backup is damaged, or the wallet is not in a state to do this. Keep the files, and run `atto-mcp doctor`.
INVALID_TRANSACTION: The block would break one of the network's rules, which the message names. Run `atto-mcp doctor`.
INVALID_USD_AMOUNT: The dollar amount is malformed, or comes to less than 1 RAW or more than all ATTO. Correct it.
INVALID_WATCH_CURSOR: The cursor is past the watch's latest event. Pass the last `nextCursor`, or 0.
INVALID_WORK: The proof of work that was supplied is not valid. Try again, or choose another source of work.
INVOICE_LIMIT: Every invoice address has been used, so bill from a new wallet. As a `problem` of `invoice_create`, it is [only a warning](tools.md#invoice_create).
INVOICE_NOT_FOUND: None of your invoices on this network has that ID. See `invoice_list`.
JOURNAL_NOT_FOUND: No payment, purchase or batch has that ID. A payment that was refused, or still waits for approval, has no record.
LABEL_EXISTS: Another address has that name. Choose another, or remove that label first.
LABEL_NOT_FOUND: No address has that label. See `labels_list`.
LABEL_PROTECTED: Only the owner can change a label that they set, and changing one that has been paid needs `spend` access.
LOCAL_APPROVAL_REQUIRED: An agent may not do this. The owner can do it in a terminal, and `limits_propose` asks them for looser limits.
MARKET_DATA_INVALID: The market data is malformed or too large. Try again later.
MARKET_DATA_UNAVAILABLE: The market data service cannot be reached. Try again later.
MCP_READ_ONLY: The call needs more access than the agent has, or its access has expired. Ask with `limits_propose`.
NATIVE_MODULE_UNAVAILABLE: The database's native library cannot be loaded. Follow the advice in the message.
NETWORK_MISMATCH: The node is on another network than the wallet, which `atto-mcp wallet configure` mends, or the ID was first used on another network.
NODE_HTTP_ERROR: The node answered with the error status in `details.httpStatus`. Try again later, or run `atto-mcp doctor`.
NODE_STREAM_ERROR: A stream from the node broke off. Try again.
NODE_TIMEOUT: The node did not answer in time. Try again, or run `atto-mcp doctor`.
NODE_UNAVAILABLE: The node cannot be reached. Try again, or run `atto-mcp doctor`.
NO_ACTIVE_ACCOUNTS: No address is active. Activate one, or name an index or addresses.
OPERATION_FAILED: Something unforeseen failed. Run `atto-mcp doctor`.
PAID_NO_ANSWER: The seller took the payment and gave no answer. The same request ID asks it again and pays nothing.
PASSPHRASE_FILE_INVALID: The file that `ATTO_PASSPHRASE_FILE` names cannot be used. Correct what the message names.
POOL_APPROVAL_REQUIRED: That index is not in the pool of accounts that agents may use. See `pool_get`.
POOL_BUSY: Unfinished payments hold the funds. Repeat those in `details.heldBy`, or have the owner cancel them.
PRICE_FUTURE: The dollar price is dated in the future. Check this computer's clock, or give the amount in ATTO.
PRICE_NOT_ACCEPTED: The site asks for more than `maxAmount`, or names no exact x402 version 2 price on this network.
PRICE_STALE: The latest dollar price is over lib/protocol/quote.ts#PRICE_LIFE_MS old. Try again later, or give the amount in ATTO.
PROFILE_ACCESS_DENIED: This user cannot read the profile, or one of its private folders is open to others. Check the owner and permissions.
PROFILE_CONFLICT: The name fits two wallets, or the folder holds another kind of wallet. Say which you mean with `--data-dir`.
PROFILE_METADATA: A profile of `@attocash/mcp` has an unreadable file, which the message names. Restore that file from a backup.
PROFILE_NOT_FOUND: There is no profile of that name. Check the name, or make it with `atto-mcp --profile NAME setup`.
PROFILE_STATE_INVALID: "`doctor` found the wallet's database missing or damaged. Keep the files, and follow the remedy in its report."
PROPOSAL_APPROVED: The request has already been approved or signed, so it is too late to do this. See `journal_get`.
PROPOSAL_EXPIRED: The payment or proposal waited too long for the owner. The agent must ask again.
PROPOSAL_NOT_FOUND: No payment or proposal with that ID waits for the owner. `atto-mcp approve` lists those that do.
PROPOSAL_REJECTED: The request has already been rejected or withdrawn. Only a new one can be approved.
PROPOSAL_STALE: The request, the limits or the wallet changed before the owner decided. Look again, or ask for a new proposal.
PUBLICATION_UNCERTAIN: A payment is signed, and it is not yet known whether it was paid. Repeat it with the same ID, never a new one.
RATE_LIMITED: There are too many calls, payments or waiting requests. Wait for `details.retryAfterMs` if it is given, then repeat.
RECEIVABLE_BELOW_MINIMUM: Automatic receiving skips a payment below `minReceiveRaw`. Use `receive` to take it.
RECEIVABLE_LOOKUP_TIMEOUT: The node did not list that pending payment in time. Check `hash` and `index`, or try again.
RECEIVABLE_NOT_PENDING: That payment is not waiting to be received by this address. See `receivables_list`.
RECIPIENT_NOT_APPROVED: The payee is not on the owner's allowlist. Ask with `limits_propose`.
RECOVERY_REQUIRED: A restored wallet signs nothing until it has found what was paid since its backup. Run `atto-mcp wallet recover`.
REPRESENTATIVE_UNCHANGED: The account already has that representative, so there is nothing to do.
REQUEST_CONFLICT: The ID was first used with other terms, or the invoice to cancel is paid. Repeat the first call unchanged, and use a new ID only for something new.
REQUEST_FAILED: This ID's payment has ended without paying, and `details.failure` says [why](tools.md#a-payments-status). The ID can never be paid.
RESTART_REQUIRED: The network, node or work server changed while the command ran, or the server could not open its profile. Start it again.
SECRET_STORE_UNAVAILABLE: The keychain or the key file cannot be read. Unlock the keychain, or check the file's owner and permissions.
SELF_SEND: The payee is the paying account, one of the wallet's invoices, or for a batch or withdrawal any of its own addresses. Check who is to be paid.
SERVER_UNAVAILABLE: The server or service did not start, or has stopped answering. A call may have taken effect, so repeat it with the same ID.
SESSION_CLOSED: The server is stopping. Start it again, and repeat the call with the same ID.
SESSION_REQUIRED: That tool needs a running MCP server. To watch from a terminal, use `atto-mcp watch`.
SIGNING_NOT_APPROVED: The owner has not approved that index for signing messages. Ask with `limits_propose`.
SITE_NOT_APPROVED: The owner has not approved the site, or its name resolves to a private address. Ask with `limits_propose`.
SITE_UNAVAILABLE: The site cannot be reached, or did not answer in time. Repeat the call with the same ID.
SPENDING_LIMIT: The payment would exceed a cap or a budget, or names a budget that it cannot use. `limits_get` shows what is left.
STATEMENT_MISMATCH: The node's history of an account does not add up to its balance, so no statement was written. Try again.
STATE_VERSION: A newer atto-mcp wrote this profile, key file or backup. Upgrade atto-mcp.
STORAGE_FAILED: A file could not be written, as when the disk is full or read-only. Mend that, then repeat the call with the same ID.
STREAM_CLOSED: The node closed a watch's stream. The watch reconnects by itself.
TERMINAL_REQUIRED: Only the owner can run this command, and only in a terminal.
TERMS_REQUIRED: Paying in USD needs the terms to be accepted. Show the user `terms_get`, then call `terms_accept`.
TERMS_VERSION: That is not the current version of the terms. Read them with `terms_get`.
UNKNOWN_OPERATION: There is no such tool. `atto-mcp operations` lists them.
USD_NETWORK: Only LIVE and the playground have a dollar price. Give the amount in ATTO or RAW.
WALLET_BUSY: Another process or call is holding the wallet. Try again, and resume or end any process that is suspended.
WALLET_CHANGED: What the owner reviewed changed before they confirmed it. Run the command again.
WALLET_CREDENTIAL_MISSING: The key file or the keychain's entry is gone. Put it back, or run `atto-mcp doctor`.
WALLET_EXISTS: The profile already holds a wallet or its records. Choose another with `--profile NAME`.
WALLET_FROZEN: The wallet is frozen. Only the owner can undo that, with `atto-mcp unfreeze`.
WALLET_LOCKED: The key file is locked. The owner runs `atto-mcp unlock`.
WALLET_MISMATCH: The stored phrase, or the backup schedule, belongs to another wallet. Run `atto-mcp doctor`.
WALLET_NOT_INITIALIZED: The profile has no wallet. Check which profile is in use, or run `atto-mcp setup`.
WALLET_PAUSED: The profile was put back or copied, or a send that it did not sign was found. The owner looks with `atto-mcp resume`.
WALLET_RESET_REQUIRED: A reset was cut short. The owner finishes it with `atto-mcp wallet reset`.
WATCH_LIMIT: No more watches can run. End one with `watch_stop`.
WATCH_NOT_FOUND: No watch has that ID, as happens after the server restarts or its node changes. Start another.
WORK_FAILED: The work server, or this computer, could not supply proof of work. Try again, or run `atto-mcp doctor`.
WORK_TIMEOUT: Proof of work was not ready in time. Repeat the call with the same ID, after `details.expectedMs` if it is given.
WRONG_PASSPHRASE: The passphrase is wrong. Type it again.
WRONG_RECEIVER: That payment was sent to another address. Give the index that it was sent to.
