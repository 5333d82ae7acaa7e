/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import { quoted, quotedLines } from "../../presenters/quoting.ts";
import type { Amount } from "../../protocol/amount.ts";
import type { Invoice } from "../../vault/owner_api.ts";
import { Dialog, SecretFields } from "./dialog.tsx";
import { Card, Empty, Facts, Notice, Problem, Select, Tag, Theirs, ToCopy, type Tone } from "./parts.tsx";
import { useDashboard, useQuery } from "./use_dashboard.ts";
import { figure, fromNow, inAtto, momentOf } from "./words.ts";

type Status = Invoice["status"];

const STATUSES: Record<Status, [words: string, tone: Tone]> = {
  open: ["Open", "plain"],
  partial: ["Partly paid", "cold"],
  paid: ["Paid", "good"],
  overpaid: ["Overpaid", "warn"],
  expired: ["Expired", "bad"],
  cancelled: ["Cancelled", "plain"],
};
/** By their length in seconds. */
const LIVES = { 0: "Never", 3600: "In an hour", 86_400: "In a day", 604_800: "In a week", 2_592_000: "In 30 days" };

export function Invoices() {
  // `cursors` lead to each page after the first, as far as the one that is shown.
  const [{ status, cursors }, show] = useState<{ status?: Status; cursors: string[] }>({ cursors: [] });
  const { found, failure } = useQuery({ action: "invoices", status, cursor: cursors.at(-1) });
  const [isCreating, setCreating] = useState(false);
  const choices = Object.fromEntries(Object.entries(STATUSES).map(([name, [words]]) => [name, words]));
  const next = found?.nextCursor;
  return (
    <Card
      title="Invoices"
      aside={
        <button
          type="button"
          class="quiet"
          onClick={() => setCreating(true)}
        >
          New invoice
        </button>
      }
    >
      <div class="fields">
        <Select
          label="Status"
          name="status"
          choices={{ "": "Any", ...choices }}
          onChange={(value) => show({ status: value as Status || undefined, cursors: [] })}
        />
      </div>
      <Problem text={failure} />
      {found?.items.length === 0 && <Empty>There is no such invoice.</Empty>}
      <InvoiceRows invoices={found?.items ?? []} />
      {(next || cursors.length > 0) && (
        <footer class="pages">
          <button
            type="button"
            disabled={cursors.length === 0}
            onClick={() => show({ status, cursors: cursors.slice(0, -1) })}
          >
            Newer
          </button>
          <button
            type="button"
            disabled={!next || cursors.includes(next)}
            onClick={() => show({ status, cursors: [...cursors, next!] })}
          >
            Older
          </button>
        </footer>
      )}
      {isCreating && <NewInvoice close={() => setCreating(false)} />}
    </Card>
  );
}

export function InvoiceRows({ invoices }: { invoices: Invoice[] }) {
  const { view: { now } } = useDashboard();
  const [opened, open] = useState<string | null>(null);
  return (
    <>
      <ul class="rows">
        {invoices.map((
          { id, memo, status, amount, received, refunded, pending, withdrawn, createdAt, expiresAt, mayBeBehind },
        ) => (
          <li key={id}>
            <button type="button" class="row" onClick={() => open(id)}>
              <span class="about">
                <span class="headline">
                  <Theirs text={memo || id} />
                </span>
                {memo && (
                  <span class="detail">
                    <Theirs text={id} />
                  </span>
                )}
                <span class="marks hint">
                  <Tag tone={STATUSES[status][1]}>{STATUSES[status][0]}</Tag>
                  {expiresAt && expiresAt > now
                    ? `expires ${fromNow(expiresAt, now)}`
                    : `made ${fromNow(createdAt, now)}`}
                  {mayBeBehind && " · a payment may not show yet"}
                </span>
              </span>
              <span class="sum">
                <strong>{amount ? inAtto(amount) : "Any amount"}</strong>
                {received.raw !== "0" && <span class="hint">{figure(received)} paid</span>}
                {refunded && <span class="hint">{figure(refunded)} refunded</span>}
                {pending && <span class="hint">{figure(pending)} not yet received</span>}
                {withdrawn && <span class="hint">{figure(withdrawn)} withdrawn by the node</span>}
              </span>
            </button>
          </li>
        ))}
      </ul>
      {opened !== null && <InvoiceDialog id={opened} close={() => open(null)} />}
    </>
  );
}

