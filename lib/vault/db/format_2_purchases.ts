/** The part of format 2 that concerns buying from HTTP APIs. */
export const PURCHASES_SQL = `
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
`;
