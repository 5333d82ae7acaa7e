import { BATCHES_SQL } from "./format_2_batches.ts";
import { NOTIFY_SQL } from "./format_2_notify.ts";
import { PURCHASES_SQL } from "./format_2_purchases.ts";
import { SALES_SQL } from "./format_2_sales.ts";

/**
 * The profile's format. Entry N takes a database from version N to N + 1; a released entry never changes.
 * Amounts are decimal text, because the supply does not fit SQLite's integers. Times are epoch milliseconds.
 */
export const MIGRATIONS: readonly string[] = [
  `
CREATE TABLE profile (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  wallet TEXT,
  settings TEXT NOT NULL,
  grant_terms TEXT NOT NULL,
  flags TEXT NOT NULL
) STRICT;

-- Every derived key. Those that are not saved belong to invoices.
CREATE TABLE addresses (
  idx INTEGER PRIMARY KEY,
  public_key TEXT NOT NULL UNIQUE,
  saved INTEGER NOT NULL,
  active INTEGER NOT NULL
) STRICT;
CREATE INDEX addresses_active ON addresses (idx) WHERE active;

-- The newest block whose signature the vault has checked, and work for the next one.
CREATE TABLE accounts (
  network TEXT NOT NULL,
  idx INTEGER NOT NULL REFERENCES addresses,
  head TEXT,
  representative TEXT,
  work_target TEXT,
  work TEXT,
  PRIMARY KEY (network, idx)
) STRICT;

-- Every block made here, stored before anyone else sees it.
CREATE TABLE blocks (
  hash TEXT PRIMARY KEY,
  network TEXT NOT NULL,
  idx INTEGER NOT NULL REFERENCES addresses,
  height INTEGER NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('signed', 'confirmed', 'displaced')),
  purpose TEXT NOT NULL,
  request_id TEXT,
  step_id TEXT,
  send_hash TEXT,
  amount_raw TEXT NOT NULL,
  payer TEXT,
  block TEXT NOT NULL,
  signature TEXT,
  work TEXT,
  attended_until INTEGER NOT NULL,
  refused INTEGER NOT NULL,
  decided_at INTEGER
) STRICT;
CREATE INDEX blocks_position ON blocks (network, idx, height);
CREATE INDEX blocks_signed ON blocks (network) WHERE state = 'signed';
CREATE INDEX blocks_doubted ON blocks (decided_at) WHERE state = 'displaced' AND purpose = 'payment';
CREATE INDEX blocks_request ON blocks (request_id) WHERE request_id IS NOT NULL;
CREATE INDEX blocks_claim ON blocks (send_hash) WHERE send_hash IS NOT NULL;

-- What each request ID was first used for.
CREATE TABLE requests (
  seq INTEGER PRIMARY KEY,
  request_id TEXT NOT NULL UNIQUE,
  network TEXT NOT NULL,
  address TEXT NOT NULL,
  label TEXT
) STRICT;

CREATE TABLE payments (
  seq INTEGER PRIMARY KEY,
  request_id TEXT NOT NULL UNIQUE REFERENCES requests (request_id),
  network TEXT NOT NULL,
  destination TEXT NOT NULL,
  label_key TEXT,
  budget TEXT,
  amount_raw TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('reserved', 'signed', 'unknown', 'published', 'failed')),
  created_at INTEGER NOT NULL,
  details TEXT NOT NULL
) STRICT;
CREATE INDEX payments_status ON payments (status, seq);
CREATE INDEX payments_destination ON payments (destination, seq);
CREATE INDEX payments_created ON payments (created_at);
CREATE INDEX payments_label ON payments (label_key) WHERE label_key IS NOT NULL;
CREATE INDEX payments_budget ON payments (budget, seq) WHERE budget IS NOT NULL;

-- All that was spent up to each instant, so that any window is one subtraction. The total is whole * 10^9 + rest.
CREATE TABLE spending (
  network TEXT NOT NULL,
  at INTEGER NOT NULL,
  whole INTEGER NOT NULL,
  rest INTEGER NOT NULL,
  PRIMARY KEY (network, at)
) STRICT, WITHOUT ROWID;

CREATE TABLE budgets (name TEXT PRIMARY KEY, balance_raw TEXT NOT NULL) STRICT;

CREATE TABLE approvals (
  request_id TEXT PRIMARY KEY REFERENCES requests (request_id),
  status TEXT NOT NULL CHECK (status IN ('waiting', 'approved', 'rejected', 'used')),
  amount_raw TEXT NOT NULL,
  budget TEXT,
  reason TEXT,
  quote TEXT,
  asked_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX approvals_status ON approvals (status, expires_at);

CREATE TABLE proposal (id INTEGER PRIMARY KEY CHECK (id = 1), proposal TEXT NOT NULL) STRICT;

CREATE TABLE labels (
  seq INTEGER PRIMARY KEY,
  network TEXT NOT NULL,
  address TEXT NOT NULL,
  label TEXT NOT NULL,
  label_key TEXT NOT NULL,
  set_by TEXT NOT NULL CHECK (set_by IN ('agent', 'owner')),
  UNIQUE (network, address)
) STRICT;
CREATE INDEX labels_key ON labels (network, label_key);

CREATE TABLE receipts (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  kind TEXT NOT NULL,
  actor TEXT NOT NULL,
  client TEXT NOT NULL,
  data TEXT NOT NULL,
  previous TEXT NOT NULL,
  hash TEXT NOT NULL
) STRICT;

CREATE TABLE quotas (name TEXT PRIMARY KEY, period INTEGER NOT NULL, used INTEGER NOT NULL) STRICT;

-- Heights that a watch's reader has acknowledged.
CREATE TABLE checkpoints (digest TEXT PRIMARY KEY, heights TEXT NOT NULL) STRICT;

-- The public address directory, as last fetched.
CREATE TABLE directory_copy (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  fetched_at INTEGER,
  failed_at INTEGER,
  snapshot TEXT
) STRICT;

-- What has been taken in from a profile of @attocash/mcp in the same directory.
CREATE TABLE original (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;

-- An invoice's payments are the confirmed claims in blocks: all of them, up to counted_height. Up to settled_height
-- their funds have reached the pool as well.
CREATE TABLE invoices (
  seq INTEGER PRIMARY KEY,
  network TEXT NOT NULL,
  id TEXT NOT NULL,
  idx INTEGER NOT NULL REFERENCES addresses,
  amount_raw TEXT,
  memo TEXT,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  phase TEXT NOT NULL CHECK (phase IN ('waiting', 'busy', 'paid')),
  counted_height INTEGER NOT NULL DEFAULT 0,
  settled_height INTEGER NOT NULL DEFAULT 0,
  UNIQUE (network, id),
  UNIQUE (network, idx)
) STRICT;

-- The date that a payer gave a payment to an invoice.
CREATE TABLE invoice_sends (hash TEXT PRIMARY KEY, sent_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Where new invoices start, and how many indexes must still be skipped for other copies of the wallet.
CREATE TABLE invoice_numbering (
  network TEXT PRIMARY KEY,
  first_free INTEGER NOT NULL,
  to_skip INTEGER NOT NULL,
  scanned_below INTEGER NOT NULL
) STRICT;

-- A row stands from a restore until that network's payments since the backup have been found.
CREATE TABLE catch_up (network TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
`,
  `
-- Every block up to this height has been checked for sends that this profile did not sign.
ALTER TABLE accounts ADD COLUMN examined_height INTEGER;

-- A restore that is still under way carries on from the heights that it had reached.
UPDATE accounts SET examined_height = (
  SELECT state ->> ('$.places."' || idx || '".height') FROM catch_up WHERE network = accounts.network
);
UPDATE catch_up SET state = json_remove(state, '$.places');

-- What was sent before this upgrade raises no alarm. A restore under way still looks back to a week before its backup.
UPDATE profile SET flags = json_set(
  flags,
  '$.profileId', wallet ->> 'keyId',
  '$.watchedSince', ifnull(
    (SELECT min(state ->> 'backedUpAt') - 604800000 FROM catch_up WHERE network = settings ->> 'network'),
    CAST(unixepoch('subsec') * 1000 AS INTEGER)
  )
);

-- The newest payments and representative changes of one agent, or of all ('*'), each dated by both clocks.
CREATE TABLE pace (
  agent TEXT NOT NULL,
  seq INTEGER NOT NULL,
  ours INTEGER NOT NULL,
  node INTEGER NOT NULL,
  PRIMARY KEY (agent, seq)
) STRICT, WITHOUT ROWID;

-- What the newest failed publishes met, for a retry or doctor in another process.
CREATE TABLE publish_failures (hash TEXT PRIMARY KEY, node_url TEXT NOT NULL, at INTEGER NOT NULL, http_status INTEGER) STRICT;

DROP TABLE original;

CREATE INDEX addresses_saved ON addresses (idx) WHERE saved;
CREATE INDEX payments_recovered ON payments (destination) WHERE details ->> 'recovered';

ALTER TABLE approvals ADD COLUMN metadata TEXT;
ALTER TABLE approvals ADD COLUMN source_index INTEGER;
ALTER TABLE approvals ADD COLUMN repeat_only INTEGER NOT NULL DEFAULT 0;
-- Earlier questions kept neither metadata nor source account, so only the agent's repeat can make them as asked.
UPDATE approvals SET repeat_only = 1;
-- A due payment is made without its agent. Only approving sets this, so no approval from before this upgrade is due.
ALTER TABLE approvals ADD COLUMN due INTEGER NOT NULL DEFAULT 0;
ALTER TABLE approvals ADD COLUMN node_expires_at INTEGER;
ALTER TABLE approvals ADD COLUMN refusal TEXT;
ALTER TABLE approvals ADD COLUMN setback TEXT;

-- The incoming payments and paid invoices that have had their event, and must never have a second.
CREATE TABLE announced (key TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Whose each record is. A request without an agent binds them all, and a receipt without one is the default agent's.
ALTER TABLE requests ADD COLUMN agent TEXT;
ALTER TABLE receipts ADD COLUMN agent TEXT;
ALTER TABLE payments ADD COLUMN agent TEXT NOT NULL DEFAULT 'default';
ALTER TABLE approvals ADD COLUMN agent TEXT NOT NULL DEFAULT 'default';
ALTER TABLE invoices ADD COLUMN agent TEXT NOT NULL DEFAULT 'default';
ALTER TABLE checkpoints ADD COLUMN agent TEXT NOT NULL DEFAULT 'default';
CREATE INDEX receipts_agent ON receipts (agent, seq) WHERE agent IS NOT NULL;

-- Totals of spending are read from these alone.
CREATE INDEX payments_by_time ON payments (
  network, created_at, budget, iif(details ->> 'actor' = 'owner', '(owner)', agent),
  CAST(substr(amount_raw, 1, length(amount_raw) - 9) AS INTEGER), CAST(substr(amount_raw, -9) AS INTEGER), status
) WHERE status = 'published';
CREATE INDEX payments_by_payee ON payments (
  network, destination, created_at, budget, iif(details ->> 'actor' = 'owner', '(owner)', agent),
  CAST(substr(amount_raw, 1, length(amount_raw) - 9) AS INTEGER), CAST(substr(amount_raw, -9) AS INTEGER), status
) WHERE status = 'published';

-- A scope is a network, for the wallet's totals, or a network and an agent. All that was spent so far was the default's.
ALTER TABLE spending RENAME COLUMN network TO scope;
INSERT INTO spending SELECT scope || ' default', at, whole, rest FROM spending;

ALTER TABLE proposal RENAME TO old_proposal;
CREATE TABLE proposal (agent TEXT PRIMARY KEY, proposal TEXT NOT NULL) STRICT;
INSERT INTO proposal SELECT 'default', proposal FROM old_proposal;
DROP TABLE old_proposal;

ALTER TABLE labels RENAME TO old_labels;
CREATE TABLE labels (
  seq INTEGER PRIMARY KEY,
  network TEXT NOT NULL,
  address TEXT NOT NULL,
  label TEXT NOT NULL,
  label_key TEXT NOT NULL,
  set_by TEXT NOT NULL CHECK (set_by IN ('agent', 'owner')),
  agent TEXT NOT NULL DEFAULT 'default',
  UNIQUE (network, address, agent)
) STRICT;
INSERT INTO labels SELECT *, 'default' FROM old_labels;
DROP TABLE old_labels;
CREATE INDEX labels_key ON labels (network, label_key);

-- The hash of the block at counted_height, which shows whether a node still has the chain that was counted.
ALTER TABLE invoices ADD COLUMN counted_hash TEXT;
ALTER TABLE invoices ADD COLUMN cancelled_at INTEGER;
-- When a node was first asked about the invoice after its expiry. Until then it does not read as expired.
ALTER TABLE invoices ADD COLUMN lapsed_at INTEGER;
-- A marker is no bill. The wallet opens its account, so that a scan from the phrase goes on past unpaid invoices.
ALTER TABLE invoices ADD COLUMN marker INTEGER NOT NULL DEFAULT 0;
UPDATE invoices SET counted_hash = (
  SELECT head ->> 0 FROM accounts
  WHERE network = invoices.network AND idx = invoices.idx AND head ->> 1 = invoices.counted_height
);
UPDATE invoices SET counted_height = 0 WHERE counted_hash IS NULL;
CREATE INDEX invoices_busy ON invoices (network, idx) WHERE phase = 'busy';
CREATE INDEX invoices_markers ON invoices (network, idx) WHERE marker;

-- Payments that a node has listed as waiting to be received. A source is a network and a node's URL, so one node's
-- word is never taken for another's. The amount is padded with zeros, so that it sorts.
CREATE TABLE pending_payments (
  source TEXT NOT NULL,
  hash TEXT NOT NULL,
  idx INTEGER NOT NULL REFERENCES addresses,
  amount TEXT NOT NULL,
  payer TEXT NOT NULL,
  sent_at INTEGER NOT NULL,
  seen_at INTEGER NOT NULL,
  PRIMARY KEY (source, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX pending_payments_amount ON pending_payments (source, idx, amount);

-- When a node last listed an address's pending payments, when it last bore out the account's head, and when there
-- were last more pending payments than are kept.
CREATE TABLE address_checks (
  source TEXT NOT NULL,
  idx INTEGER NOT NULL REFERENCES addresses,
  listed_at INTEGER,
  verified_at INTEGER,
  overflowed_at INTEGER,
  PRIMARY KEY (source, idx)
) STRICT, WITHOUT ROWID;

-- What 1 ATTO on LIVE cost in USD, for each day in UTC whose price was seen.
CREATE TABLE prices (day TEXT PRIMARY KEY, usd TEXT NOT NULL) STRICT;
-- For an invoice priced in USD: the dollars, and the price that fixed its amount.
ALTER TABLE invoices ADD COLUMN quote TEXT;

-- The one process that listens to the node for all. It has missed nothing since covered_since.
CREATE TABLE listener (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  source TEXT NOT NULL,
  holder TEXT NOT NULL,
  renewed_at INTEGER NOT NULL,
  covered_since INTEGER,
  problem TEXT
) STRICT;
${NOTIFY_SQL}${PURCHASES_SQL}${SALES_SQL}${BATCHES_SQL}`,
];
