/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import type { Found } from "../queries.ts";
import type { LimitFields } from "../requests.ts";
import { Command } from "./command.tsx";
import { Dialog } from "./dialog.tsx";
import { LimitsInUse } from "./limits.tsx";
import { Notifications } from "./notifications.tsx";
import { Card, Money, Problem, Select, Worth } from "./parts.tsx";
import { LimitChanges, limitsTitle } from "./review.tsx";
import { find, useDashboard, useQuery } from "./use_dashboard.ts";

/** Without `agent`, the limits are the wallet's. */
type Edited = { agent?: string; fields: Required<LimitFields> };
type Field = { label: string; choices?: Record<string, string>; lines?: string };

const FIELDS: Record<keyof LimitFields, Field> = {
  access: { label: "Access", choices: { "read-only": "Only look", receive: "Receive", spend: "Spend" } },
  expires: { label: "Access ends" },
  "per-payment": { label: "Per payment" },
  "ask-above": { label: "Ask first above" },
  daily: { label: "In any 24 hours" },
  weekly: { label: "In any 7 days" },
  monthly: { label: "In any 30 days" },
  "payments-per-minute": { label: "Payments a minute" },
  "confirm-in-client": { label: "Approve in the MCP client", choices: { no: "No", yes: "Yes" } },
  "message-signing-indexes": { label: "Sign messages with indexes" },
  allow: { label: "Recipients", lines: "One address or label a line, or anyone, or nobody" },
  sites: { label: "Sites", lines: "One site a line, or none" },
  budget: { label: "Budgets to set", lines: "research=25, or research=none to remove it. One a line" },
};

export function Agents() {
  const { view: { limits } } = useDashboard();
  const { found, failure } = useQuery({ action: "agents" });
  const [edited, edit] = useState<Edited | null>(null);
  if (!found) return <Problem text={failure} />;
  const editButton = (edited: Edited) => <button type="button" class="quiet" onClick={() => edit(edited)}>Edit</button>;
  return (
    <>
      <div class="tiles">
        <Card title="All agents together" aside={editButton({ fields: found.fields })}>
          <LimitsInUse limits={limits} />
        </Card>
        {found.agents.map(({ name, spent, limits, fields }) => (
          <Card key={name} title={`Agent ${name}`} aside={editButton({ agent: name, fields })}>
            <p class="total">
              <span>Spent in 30 days</span>{" "}
              <span>
                <strong>
                  <Money amount={spent} />
                </strong>{" "}
                <Worth amount={spent} />
              </span>
            </p>
            <LimitsInUse limits={limits} />
          </Card>
        ))}
      </div>
      <p class="hint">
        A payment must pass both its agent's limits and the wallet's. To add an agent, run{" "}
        <Command words="agents add NAME" />.
      </p>
      <Notifications destinations={found.destinations} />
      {edited && <Editor {...edited} close={() => edit(null)} />}
    </>
  );
}

/** Only the fields that were changed are sent, so the rest of the grant is kept as it is by then. */
function Editor({ agent, fields, close }: Edited & { close(): void }) {
  const { act } = useDashboard();
  const [review, setReview] = useState<Found<"reviewLimits">["review"]>();
  const askReview = async (typed: Record<string, string>) => {
    const changed = Object.entries(typed).filter(([name, text]) => text !== fields[name as keyof LimitFields]);
    if (changed.length === 0) return "Nothing has been changed.";
    const { found, failure = "" } = await find({ action: "reviewLimits", agent, fields: Object.fromEntries(changed) });
    setReview(found?.review);
    return found?.problem
      ? `${FIELDS[found.problem.field as keyof LimitFields].label}: ${found.problem.message}`
      : failure;
  };
  const apply = async (typed: Record<string, string>) => {
    const failure = await act({ ...typed, action: "applyLimits", digest: review!.digest });
    if (failure === null) close();
    return failure;
  };
  return (
    <>
      <Dialog
        title={agent ? `Limits of the agent ${agent}` : "Limits of all agents together"}
        confirm={{ label: "Review", run: askReview }}
        close={close}
      >
        <p class="hint">Amounts are in ATTO, or none. Access ends after a span such as 7d, on a date, or never.</p>
        <div class="fields">
          {Object.entries(FIELDS).map(([name, { label, choices, lines }]) => {
            const given = { name, defaultValue: fields[name as keyof LimitFields], spellcheck: false };
            if (choices) {
              return <Select key={name} label={label} name={name} choices={choices} first={given.defaultValue} />;
            }
            return (
              <label key={name} class={lines && "wide"}>
                {label}
                {lines ? <textarea {...given} rows={3} placeholder={lines} /> : <input {...given} autocomplete="off" />}
              </label>
            );
          })}
        </div>
      </Dialog>
      {review && (
        <Dialog
          title={limitsTitle(review)}
          dismissal="Back"
          confirm={{ label: "Apply", run: apply }}
          close={() => setReview(undefined)}
        >
          <LimitChanges review={review} />
        </Dialog>
      )}
    </>
  );
}
