/** The first format. It is released, so it never changes. */
export const FORMAT_1 = `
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
`;
