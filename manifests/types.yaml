# Types that several groups share. manifests/README.md describes the language.

Index: integer(0..2147483647)
# Addresses and amounts are only bounded here: the protocol's parsers name what is wrong with one.
Addr: string(1..128)
Dec: string(1..80)
Addrs: Addr[1..100]
Hash: string(64..64) @hex
Height: string(1..40) @digits
Id: string(1..128)
Label: string(1..1024) @label
BudgetName: string(1..64)
Cursor: string(1..16384)
Url: string(1..2048) @url
Limit: integer(1..1000)
PageSize: integer(1..100)
TimeoutMs: integer(100..30000)
WaitMs: integer(0..40000)
EpochMs: integer
Instant: string
U64: string
Network: enum(LIVE, BETA, DEV, LOCAL)
Access: enum(read-only, receive, spend)
Unit: enum(ATTO, RAW)
PaymentStatus: enum(reserved, signed, published, unknown, failed)

Amount: { raw: U64, atto: string }
ErrorCode: string
Err: { code: ErrorCode, message: string, details?: object }
Pool:
  indexes: Index[1..100] @unique
  consolidate: bool
Price: { priceUsd: string, priceDate: string, play?: true }
Quote:
  usd: Dec
  priceUsd: string
  priceDate: string
  source: Url
  fetchedAt: Instant
  amount: Amount
  informational: true

Account:
  publicKey: string
  network: Network
  version: integer
  algorithm: string
  height: U64
  balance: U64
  lastTransactionHash: Hash
  lastTransactionTimestamp: EpochMs
  representativeAlgorithm: string
  representativePublicKey: string
BlockType: enum(OPEN, RECEIVE, SEND, CHANGE)
Entry:
  hash: Hash
  algorithm: string
  publicKey: string
  height: U64
  blockType: BlockType
  subjectAlgorithm: string
  subjectPublicKey: string
  previousBalance: U64
  balance: U64
  timestamp: EpochMs
  address: Addr
  subjectAddress: Addr
  subjectRole: enum(receiver, sender, representative)
  amount?: Amount -- Absent for CHANGE
Block:
  type: BlockType
  network: Network
  version: integer
  algorithm: string
  publicKey: string
  height: U64
  balance: U64
  timestamp: EpochMs
  address: Addr
  previous?: Hash -- All but OPEN
  receiverAlgorithm?: string -- SEND
  receiverPublicKey?: string -- SEND
  receiverAddress?: Addr -- SEND
  amount?: U64 -- SEND
  sendHashAlgorithm?: string -- OPEN and RECEIVE
  sendHash?: Hash -- OPEN and RECEIVE
  representativeAlgorithm?: string -- OPEN and CHANGE
  representativePublicKey?: string -- OPEN and CHANGE
  representativeAddress?: Addr -- OPEN and CHANGE
Tx: { block: Block, signature: string, work: string }
