/** The part of format 2 that concerns selling. */
export const SALES_SQL = `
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
`;
