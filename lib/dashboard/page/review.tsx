/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ShownReview } from "../limits.ts";
import type { WaitingItem, WaitingPayment } from "../waiting.ts";
import { Dialog, SecretFields } from "./dialog.tsx";
import { Facts, Money, Notice, Quoting, Tag, Theirs } from "./parts.tsx";
import { useDashboard } from "./use_dashboard.ts";
import { count } from "./words.ts";

/** Later views bring the facts up to date, but never replace what would be approved. */
export function Review({ opened, close }: { opened: WaitingItem; close(): void }) {
  const { view: { waiting }, act } = useDashboard();
  const { digest, approvalDigest } = opened;
  const item = waiting.find((item) => item.approvalDigest === approvalDigest) ?? opened;
  const isPayment = item.kind === "payment";
  const isWaiting = waiting.some((item) => item.digest === digest);
  return (
    <Dialog
      title={isPayment
        ? (
          <>
            Pay <Money amount={item.amount} />?
          </>
        )
        : limitsTitle(item)}
      dismissal="Decide later"
      confirm={{
        label: isPayment && item.isApproved ? "Try again" : "Approve",
        run: ({ reason: _reason, ...typed }) => act({ ...typed, action: "approve", digest: approvalDigest }),
      }}
      refuse={{ label: "Reject", run: ({ reason }) => act({ action: "reject", digest, reason }) }}
      obstacle={isWaiting ? undefined : "This has changed or is no longer waiting. Close it and look again."}
      close={close}
    >
      {isPayment ? <PaymentFacts payment={item} /> : <LimitChanges review={item} />}
    </Dialog>
  );
}

export function limitsTitle({ whose }: ShownReview): string {
  return `Change the limits${whose ? ` of ${whose}` : ""}?`;
}

/** Which wallet a decision is about. */
function useWalletFacts() {
  const { view: { wallet, network, playground } } = useDashboard();
  return [{ name: "Wallet", value: wallet }, {
    name: "Network",
    value: playground ? "playground (play money)" : network,
  }];
}

function PaymentFacts({ payment }: { payment: WaitingPayment }) {
  return (
    <>
      <Facts facts={[...payment.facts, ...useWalletFacts()]} />
      <label>
        If you reject it, a reason for the agent (optional)
        {/* Enter in an input would submit the form, and so approve. */}
        <textarea name="reason" rows={1} maxLength={500} />
      </label>
      <p class="hint">
        Approval covers {payment.batch ? "these rows" : "this payment"}{" "}
        only, once, and lifts no limit. A payment cannot be undone.
      </p>
    </>
  );
}

export function LimitChanges({ review }: { review: ShownReview }) {
  const { rows, recipients, warnings, confirmWord, loosens, needsKey } = review;
  return (
    <>
      <Facts facts={useWalletFacts()} />
      <table>
        <thead>
          <tr>
            <td />
            <th scope="col">Now</th>
            <th scope="col">After</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, before, after, changed, loosens }) => (
            <tr key={name} class={changed ? "changed" : undefined}>
              <th scope="row">
                <Quoting text={name} />
              </th>
              <td>
                <Quoting text={before} />
              </td>
              <td>{changed ? <Quoting text={after} /> : "same"} {loosens && <Tag tone="warn">Looser</Tag>}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {recipients && <RecipientChanges {...recipients} />}
      {warnings.map((warning) => <Notice key={warning} tone={confirmWord === "yes" ? "warn" : "bad"}>{warning}
      </Notice>)}
      {confirmWord !== "yes" && (
        <label>
          <span>
            To approve, type <strong>{confirmWord}</strong>
          </span>
          <input name="word" required maxLength={64} autocomplete="off" autocapitalize="off" spellcheck={false} />
        </label>
      )}
      <SecretFields needsOwner={loosens} needsKey={needsKey} />
    </>
  );
}

function RecipientChanges({ wasAnyone, kept, added, removed }: NonNullable<ShownReview["recipients"]>) {
  const lists = [["Added", wasAnyone ? "plain" : "warn", added], ["Removed", "plain", removed]] as const;
  return (
    <>
      <h3>
        Recipients: {wasAnyone ? "no longer anyone, but only these" : `${count(kept, "address", "addresses")} kept`}
      </h3>
      <ul class="recipients">
        {lists.map(([verb, tone, { items, unlisted }]) => [
          items.map(({ address, name, isOwn }) => (
            <li key={address}>
              <Tag tone={tone}>{verb}</Tag> {isOwn && <Tag tone="cold">This wallet</Tag>} {name
                ? (
                  <>
                    Named by {name.setBy === "owner" ? "you" : "an agent"}: <Theirs text={name.label} />
                  </>
                )
                : "No name"}
              <p class="address">{address}</p>
            </li>
          )),
          unlisted > 0 && (
            <li key={verb}>
              <Tag tone={tone}>{verb}</Tag> {unlisted} more, not shown
            </li>
          ),
        ])}
      </ul>
    </>
  );
}
