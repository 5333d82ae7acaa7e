export const BATCHES_SQL = `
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
