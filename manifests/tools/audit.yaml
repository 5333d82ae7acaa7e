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
    command: { words: audit list, example: --limit 10 }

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
    command: { words: audit verify, example: --anchor ANCHOR }
