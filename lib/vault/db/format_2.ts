/** Takes a profile from format 1 to format 2. */
export const FORMAT_2 = `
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

-- The owner's search of payments is answered from the first of these, and who approved one from the second.
CREATE INDEX payments_search ON payments (
  network, created_at, status, iif(details ->> 'actor' = 'owner', '(owner)', agent), destination,
  ifnull(details ->> 'label', details ->> '$.knownAs.label'), details ->> 'reason',
  CAST(substr(amount_raw, 1, length(amount_raw) - 9) AS INTEGER), CAST(substr(amount_raw, -9) AS INTEGER)
);
CREATE INDEX receipts_approvals ON receipts (seq) WHERE kind = 'approval.approved';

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

-- Where the owner is told. The target holds secrets. Events up to after_seq have been put in the outbox.
CREATE TABLE notify_destinations (
  id TEXT PRIMARY KEY,
  target TEXT NOT NULL,
  after_seq INTEGER NOT NULL,
  state TEXT NOT NULL
) STRICT;
INSERT INTO notify_destinations SELECT 'desktop', '{"kind":"desktop"}', ifnull(max(seq), 0), '{}' FROM receipts;

-- What a destination has still to be sent. A row about a lasting state stays once sent, so that it is told only once.
CREATE TABLE notify_outbox (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  destination TEXT NOT NULL,
  subject TEXT NOT NULL,
  event TEXT NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  due_at INTEGER NOT NULL DEFAULT 0,
  sent_at INTEGER,
  UNIQUE (destination, subject)
) STRICT;

-- The buttons that have not been pressed, by the SHA-256 of their secrets.
CREATE TABLE notify_buttons (
  digest TEXT PRIMARY KEY,
  destination TEXT NOT NULL,
  action TEXT NOT NULL CHECK (action IN ('approve', 'reject', 'freeze')),
  payment TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;

UPDATE profile SET grant_terms = json_insert(grant_terms, '$.sites', json('[]'));
UPDATE proposal SET proposal = json_insert(proposal, '$.sites', json('[]'));

-- The HTTP request and price that a request ID is bound to. The digest covers the method, URL and body. The envelope is
-- the seller's offer, which goes back with the signed block.
CREATE TABLE purchases (
  request_id TEXT PRIMARY KEY REFERENCES requests (request_id) ON DELETE CASCADE,
  digest TEXT NOT NULL,
  resource TEXT NOT NULL,
  amount_raw TEXT NOT NULL,
  envelope TEXT
) STRICT;

-- The newest answers that were paid for. through_size is the size of all that the agent has stored, up to this one.
CREATE TABLE purchase_answers (
  request_id TEXT PRIMARY KEY,
  agent TEXT NOT NULL,
  through_size INTEGER NOT NULL,
  answer TEXT NOT NULL
) STRICT;
CREATE INDEX purchase_answers_age ON purchase_answers (agent, through_size);

-- A purchase is voided by a change of representative. A row stands until the account has its own again.
CREATE TABLE voidings (
  network TEXT NOT NULL,
  idx INTEGER NOT NULL REFERENCES addresses,
  request_id TEXT NOT NULL,
  original TEXT NOT NULL,
  stand_in TEXT NOT NULL,
  PRIMARY KEY (network, idx)
) STRICT;

-- The facilitator's claims, by the hash of the buyer's SEND. A row is written before the first broadcast and is never
-- deleted. settled_at is set for the one request that is told of success.
CREATE TABLE sales (
  hash TEXT NOT NULL,
  network TEXT NOT NULL,
  payer TEXT NOT NULL,
  pay_to TEXT NOT NULL,
  amount_raw TEXT NOT NULL,
  resource TEXT,
  claimed_at INTEGER NOT NULL,
  settled_at INTEGER,
  UNIQUE (hash, network)
) STRICT;

-- A batch and its rows never change. Row N is paid under the request ID "<id>#N". The outline is what the owner reads.
CREATE TABLE batches (
  id TEXT PRIMARY KEY REFERENCES requests (request_id),
  agent TEXT NOT NULL,
  network TEXT NOT NULL,
  digest TEXT NOT NULL,
  total_raw TEXT NOT NULL,
  budget TEXT,
  outline TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  cancelled INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE batch_rows (
  batch TEXT NOT NULL REFERENCES batches,
  number INTEGER NOT NULL,
  line INTEGER NOT NULL,
  address TEXT NOT NULL,
  label TEXT,
  amount_raw TEXT NOT NULL,
  reason TEXT,
  PRIMARY KEY (batch, number)
) STRICT, WITHOUT ROWID;

-- The long allowlists that grants refer to, as addresses between commas.
CREATE TABLE allowlists (digest TEXT PRIMARY KEY, addresses TEXT NOT NULL) STRICT;
`;
