/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { BatchOutline } from "../../vault/owner_api.ts";
import type { View } from "../view.ts";
import type { WaitingItem, WaitingPayment, WaitingProposal } from "../waiting.ts";
import { Badge, Icon, Quoting, Tag, Theirs, When } from "./parts.tsx";
import { inAtto, shortAddress } from "./words.ts";

/** The list can change under the pointer, so nothing is decided here: each row only opens its review. */
export function WaitingList({ view: { waiting, now }, review }: { view: View; review(item: WaitingItem): void }) {
  if (waiting.length === 0) {
    return (
      <p class="all-clear">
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
      <ul class="rows">
        {waiting.map((item) => (
          <li key={item.digest}>
            <Badge name={item.kind === "payment" ? "out" : "limits"} tone="warn" />
            <div class="about" id={item.digest}>
              {item.kind === "payment" ? <Payment payment={item} /> : <Proposal proposal={item} />}
            </div>
            <When at={item.askedAt} now={now} />
            <button type="button" class="primary" aria-describedby={item.digest} onClick={() => review(item)}>
              Review
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Batch(
  { payment: { agent, amount, isHeldUp, isApproved }, batch }: { payment: WaitingPayment; batch: BatchOutline },
) {
  return (
    <>
      <p class="headline">
        <strong>Pay {inAtto(amount)}</strong> in a batch of {batch.rows}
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
        <strong>Pay {inAtto(amount)}</strong> to{" "}
        {label ? <Theirs text={label} /> : <span class="address">{shortAddress(destination)}</span>}
        {" "}
      </p>
      <p class="marks">
        {agent && <Tag>Agent {agent}</Tag>}
        {isOwn && <Tag>This wallet</Tag>}
        {hasLookAlike && <Tag tone="bad">Look-alike name</Tag>}
        {isApproved && <Tag>Approved, not paid yet</Tag>}
        {isHeldUp && <Tag tone="warn">Held up</Tag>}
        {paid ? <Tag>Paid {inAtto(paid)} before</Tag> : <Tag tone="warn">Never paid before</Tag>}
      </p>
      <p class="detail">{reason ? <Theirs text={reason} /> : "The agent gave no reason."}</p>
    </>
  );
}

function Proposal({ proposal: { whose, rows, confirmWord } }: { proposal: WaitingProposal }) {
  const changes = rows.filter(({ changed }) => changed).map(({ name, before, after }) =>
    `${name}: ${before} → ${after}`
  );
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
