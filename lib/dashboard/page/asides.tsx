/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import type { Action } from "../requests.ts";
import type { View } from "../view.ts";
import { Command } from "./command.tsx";
import { Badge, Card, Empty, Icon, Theirs } from "./parts.tsx";
import { count, figure, fromNow, inAtto, timeOf } from "./words.ts";

const COPIED_MS = 2000;

export function Invoices({ view: { invoices: { items, hasMore }, now } }: { view: View }) {
  return (
    <Card title="Open invoices">
      {items.length === 0 && <Empty>Invoices stay here until they are paid.</Empty>}
      <ul class="rows">
        {items.map(({ id, memo, amount, received, pending, withdrawn, mayBeBehind, createdAt, expiresAt }) => (
          <li key={id}>
            <div class="about">
              <p class="headline">
                <Theirs text={memo || id} />
              </p>
              <p class="detail">
                {memo && (
                  <>
                    <Theirs text={id} />
                    {" · "}
                  </>
                )}
                {expiresAt ? `expires ${fromNow(expiresAt, now)}` : fromNow(createdAt, now)}
                {mayBeBehind && " · a payment may not show yet"}
              </p>
            </div>
            <div class="sum">
              <p>{amount ? inAtto(amount) : "Any amount"}</p>
              {received.raw !== "0" && <span class="hint">{figure(received)} paid</span>}
              {pending && <p class="hint">{figure(pending)} seen, not yet received</p>}
              {withdrawn && <p class="hint">{figure(withdrawn)} withdrawn by the node</p>}
            </div>
          </li>
        ))}
      </ul>
      {hasMore && (
        <p class="hint">
          There are more: <Command words="invoice list" />
        </p>
      )}
    </Card>
  );
}

export function Receive({ view: { address, qr } }: { view: View }) {
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    setLabel(await navigator.clipboard.writeText(address).then(() => "Copied", () => "Not copied"));
    setTimeout(() => setLabel("Copy"), COPIED_MS);
  };
  const modules = qr.flatMap((row, y) => row.map((isDark, x) => isDark ? `M${x} ${y}h1v1h-1z` : "")).join("");
  return (
    <Card
      title="Receive"
      aside={
        <button type="button" class="quiet" onClick={copy}>
          <Icon name="copy" />
          {label}
        </button>
      }
    >
      <div class="receive">
        <svg viewBox={`0 0 ${qr.length} ${qr.length}`} role="img" aria-label="QR code of the address">
          <path d={modules} />
        </svg>
        <p class="address">{address}</p>
      </div>
    </Card>
  );
}

export function Audit({ view: { audit: { last, isChecking } }, press }: { view: View; press(action: Action): void }) {
  const again = (
    <button
      type="button"
      class="quiet"
      aria-disabled={isChecking || !last}
      onClick={() => press({ action: "verify" })}
    >
      Verify again
    </button>
  );
  return (
    <Card title="Audit" aside={again}>
      <div class="audit">
        <Badge name={last?.problem ? "warning" : "shield"} tone={!last ? "plain" : last.problem ? "bad" : "good"} />
        <div class="about">
          <p class="headline">{!last ? "Verifying…" : last.problem ? "The chain is broken" : "The chain verifies"}</p>
          <p class="detail">
            {!last
              ? "Every receipt is being checked."
              : last.problem ?? `${count(last.count, "receipt")} at ${timeOf(last.at)}`}
          </p>
        </div>
      </div>
    </Card>
  );
}
