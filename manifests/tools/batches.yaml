title: Batches

types:
  BatchPayment:
    destination?: Destination
    destinationLabel?: Label
    amount: Dec
    unit?: Unit
    reason?: Reason
  LargeRow: { line: integer, address: Addr, amount: Amount }
  BatchOutline: { rows: integer, payees: integer, newPayees: integer, largest: "LargeRow[]", hasTwin: bool }

tools:
  send_batch:
    title: Send many payments
    description: Pay many, once each. While unfinished, repeat with batchId alone. send_cancel stops the rest.
    notes: |
      Row N is an ordinary payment with the request ID `BATCH#N`, so it passes the limits when it is signed and is paid
      at most once. Nothing is paid, and the batch's ID stays free, unless all of these hold:

      - Every row has a valid amount, and a payee that is not this wallet. A label is looked up once, and the batch
        keeps that address.
      - No two rows have the same payee, amount and reason. If both are meant, give them different reasons.
      - Every payee is on the allowlist, and every amount is within the cap for one payment.
      - The total fits each rolling cap, the budget and the pool's funds.

      An error lists the faulty rows in `details.lines`. A batch reserves nothing, so it stops if other payments use up
      the allowance or the funds, and each later call checks the remaining rows again. An error in the middle of a batch
      has the result's fields in `details.batch`.

      If the total is above the amount at which the owner is asked, they get one request under the batch's ID. Their
      approval pays nothing by itself: repeat the call, or wait with `waitMs`. Rows are paid only while a call runs, and
      the limit on payments a minute delays them without refusing any. Several processes may work on one batch at once.

      | `status` | Meaning |
      | --- | --- |
      | `paid` | Every row is confirmed |
      | `unfinished` | Rows remain, so repeat the call |
      | `cancelled` | The rows that had not begun will never be paid |
      | `partly-paid` | Nothing is left to do, but the rows in `failedLines` and `doubtfulLines` were not paid |

      A row is doubtful if the same amount has gone to the same payee in a send that this profile did not sign, as
      happens after restoring a backup. A send that was found over lib/vault/grant/decide.ts#REPEAT_MS before the batch
      was made does not count. A doubtful row is skipped even with an approval. If it is still owed, pay it with `send`
      under a new ID.

      A stored batch cannot be changed, and other rows under its ID give `REQUEST_CONFLICT`. Cancel the rest with
      `send_cancel`, and give what is still owed under a new ID.
    hints: [destructive, idempotent, openWorld]
    access: spend
    capabilities: [signer, vault]
    handler: batches#sendBatch
    names: none
    input:
      batchId: Id
      payments?: BatchPayment[1..10000]
      budget?: BudgetName
      waitMs?: WaitMs
    result:
      batchId: Id
      status: enum(paid, unfinished, cancelled, partly-paid)
      rows: integer
      total: Amount
      paidRows: integer
      paid: Amount
      failedLines?: integer[] -- The first 100 rows whose payment failed for good
      doubtfulLines?: integer[] -- The first 100 rows passed over, as a send not signed here has probably paid them
    errors:
      - INVALID_AMOUNT
      - LABEL_NOT_FOUND
      - JOURNAL_NOT_FOUND
      - REQUEST_CONFLICT
      - SPENDING_LIMIT
      - RECIPIENT_NOT_APPROVED
      - APPROVAL_REQUIRED
      - CONSOLIDATION_REQUIRED
      - SELF_SEND
      - WALLET_PAUSED
      - INSUFFICIENT_BALANCE
      - PUBLICATION_UNCERTAIN
      - block
    command: { words: send-batch, example: payroll.csv }
