title: Audit

types:
  Receipt:
    seq: integer
    at: EpochMs
    kind: string
    actor: enum(agent, owner)
    client: string
    agent?: string -- Absent for the default agent
    data: object
    previous: string -- The hash of the receipt before
    hash: string

tools:
  audit_list:
    title: List audit receipts
    description: Every change, payment, refusal and decision, newest first.
    notes: |
      `kind` is a receipt's kind, such as `payment.signed` or `refused`, or its first part, such as `payment`. An agent
      sees its own receipts and those about the whole wallet.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: audit#auditList
    names: cached
    input: { limit: PageSize = 50, cursor?: Cursor, kind?: string(1..64) }
    result:
      items: Receipt[]
      nextCursor?: Cursor
    errors: [INVALID_CURSOR]
    command:
      words: audit list
      example: --limit 10
      summary: List the receipt of every change, payment, refusal and decision, newest first
      details: The owner's own `send` leaves no receipt if it is refused before it asks for confirmation.
      help:
        kind: A name from the What column, such as payment.signed, or its first part, such as payment

  audit_verify:
    title: Verify the audit
    description: Check that the audit is unaltered; an anchor also reveals a cut or rewrite.
    hints: [readOnly, idempotent]
    access: read-only
    capabilities: [vault]
    handler: audit#auditVerify
    names: none
    input: { anchor?: string(1..4096) }
    result:
      valid: bool
      count: integer
      head: string
      problem?: { seq: integer, message: string }
    command:
      words: audit verify
      example: --anchor ANCHOR
      summary: Check that the audit has not been altered
      details: >-
        It finds a receipt that was edited, deleted or moved. With an anchor, it also finds an audit that was cut short
        or rewritten as a whole.
