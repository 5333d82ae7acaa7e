/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import { quoted } from "../../presenters/quoting.ts";
import { STATUS_WORDS } from "../../presenters/story.ts";
import type { Movement } from "../../vault/owner_api.ts";
import { Dialog, SecretFields } from "./dialog.tsx";
import { Badge, Facts, Payee, Problem, Tag, Theirs, When, Worth } from "./parts.tsx";
import { useDashboard, useQuery } from "./use_dashboard.ts";
import { inAtto, momentOf } from "./words.ts";

/** Each row opens to its story. */
export function Movements({ movements }: { movements: Movement[] }) {
  const [opened, open] = useState<Movement | null>(null);
  const close = () => open(null);
  return (
    <>
      <ul class="rows">
        {movements.map((movement) => (
          <li key={movement.requestId ?? movement.key}>
            <button type="button" class="row" onClick={() => open(movement)}>
              <Row movement={movement} />
            </button>
          </li>
        ))}
      </ul>
      {opened?.requestId !== undefined
        ? <Story id={opened.requestId} close={close} />
        : opened && <Transfer movement={opened} close={close} />}
    </>
  );
}

function Row({ movement }: { movement: Movement }) {
  const { direction, name, nameNow, own, address, reason, budget, status, amount, at, madeBy, agent } = movement;
  const isIn = direction === "in";
  // A payment keeps the name that it was made under. Anything else has only today's.
  const hasOwnName = movement.requestId !== undefined;
  return (
    <>
      <Badge name={direction} tone={isIn ? "good" : "plain"} />
      <span class="about">
        <span class="headline">
          <Payee address={address} name={hasOwnName ? name : nameNow} />
        </span>
        <span class="marks">
          {status !== "published" && <Tag tone={status === "failed" ? "bad" : "warn"}>{STATUS_WORDS[status]}</Tag>}
          {madeBy === "elsewhere" && <Tag tone="bad">Not signed by this profile</Tag>}
          {madeBy === "owner" && <Tag tone="cold">{movement.withdrawal ? "Withdrawn by you" : "Sent by you"}</Tag>}
          {madeBy === "agent" && agent && <Tag>Agent {agent}</Tag>}
          {own && <Tag tone="cold">This wallet</Tag>}
          {(hasOwnName ? name : nameNow)?.setBy === "agent" && <Tag>Named by an agent</Tag>}
          {hasOwnName && nameNow && (
            <Tag>
              Now named <Theirs text={nameNow.label} />
            </Tag>
          )}
          {budget && (
            <Tag>
              Budget <Theirs text={budget} />
            </Tag>
          )}
        </span>
        <span class="detail">{reason ? <Theirs text={reason} /> : isIn ? "Received" : "No reason given"}</span>
      </span>
      <span class="sum">
        <strong class={`${direction} ${status}`}>{isIn ? "+" : "−"}{inAtto(amount)}</strong>
        <Worth amount={amount} />
        <When at={at} />
      </span>
    </>
  );
}

function Story({ id, close }: { id: string; close(): void }) {
  const { act } = useDashboard();
  const { found, failure } = useQuery({ action: "story", id });
  const choice = (label: string, action: "retry" | "cancel") => ({
    label,
    run: (typed: Record<string, string>) => act({ ...typed, action, id }),
  });
  return (
    <Dialog
      title="Payment"
      dismissal="Close"
      confirm={found?.canRetry ? choice("Try again", "retry") : undefined}
      refuse={found?.howToCancel ? choice("Cancel the payment", "cancel") : undefined}
      close={close}
    >
      <Problem text={failure} />
      {found && <Facts facts={found.facts} />}
      {found?.howToCancel && (
        <>
          <p class="hint">{found.canRetry && "Trying again pays at most once. "}{found.howToCancel}</p>
          <SecretFields needsKey />
        </>
      )}
    </Dialog>
  );
}

/** Money that moved without a payment in this profile's journal. */
function Transfer({ movement, close }: { movement: Movement; close(): void }) {
  const { direction, amount, address, at, key, reason, nameNow } = movement;
  const isIn = direction === "in";
  const facts = [
    { name: "Amount", value: `${amount.atto} ATTO` },
    { name: isIn ? "From" : "To", value: address },
    ...nameNow ? [{ name: "Name", value: quoted(nameNow.label) }] : [],
    ...reason ? [{ name: "For", value: quoted(reason) }] : [],
    { name: isIn ? "Received" : "Sent", value: momentOf(at) },
    { name: "Block", value: key },
  ];
  return (
    <Dialog title={isIn ? "Money received" : "Sent by another wallet program"} dismissal="Close" close={close}>
      <Facts facts={facts} />
    </Dialog>
  );
}
