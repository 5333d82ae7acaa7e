/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import { PAUSE_WORDS } from "../../presenters/stops.ts";
import { toAmount } from "../../protocol/amount.ts";
import type { PauseReview } from "../../vault/owner_api.ts";
import type { WaitingItem } from "../waiting.ts";
import { Movements } from "./activity.tsx";
import { Command } from "./command.tsx";
import { Dialog, SecretFields } from "./dialog.tsx";
import { LimitsInUse } from "./limits.tsx";
import { Card, Facts, Money, Notice, Task, Theirs } from "./parts.tsx";
import { useDashboard } from "./use_dashboard.ts";
import { WaitingRow } from "./waiting_list.tsx";
import { count, momentOf } from "./words.ts";

/** What has gone wrong or is stuck. `held` are the approved payments that are not paid yet. */
export function Attention({ held, review }: { held: WaitingItem[]; review(item: WaitingItem): void }) {
  const { view: { pause, stuck, batches, health } } = useDashboard();
  // The pause as it was when its review opened. Resuming is refused if more has been found since.
  const [reviewed, reviewPause] = useState<PauseReview | null>(null);
  const failed = health.last?.failed ?? [];
  if (!pause && !reviewed && stuck.length + batches.length + held.length + failed.length === 0) return null;
  return (
    <Card title="Needs attention" class="attention">
      <ul class="rows">
        {pause && (
          <Task
            icon="warning"
            tone="bad"
            title="Agents are paused"
            button={{ label: "Review", run: () => reviewPause(pause) }}
          >
            {pause.rolledBack && "This profile was put back or copied. "}
            {pause.sends.length > 0 &&
              `The wallet made ${count(pause.sends.length, "send")} that this profile did not sign.`}
          </Task>
        )}
        {held.map((item) => <WaitingRow key={item.digest} item={item} review={review} />)}
        {batches.map(({ id, total, rows, paid }) => (
          <Task
            key={id}
            icon="out"
            tone="cold"
            title={
              <>
                The batch <Theirs text={id} /> is under way
              </>
            }
          >
            {paid} of {count(rows, "row")} paid, of <Money amount={total} />{" "}
            in all. If it has stopped, repeating it pays only the rest.
          </Task>
        ))}
        {failed.map(({ id, message, steps }) => (
          <Task key={id} icon="warning" tone="bad" title={`The check ${id} fails`}>
            {message} {steps}
          </Task>
        ))}
      </ul>
      {failed.length > 0 && (
        <p class="hint">
          For every remedy, run <Command words="doctor" />.
        </p>
      )}
      {stuck.length > 0 && (
        <>
          <h3>Unfinished payments, to try again or cancel</h3>
          <Movements movements={stuck} />
        </>
      )}
      {reviewed && <Resume pause={reviewed} close={() => reviewPause(null)} />}
    </Card>
  );
}

function Resume({ pause: { rolledBack, sends, lastSeq }, close }: { pause: PauseReview; close(): void }) {
  const { act, view } = useDashboard();
  const facts = sends.map(({ sentAt, amountRaw, index, destination, hash, counted }) => ({
    name: momentOf(sentAt),
    value: `${toAmount(BigInt(amountRaw)).atto} ATTO from index ${index} to ${destination}` +
      `${counted ? "" : " (this wallet)"}, in block ${hash}`,
  }));
  return (
    <Dialog
      title="Let agents spend again?"
      dismissal="Decide later"
      confirm={{ label: "Resume", run: (typed) => act({ ...typed, action: "resume", lastSeq }) }}
      close={close}
    >
      {rolledBack && <Notice tone="warn">{PAUSE_WORDS.rolledBack}</Notice>}
      {sends.length > 0 && <Notice tone="bad">{PAUSE_WORDS.unknown}</Notice>}
      <Facts facts={facts} />
      {sends.some(({ counted }) => counted) && <p class="hint">{PAUSE_WORDS.counted}</p>}
      <h3>Agents will have these limits</h3>
      <LimitsInUse limits={view.limits} />
      <SecretFields needsOwner />
    </Dialog>
  );
}
