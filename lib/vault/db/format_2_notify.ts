/** The part of format 2 that concerns notifications. */
export const NOTIFY_SQL = `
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
`;
