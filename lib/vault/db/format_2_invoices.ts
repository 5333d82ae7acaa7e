/** The part of format 2 that concerns invoices and incoming payments. */
export const INVOICES_SQL = `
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

-- The one process that listens to the node for all. It has missed nothing since covered_since.
CREATE TABLE listener (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  source TEXT NOT NULL,
  holder TEXT NOT NULL,
  renewed_at INTEGER NOT NULL,
  covered_since INTEGER,
  problem TEXT
) STRICT;
`;
