/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { WaitingItem, WaitingPayment, WaitingProposal } from "../waiting.ts";
import { Dialog, PassphraseField } from "./dialog.tsx";
import { Quoting, Tag } from "./parts.tsx";
import type { Act } from "./use_dashboard.ts";
import { inAtto } from "./words.ts";

type Props = { item: WaitingItem; isWaiting: boolean; act: Act; close(): void };

export function Review({ item, isWaiting, ...rest }: Props) {
  const { digest, approvalDigest } = item;
  const isPayment = item.kind === "payment";
  return (
    <Dialog
      title={isPayment ? `Pay ${inAtto(item.amount)}?` : `Change the limits${item.whose ? ` of ${item.whose}` : ""}?`}
      confirm={{
        label: isPayment && item.isApproved ? "Try again" : "Approve",
        action: ({ reason: _reason, ...typed }) => ({ ...typed, action: "approve", digest: approvalDigest }),
      }}
      refuse={{ label: "Reject", action: ({ reason }) => ({ action: "reject", digest, reason }) }}
      obstacle={isWaiting ? undefined : "This has changed or is no longer waiting. Close it and look again."}
      {...rest}
    >
      {isPayment ? <PaymentFacts payment={item} /> : <ProposalFacts proposal={item} />}
    </Dialog>
  );
}

function PaymentFacts({ payment }: { payment: WaitingPayment }) {
  return (
    <>
      <dl class="facts">
        {payment.facts.map(({ name, value, isWarning }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd class={value === payment.destination ? "address" : isWarning ? "caution" : undefined}>
              <Quoting text={value} />
            </dd>
          </div>
        ))}
      </dl>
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

function ProposalFacts({ proposal: { rows, warnings, confirmWord, needsPassphrase } }: { proposal: WaitingProposal }) {
  return (
    <>
      <table>
        <thead>
          <tr>
            <td />
            <th scope="col">Now</th>
            <th scope="col">Proposed</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, before, after, changed, loosens }) => (
            <tr key={name} class={changed ? "changed" : undefined}>
              <th scope="row">
                <Quoting text={name} />
              </th>
              <td>{before}</td>
              <td>{changed ? after : "same"} {loosens && <Tag tone="warn">Looser</Tag>}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {warnings.map((warning) => (
        <p key={warning} class={`banner ${confirmWord === "yes" ? "warn" : "bad"}`}>{warning}</p>
      ))}
      {confirmWord !== "yes" && (
        <label>
          <span>
            To approve, type <strong>{confirmWord}</strong>
          </span>
          <input name="word" required maxLength={64} autocomplete="off" autocapitalize="off" spellcheck={false} />
        </label>
      )}
      {needsPassphrase && <PassphraseField />}
    </>
  );
}
