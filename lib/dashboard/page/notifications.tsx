/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import type { ShownOnce } from "../notifications.ts";
import type { Found } from "../queries.ts";
import type { Request } from "../requests.ts";
import { Command } from "./command.tsx";
import { Dialog, SecretFields } from "./dialog.tsx";
import { Card, Empty, Notice, Select, Task, ToCopy } from "./parts.tsx";
import { useDashboard } from "./use_dashboard.ts";
import { fromNow } from "./words.ts";

type Kind = Request<"addDestination">["kind"];

const KINDS: Record<Kind, string> = { ntfy: "A phone, through ntfy", webhook: "A webhook", desktop: "This desktop" };

export function Notifications({ destinations }: Pick<Found<"agents">, "destinations">) {
  const { view: { now }, act, press } = useDashboard();
  const [isAdding, setAdding] = useState(false);
  const [removed, remove] = useState<string | null>(null);
  return (
    <Card
      title="Notifications"
      aside={
        <button
          type="button"
          class="quiet"
          onClick={() => setAdding(true)}
        >
          Add
        </button>
      }
    >
      {destinations.length === 0 && <Empty>Notifications go nowhere.</Empty>}
      <ul class="rows">
        {destinations.map(({ id, kind, origin, deliveredAt, problem, buttons }) => (
          <Task
            key={id}
            icon={problem ? "warning" : "check"}
            tone={problem ? "warn" : "good"}
            title={`${KINDS[kind]}${origin ? `: ${origin}` : ""}`}
            button={{ label: "Remove", run: () => remove(id) }}
            other={{ label: "Test", run: () => press({ action: "testDestination", id }) }}
          >
            {id}
            {buttons === "on" && ", with buttons"}. Last delivered: {deliveredAt ? fromNow(deliveredAt, now) : "never"}.
            {" "}
            {problem}
          </Task>
        ))}
      </ul>
      {isAdding && <Addition close={() => setAdding(false)} />}
      {removed && (
        <Dialog
          title={`Remove ${removed}?`}
          confirm={{ label: "Remove", run: (typed) => act({ ...typed, action: "removeDestination", id: removed }) }}
          close={() => remove(null)}
        >
          <p>Nothing more is sent there, and its buttons stop working.</p>
          <SecretFields needsOwner />
        </Dialog>
      )}
    </Card>
  );
}

function Addition({ close }: { close(): void }) {
  const { act } = useDashboard();
  const [kind, setKind] = useState<Kind>("ntfy");
  const run = (typed: Record<string, string>) => act({ url: "", ...typed, kind, action: "addDestination" });
  return (
    <Dialog title="Add a destination" confirm={{ label: "Add", run }} close={close}>
      <Select label="Send to" name="kind" choices={KINDS} onChange={(value) => setKind(value as Kind)} />
      {kind !== "desktop" && (
        <>
          <label>
            {kind === "ntfy" ? "The ntfy server, such as https://ntfy.sh" : "URL"}
            <input name="url" required maxLength={2048} autocomplete="off" spellcheck={false} />
          </label>
          <p class="hint">
            The server sees amounts, payees and reasons. For buttons, an access token or a choice of events, run{" "}
            <Command words="notify add" />.
          </p>
        </>
      )}
      <SecretFields needsOwner />
    </Dialog>
  );
}

export function SecretDialog({ shown: { advice, secret, qr, warning }, close }: { shown: ShownOnce; close(): void }) {
  return (
    <Dialog title="The destination is added" dismissal="Close" close={close}>
      <p>{advice} It is not shown again.</p>
      <ToCopy text={secret} qr={qr} />
      {warning && <Notice tone="warn">{warning}</Notice>}
    </Dialog>
  );
}
