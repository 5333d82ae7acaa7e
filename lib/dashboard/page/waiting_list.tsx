/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { BatchOutline } from "../../vault/owner_api.ts";
import type { WaitingItem, WaitingPayment, WaitingProposal } from "../waiting.ts";
import { Badge, Icon, Money, Payee, Quoting, Tag, Theirs, When, Worth } from "./parts.tsx";

type Reviewing = { review(item: WaitingItem): void };

export function WaitingList({ waiting, review }: Reviewing & { waiting: WaitingItem[] }) {
  if (waiting.length === 0) {
    return (
      <p class="all-clear" tabIndex={-1}>
        <Icon name="check" />
        <span>
          <strong>Nothing is waiting for you.</strong> Payments and new limits that need your approval appear here.
        </span>
      </p>
    );
  }
  return (
    <section class="card waiting" aria-label="Waiting for you">
      <header>
        <h2>Waiting for you</h2>
        <Tag tone="warn">{waiting.length}</Tag>
      </header>
      <ul class="rows">{waiting.map((item) => <WaitingRow key={item.digest} item={item} review={review} />)}</ul>
    </section>
  );
}

/** The list can change under the pointer, so nothing is decided here: each row only opens its review. */
export function WaitingRow({ item, review }: Reviewing & { item: WaitingItem }) {
  const { digest } = item;
  return (
    <li class="row">
      <Badge name={item.kind === "payment" ? "out" : "limits"} tone="warn" />
      <div class="about" id={digest}>
        {item.kind === "payment" ? <Payment payment={item} /> : <Proposal proposal={item} />}
      </div>
      <div class="actions">
        <When at={item.askedAt} />
        <button
          type="button"
          class="primary"
          data-review={digest}
          aria-describedby={digest}
          onClick={() => review(item)}
        >
          Review
        </button>
      </div>
    </li>
  );
}

function Batch(
  { payment: { agent, amount, isHeldUp, isApproved }, batch }: { payment: WaitingPayment; batch: BatchOutline },
) {
  return (
    <>
      <p class="headline">
        <strong>
          Pay <Money amount={amount} />
        </strong>{" "}
        <Worth amount={amount} /> in a batch of {batch.rows}
      </p>
      <p class="marks">
        {agent && <Tag>Agent {agent}</Tag>}
        {isApproved && <Tag>Approved</Tag>}
        {batch.hasTwin && <Tag tone="bad">Same as an earlier batch</Tag>}
        {isHeldUp && <Tag tone="warn">Held up</Tag>}
        {batch.newPayees > 0 && <Tag tone="warn">{batch.newPayees} never paid before</Tag>}
      </p>
    </>
  );
}

function Payment({ payment }: { payment: WaitingPayment }) {
  if (payment.batch) return <Batch payment={payment} batch={payment.batch} />;
  const { agent, amount, label, destination, reason, paid, isOwn, hasLookAlike, isHeldUp, isApproved } = payment;
  return (
    <>
      <p class="headline">
        <strong>
          Pay <Money amount={amount} />
        </strong>{" "}
        <Worth amount={amount} /> to <Payee address={destination} name={label ? { label } : undefined} />
      </p>
      <p class="marks">
        {agent && <Tag>Agent {agent}</Tag>}
        {isOwn && <Tag>This wallet</Tag>}
        {payment.labelSetBy === "agent" && <Tag>Named by an agent</Tag>}
        {hasLookAlike && <Tag tone="bad">Look-alike name</Tag>}
        {isApproved && <Tag>Approved, not paid yet</Tag>}
        {isHeldUp && <Tag tone="warn">Held up</Tag>}
        {paid
          ? (
            <Tag>
              Paid <Money amount={paid} /> before
            </Tag>
          )
          : <Tag tone="warn">Never paid before</Tag>}
      </p>
      <p class="detail">{reason ? <Theirs text={reason} /> : "The agent gave no reason."}</p>
    </>
  );
}

function Proposal({ proposal: { whose, rows, recipients, confirmWord } }: { proposal: WaitingProposal }) {
  const changes = rows.filter(({ changed }) => changed).map(({ name, before, after }) =>
    `${name}: ${before} → ${after}`
  );
  if (recipients) {
    const [added, removed] = [recipients.added, recipients.removed].map((list) => list.items.length + list.unlisted);
    changes.push(
      `Recipients: ${recipients.wasAnyone ? `anyone → only ${added}` : `${added} added, ${removed} removed`}`,
    );
  }
  return (
    <>
      <p class="headline">
        <strong>Change the limits{whose && ` of ${whose}`}</strong>{" "}
        {confirmWord === "unlimited" && <Tag tone="bad">Unlimited spending</Tag>}
      </p>
      <p class="detail">
        <Quoting text={changes.join(" · ") || "It would change nothing."} />
      </p>
    </>
  );
}
