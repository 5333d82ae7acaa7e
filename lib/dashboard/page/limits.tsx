/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import type { Amount } from "../../protocol/amount.ts";
import type { View } from "../view.ts";
import { Command } from "./command.tsx";
import { Card, Empty, Theirs } from "./parts.tsx";
import { count, figure, fromNow, inAtto, percent } from "./words.ts";

export function Limits({ view }: { view: View }) {
  const { access, caps, budgets, askAbove } = view;
  const hasNoTotal = access === "spend" && caps.length === 0 && askAbove?.raw !== "0";
  return (
    <Card title="Limits">
      {access !== "spend" && (
        <Empty>
          {view.hasExpired ? "Access has expired, so agents cannot send." : "Agents cannot send."}{" "}
          To allow it, approve an agent's proposal here or run <Command words="limits set" />.
        </Empty>
      )}
      {hasNoTotal && (
        <p class="banner warn">
          <span>
            Nothing caps the total. Set a cap with <Command words="limits set --daily AMOUNT" />.
          </span>
        </p>
      )}
      {caps.map((cap, place) => (
        <Meter key={place} use={cap}>Last {cap.days === 1 ? "24 hours" : `${cap.days} days`}</Meter>
      ))}
      {budgets.map((budget) => (
        <Meter key={budget.name} use={budget}>
          Budget <Theirs text={budget.name} />
        </Meter>
      ))}
      {access === "spend" && (
        <dl class="rules">
          {Object.entries(rulesOf(view)).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      )}
    </Card>
  );
}

function rulesOf({ perPayment, askAbove, recipients, paymentsPerMinute, accessExpiresAt, now }: View) {
  return {
    "Per payment": perPayment ? inAtto(perPayment) : "No limit",
    "Ask first": !askAbove ? "Never" : askAbove.raw === "0" ? "Always" : `Above ${inAtto(askAbove)}`,
    Recipients: recipients === null ? "Anyone" : count(recipients, "address", "addresses"),
    Pace: `${paymentsPerMinute} a minute`,
    ...(accessExpiresAt !== null && { "Access ends": fromNow(accessExpiresAt, now) }),
  };
}

function Meter(
  { use, children }: { use: Record<"used" | "limit" | "remaining", Amount>; children: ComponentChildren },
) {
  const share = use.remaining.raw === "0" ? 100 : percent(use.used, use.limit);
  return (
    <div class="meter">
      <p>
        <span>{children}</span>
        <strong>{figure(use.remaining)} left</strong>
      </p>
      <div class={`track ${share === 100 ? "bad" : share >= 80 ? "warn" : "good"}`}>
        <i style={{ width: `${share}%` }} />
      </div>
      <p class="hint">{figure(use.used)} of {inAtto(use.limit)} used</p>
    </div>
  );
}