function NewInvoice({ close }: { close(): void }) {
  const { act } = useDashboard();
  const run = ({ id = "", amount = "", memo = "", life, ...secrets }: Record<string, string>) =>
    act({ ...secrets, action: "createInvoice", id, amount, memo, expiresIn: Number(life) || undefined });
  return (
    <Dialog title="New invoice" confirm={{ label: "Create", run }} close={close}>
      <label>
        ID, such as order-17<input name="id" required maxLength={128} autocomplete="off" />
      </label>
      <label>
        Amount in ATTO, or empty for any<input name="amount" inputMode="decimal" maxLength={64} autocomplete="off" />
      </label>
      <label>
        Memo (optional)<input name="memo" maxLength={500} autocomplete="off" />
      </label>
      <Select label="Expires" name="life" choices={LIVES} />
      <SecretFields needsKey />
    </Dialog>
  );
}

function InvoiceDialog({ id, close }: { id: string; close(): void }) {
  const { act } = useDashboard();
  const { found, failure } = useQuery({ action: "invoice", id });
  // The refunds as they were when their review opened. Later payments never change them.
  const [refund, review] = useState<NonNullable<typeof found>["refund"]>();
  const isPayable = !!found && ["open", "partial", "expired"].includes(found.invoice.status);
  const openRefund = () => Promise.resolve(review(found!.refund)).then(() => "");
  return (
    <>
      <Dialog
        title="Invoice"
        dismissal="Close"
        confirm={found?.refund && { label: "Refund…", run: openRefund }}
        refuse={isPayable
          ? { label: "Cancel the invoice", run: () => act({ action: "cancelInvoice", id }) }
          : undefined}
        close={close}
      >
        <Problem text={failure} />
        {found && <Facts facts={factsOf(found.invoice)} />}
        {isPayable && <ToCopy text={found.invoice.uri} qr={found.qr} />}
      </Dialog>
      {refund && (
        <Dialog
          title="Refund this? It cannot be undone."
          confirm={{ label: "Refund", run: (typed) => act({ ...typed, action: "refund", id, digest: refund.digest }) }}
          close={() => review(undefined)}
        >
          <Facts
            facts={refund.items.map(({ amount, destination }) => ({
              name: "Refund",
              value: `${amount.atto} ATTO to ${destination}`,
            }))}
          />
          {refund.more > 0 && <p class="hint">Another {refund.more} can be refunded after these.</p>}
          <Notice tone="warn">{refund.warning}</Notice>
          <SecretFields needsOwner needsKey />
        </Dialog>
      )}
    </>
  );
}

function factsOf(
  { id, status, amount, received, refunded, pending, memo, createdAt, expiresAt, address, payments }: Invoice,
) {
  const atto = (amount?: Amount) => amount && `${amount.atto} ATTO`;
  const facts = [
    ["ID", quoted(id)],
    ["Status", STATUSES[status][0]],
    ["Amount", atto(amount) ?? "any"],
    ["Received", atto(received)],
    ["Not yet received", atto(pending)],
    ["Refunded", atto(refunded)],
    ["Memo", memo && quotedLines(memo)],
    ["Made", momentOf(createdAt)],
    ["Expires", expiresAt ? momentOf(expiresAt) : "never"],
    ["Address", address],
    ...payments.map(({ amount, payer, receivedAt, late }) =>
      [late ? "Paid late" : "Paid", `${atto(amount)} from ${payer}, on ${momentOf(receivedAt)}`] as const
    ),
  ] as const;
  return facts.flatMap(([name, value]) => value ? [{ name, value }] : []);
}
